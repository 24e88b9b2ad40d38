"""Storing a vote, and the reveal that only a stored vote unlocks."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from infra.statements import Update, compiled_update, insert, store_fields
from voting.eligibility import decide_eligibility
from voting.invitations import credit_vote
from voting.models import Eligibility, Showing, Side, Vote, Voter, Winner
from voting.qualification import record_answer
from voting.quality.rulings import is_excluded
from voting.rate_limits import spend
from voting.rounds.places import count_vote, give_up_place, move
from voting.showings import ANSWERABLE, close
from voting.voters import held

_CHANGED_BY_A_VOTE = (
    "votes_cast",
    "votes_booked_until",
    "qualification",
    "qualifying_answers",
    "qualifying_passes",
)


class Choice(StrEnum):
    """What the browser sends. It knows sides, never models."""

    LEFT = "left"
    RIGHT = "right"
    TIE = "tie"
    BOTH_BAD = "both_bad"


@dataclass(frozen=True)
class Reveal:
    """The authors' names are None while the vote's round keeps them secret."""

    left: str | None
    right: str | None
    choice: Choice
    vote: Vote

    @property
    def told_as(self) -> str:
        """What the voter hears of their vote's eligibility. Gold and qualification are never mentioned."""
        unspoken = (Eligibility.GOLD, Eligibility.NOT_QUALIFIED, Eligibility.NO_PLACE)
        return Eligibility.ELIGIBLE if self.vote.eligibility in unspoken else self.vote.eligibility


def cast_vote(
    showing: Showing, choice: Choice, language: str = "", unseen: timedelta = timedelta()
) -> Vote | None:
    """None when the showing was already closed: whichever request came first stands.

    `unseen` is how long the browser held the battle before showing it. Overstating it only makes a voter look
    hasty, so it can be taken on trust.
    """
    with held(showing.voter):
        return _cast(showing.voter, showing, choice, language, unseen)


def _cast(voter: Voter, showing: Showing, choice: Choice, language: str, unseen: timedelta) -> Vote | None:
    now = timezone.now()
    told = showing.round is None or showing.round.reveals_authors
    if not _mark_voted(showing.pk, told):
        return None
    voter.votes_booked_until = spend(voter.votes_booked_until, settings.ARENA_VOTES_PER_HOUR, now)
    eligibility = decide_eligibility(voter, showing, now)
    if showing.round and showing.gold_task_id is None:
        eligibility = _seat(voter, showing, eligibility)
    vote = Vote(
        showing=showing,
        winner=_winners(showing.left)[choice],
        eligibility=eligibility,
        cast_at=now,
        time_to_vote=max(now - showing.shown_at - unseen, timedelta()),
        language=language,
    )
    insert(vote)
    if told and showing.state == Showing.State.EXPIRED:
        # The reveal may name an author in the showing that followed, so that one is checked again.
        for later in voter.showings.filter(state=Showing.State.OPEN, prompt=showing.prompt_id):
            close(later, Showing.State.EXPIRED)
    if showing.qualifying and showing.gold_task:
        record_answer(voter, showing.gold_task.accepts(vote.winner), voter.policy)
    credit_vote(voter, showing)
    voter.votes_cast += 1
    store_fields(voter, *_CHANGED_BY_A_VOTE)
    showing.state, showing.told = Showing.State.VOTED, told
    return vote


@compiled_update
def _mark_voted(showing_id: int, told: bool) -> Update:
    answerable = Showing.objects.filter(pk=showing_id, state__in=ANSWERABLE)
    return Update(answerable, {"state": Showing.State.VOTED, "told": told})


def _seat(voter: Voter, showing: Showing, eligibility: Eligibility) -> Eligibility:
    """In a round, a vote counts only in one of its battle's places."""
    if eligibility == Eligibility.ELIGIBLE and not is_excluded(voter):
        return eligibility if count_vote(showing) else Eligibility.NO_PLACE
    give_up_place(showing)
    if eligibility == Eligibility.ELIGIBLE:
        move(showing, "", Showing.Place.VACATED)
    return eligibility


def skip(showing: Showing) -> None:
    voter, now = showing.voter, timezone.now()
    with held(voter):
        if close(showing, Showing.State.SKIPPED):
            voter.skips_booked_until = spend(voter.skips_booked_until, settings.ARENA_SKIPS_PER_HOUR, now)
            store_fields(voter, "skips_booked_until")


def reveal(vote: Vote) -> Reveal:
    """The only way from a showing to its authors' names. It takes the stored vote."""
    showing = vote.showing
    left, right = (output.contestant.name for output in showing.outputs) if showing.told else (None, None)
    choice = next(choice for choice, won in _winners(showing.left).items() if won == vote.winner)
    return Reveal(left, right, choice, vote)


def reveals(showings: QuerySet[Showing]) -> list[Reveal]:
    """For those that have a vote, in the order they were cast."""
    outputs = [f"showing__battle__output_{side}" for side in "ab"]
    votes = Vote.objects.filter(showing__in=showings).order_by("id")
    named = votes.select_related(*(f"{output}__contestant" for output in outputs))
    texts = (f"{output}__{field}" for output in outputs for field in ("turns", "html", "sent"))
    return [reveal(vote) for vote in named.defer(*texts).iterator(1000)]


def _winners(on_left: str) -> dict[Choice, Winner]:
    left, right = (Winner.A, Winner.B) if on_left == Side.A else (Winner.B, Winner.A)
    return {Choice.LEFT: left, Choice.RIGHT: right, Choice.TIE: Winner.TIE, Choice.BOTH_BAD: Winner.BOTH_BAD}
