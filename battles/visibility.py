"""Which rounds, and which of their models and dimensions, may be seen by whom."""

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from battles.models import Contestant, Dimension, Round


def public_rounds() -> QuerySet[Round]:
    """The site's own rounds that have opened and are not private."""
    return Round.objects.filter(Q(private=False) | Q(released_at__isnull=False), opened_at__isnull=False)


def finished_rounds() -> QuerySet[Round]:
    """Those whose battles, votes and texts may be published."""
    return public_rounds().filter(state=Round.State.CLOSED)


def organised_by(user: User) -> QuerySet[Round]:
    rounds = Round.objects.filter(source="")
    return rounds if user.is_superuser else rounds.filter(organisers=user)


def models_for(user: User | None) -> QuerySet[Contestant]:
    """An unreleased model that is in a round is known only to that round's organisers."""
    if user is None or user.is_superuser:
        return Contestant.objects.all()
    others = Contestant.objects.filter(unreleased=True, rounds__isnull=False).exclude(rounds__organisers=user)
    return Contestant.objects.exclude(pk__in=others)


def dimensions_for(user: User) -> QuerySet[Dimension]:
    """So is a dimension that is only in drafts or private rounds."""
    if user.is_superuser:
        return Dimension.objects.all()
    known = Q(rounds=None) | Q(rounds__organisers=user) | Q(rounds__in=public_rounds())
    return Dimension.objects.filter(pk__in=Dimension.objects.filter(known))
