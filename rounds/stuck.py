"""Battles that can get no more votes, so that a round does not wait for them."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from battles.models import Battle, Round
from battles.pool import in_play
from infra.database import batches
from voting.invitations import is_accepting
from voting.models import Invitation, Participant, Showing
from voting.quality.rulings import excluded_voters
from voting.showings import ANSWERABLE

Place = Showing.Place
# While more people can join, at most one battle is given up for this many that are complete.
COMPLETE_FOR_ONE_GIVEN_UP = 4


def unfinished_battles(round_: Round) -> QuerySet[Battle]:
    wanted = round_.battles.filter(not_needed=False, passed_over=False)
    return wanted.filter(Q(free_places__gt=0) | Q(pk__in=_in_hand(round_)))


def stuck_battles(round_: Round) -> set[int]:
    """Those out of play, and those without a voter as long as they are few."""
    out_of_play = unfinished_battles(round_).filter(~in_play(in_round=True))
    lacking = _without_a_voter(round_)
    return set(out_of_play.values_list("pk", flat=True)) | (lacking if _are_few(round_, lacking) else set())


def waiting_for_voters(round_: Round) -> int:
    """How many battles lack a voter, if they are too many to go on without."""
    lacking = _without_a_voter(round_)
    return 0 if _are_few(round_, lacking) else len(lacking)


def _in_hand(round_: Round) -> QuerySet[Showing, int]:
    return round_.showings.filter(place=Place.HELD).values_list("battle", flat=True)


def _lost_a_vote(round_: Round) -> Exists:
    """By a weight of 0, or by a skip of someone whose votes count."""
    counts = Q(voter__window_waived=True) | Q(
        voter__in=round_.showings.filter(place=Place.COUNTED).values("voter")
    )
    lost = Q(place=Place.VACATED) | Q(counts, state=Showing.State.SKIPPED)
    return Exists(Showing.objects.filter(lost, battle=OuterRef("pk")))


def _without_a_voter(round_: Round) -> set[int]:
    """They lost a vote, and too few of the present voters could still judge them."""
    short = unfinished_battles(round_).filter(_lost_a_vote(round_)).exclude(pk__in=_in_hand(round_))
    needs = dict(short.values_list("pk", "free_places"))
    present = _present_voters(round_) if needs else set()
    left = dict.fromkeys(needs, len(present))
    for batch in batches(needs):
        spent = Showing.objects.filter(battle__in=batch).exclude(state__in=ANSWERABLE)
        for battle, voter in spent.values_list("battle", "voter"):
            left[battle] -= voter in present
    return {pk for pk in needs if left[pk] < needs[pk]}


def _are_few(round_: Round, lacking: set[int]) -> bool:
    """One careless or excluded voter can leave every battle short. That calls for another voter."""
    if not lacking:
        return True
    given_up = len(lacking) + round_.battles.filter(_lost_a_vote(round_), passed_over=True).count()
    complete = round_.battles.filter(free_places=0).exclude(pk__in=_in_hand(round_)).count()
    if given_up > 1 and _others_can_join(round_):
        return given_up * COMPLETE_FOR_ONE_GIVEN_UP <= complete
    return given_up <= complete


def _others_can_join(round_: Round) -> bool:
    theirs = Invitation.objects.filter(Q(round=round_) | Q(pk__in=round_.invitations.values("original")))
    return round_.voters == Round.Voters.ANYONE or any(map(is_accepting, theirs.select_related("round")))


def _present_voters(round_: Round) -> set[int]:
    """Those who joined or were shown a battle of late, and whose next vote could count."""
    since = timezone.now() - timedelta(minutes=settings.ARENA_SHOWING_MINUTES)
    participants = Participant.objects.filter(invitation__round=round_, voter__user__isnull=False)
    lately = round_.showings.filter(shown_at__gte=since, voter__user__isnull=False)
    present = set(lately.exclude(state=Showing.State.WITHDRAWN).values_list("voter", flat=True))
    present |= set(participants.filter(joined_at__gte=since).values_list("voter", flat=True))
    present -= set(participants.filter(votes__gte=F("invitation__quota")).values_list("voter", flat=True))
    return present - set(excluded_voters(round_).values_list("pk", flat=True))
