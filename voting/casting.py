"""Storing a vote, and the reveal that only a stored vote unlocks."""

from dataclasses import dataclass
from enum import StrEnum

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from battles.models import Contestant
from voting.eligibility import decide_eligibility
from voting.invitations import credit_vote
from voting.models import Eligibility, QualityPolicy, Showing, Side, Vote, Voter, Winner
from voting.pace import spend
from voting.qualification import record_answer
from voting.quality.standing import is_excluded
from voting.rounds.places import count_vote, give_up_place, move
from voting.showings import ANSWERABLE, close
from voting.voters import locked


class Choice(StrEnum):
    """What the browser sends. It knows sides, never models."""

    LEFT = "left"
    RIGHT = "right"
    TIE = "tie"
    BOTH_BAD = "both_bad"


@dataclass(frozen=True)
class Reveal:
    """The authors are None while the vote's round keeps them secret."""

    left: Contestant | None
    right: Contestant | None
    choice: Choice
    vote: Vote

    @property
    def told_as(self) -> str:
        """What the voter hears of their vote's eligibility. Gold and qualification are never mentioned."""
        unspoken = (Eligibility.GOLD, Eligibility.NOT_QUALIFIED, Eligibility.NO_PLACE)
        return Eligibility.ELIGIBLE if self.vote.eligibility in unspoken else self.vote.eligibility


@transaction.atomic
def cast_vote(showing: Showing, choice: Choice, language: str = "") -> Vote | None:
    """None when the showing was already closed: whichever request came first stands."""
    voter, now = locked(showing.voter), timezone.now()
    told = showing.round is None or showing.round.reveals_authors
    if not voter.showings.filter(pk=showing.pk, state__in=ANSWERABLE).update(
        state=Showing.State.VOTED, told=told
    ):
        return None
    voter.votes_booked_until = spend(voter.votes_booked_until, settings.ARENA_VOTES_PER_HOUR, now)
    eligibility = decide_eligibility(voter, showing, now)
    if showing.round and showing.gold_task_id is None:
        eligibility = _seat(voter, showing, eligibility)
    vote = Vote.objects.create(
        showing=showing,
        winner=_winners(showing.left)[choice],
        eligibility=eligibility,
        cast_at=now,
        time_to_vote=now - showing.shown_at,
        language=language,
    )
    if told and showing.state == Showing.State.EXPIRED:
        # The reveal may name an author in the showing that followed, so that one is checked again.
        for later in voter.showings.filter(state=Showing.State.OPEN, prompt=showing.prompt_id):
            close(later, Showing.State.EXPIRED)
    if showing.qualifying and showing.gold_task:
        record_answer(voter, showing.gold_task.accepts(vote.winner), QualityPolicy.current())
    credit_vote(voter, showing)
    voter.votes_cast += 1
    voter.save()
    showing.voter = voter
    return vote


def _seat(voter: Voter, showing: Showing, eligibility: Eligibility) -> Eligibility:
    """In a round, a vote counts only in one of its battle's places."""
    if eligibility == Eligibility.ELIGIBLE and not is_excluded(voter):
        return eligibility if count_vote(showing) else Eligibility.NO_PLACE
    give_up_place(showing)
    if eligibility == Eligibility.ELIGIBLE:
        move(showing, "", Showing.Place.VACATED)
    return eligibility


@transaction.atomic
def skip(showing: Showing) -> None:
    voter = locked(showing.voter)
    if close(showing, Showing.State.SKIPPED):
        voter.skips_booked_until = spend(
            voter.skips_booked_until, settings.ARENA_SKIPS_PER_HOUR, timezone.now()
        )
        voter.save(update_fields=["skips_booked_until"])


def reveals(showings: QuerySet[Showing]) -> list[Reveal]:
    """The only way from showings to their authors' names. It yields nothing for one without a stored vote."""
    votes = (
        Vote.objects.filter(showing__in=showings)
        .select_related("showing")
        .annotate(a=F("showing__battle__output_a__contestant"), b=F("showing__battle__output_b__contestant"))
        .order_by("id")
    )
    authors = Contestant.objects.in_bulk({author for vote in votes for author in (vote.a, vote.b)})
    revealed = []
    for vote in votes:
        left, right = (vote.a, vote.b) if vote.showing.left == Side.A else (vote.b, vote.a)
        choice = next(choice for choice, won in _winners(vote.showing.left).items() if won == vote.winner)
        known = authors if vote.showing.told else {}
        revealed.append(Reveal(known.get(left), known.get(right), choice, vote))
    return revealed


def _winners(on_left: str) -> dict[Choice, Winner]:
    left, right = (Winner.A, Winner.B) if on_left == Side.A else (Winner.B, Winner.A)
    return {Choice.LEFT: left, Choice.RIGHT: right, Choice.TIE: Winner.TIE, Choice.BOTH_BAD: Winner.BOTH_BAD}
