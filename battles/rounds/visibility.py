"""Which rounds may be seen, and by whom."""

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from battles.models import Round


def public_rounds() -> QuerySet[Round]:
    """The site's own rounds that have opened and are not private."""
    return Round.objects.filter(Q(private=False) | Q(released_at__isnull=False), opened_at__isnull=False)


def finished_rounds() -> QuerySet[Round]:
    """Those whose battles, votes and texts may be published."""
    return public_rounds().filter(state=Round.State.CLOSED)


def organised_by(user: User) -> QuerySet[Round]:
    rounds = Round.objects.filter(source="")
    return rounds if user.is_superuser else rounds.filter(organisers=user)
