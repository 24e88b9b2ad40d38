"""How many questions may be asked in a UTC day: by a voter, by all guests, and on the whole site."""

from django.conf import settings
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from infra.clock import latest_believable
from voting.ad_hoc.conversations import CHARGED_FAILURES
from voting.models import Question, Voter
from voting.models.questions import pending

# A failure is free for the voter, but its calls may have been paid for. So tries have a limit too.
TRIES_PER_QUESTION = 3
GUESTS_SHARE = 0.5  # of the site's quota: guests are cheap to make


class Quota:
    def __init__(self, size: int, whose: Q) -> None:
        midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
        today = Question.objects.filter(whose, asked_at__range=(midnight, latest_believable()))
        charged = Q(state=Question.State.READY) | Q(failure__in=CHARGED_FAILURES) | pending()
        counts = today.aggregate(tried=Count("pk"), charged=Count("pk", filter=charged))
        self.questions_left: int = max(size - counts["charged"], 0)
        self.tries_left: int = max(size * TRIES_PER_QUESTION - counts["tried"], 0)

    @property
    def is_used_up(self) -> bool:
        return not (self.questions_left and self.tries_left)


def needs_account(voter: Voter) -> bool:
    return voter.is_guest and not settings.ARENA_AD_HOC_PER_GUEST


def questions_left(voter: Voter) -> int:
    own = _own_quota(voter)
    return min(own.questions_left, own.tries_left)


def why_none_left(voter: Voter) -> str | None:
    if needs_account(voter):
        return _("Guests cannot ask their own questions here. With an account you can.")
    own = _own_quota(voter)
    if not own.questions_left:
        return _("You have used today's questions. You get new ones at midnight UTC.")
    if not own.tries_left:
        return _("Too many of your questions went unanswered today. You can ask again after midnight UTC.")
    if Quota(settings.ARENA_AD_HOC_PER_SITE, Q()).is_used_up:
        return _("The arena has used today's questions. It gets new ones at midnight UTC.")
    for_guests = int(settings.ARENA_AD_HOC_PER_SITE * GUESTS_SHARE)
    if voter.is_guest and Quota(for_guests, Q(by_guest=True)).is_used_up:
        return _("Guests have used their share of today’s questions. With an account you can still ask.")
    return None


def _own_quota(voter: Voter) -> Quota:
    size = settings.ARENA_AD_HOC_PER_GUEST if voter.is_guest else settings.ARENA_AD_HOC_PER_VOTER
    return Quota(size, Q(voter=voter))
