"""Storing a vote, and the reveal that only a stored vote unlocks."""

from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction
from django.utils import timezone

from battles.models import Contestant
from voting.eligibility import decide_eligibility
from voting.models import Showing, Side, Vote, Winner
from voting.showings import close
from voting.voters import locked


class Choice(StrEnum):
    """What the browser sends. It knows sides, never models."""

    LEFT = "left"
    RIGHT = "right"
    TIE = "tie"
    BOTH_BAD = "both_bad"


@dataclass(frozen=True)
class Reveal:
    left: Contestant
    right: Contestant
    choice: Choice
    vote: Vote


@transaction.atomic
def cast_vote(showing: Showing, choice: Choice) -> Vote | None:
    """None when the showing was already closed: whichever request came first stands."""
    voter = locked(showing.voter)
    if not close(showing, Showing.State.VOTED):
        return None
    now = timezone.now()
    vote = Vote.objects.create(
        showing=showing,
        winner=_winners(showing)[choice],
        eligibility=decide_eligibility(voter, showing.prompt, now),
        cast_at=now,
        time_to_vote=now - showing.shown_at,
    )
    voter.votes_cast += 1
    voter.save(update_fields=["votes_cast"])
    showing.voter.votes_cast = voter.votes_cast
    return vote


def reveal(showing: Showing) -> Reveal | None:
    """The only way from a showing to its authors' names. None until its vote is stored."""
    vote = Vote.objects.filter(showing=showing).first()
    if vote is None:
        return None
    authors = Contestant.objects.in_bulk([output.contestant_id for output in showing.outputs])
    left, right = (authors[output.contestant_id] for output in showing.outputs)
    choice = next(choice for choice, winner in _winners(showing).items() if winner == vote.winner)
    return Reveal(left, right, choice, vote)


def _winners(showing: Showing) -> dict[Choice, Winner]:
    left, right = (Winner.A, Winner.B) if showing.left == Side.A else (Winner.B, Winner.A)
    return {Choice.LEFT: left, Choice.RIGHT: right, Choice.TIE: Winner.TIE, Choice.BOTH_BAD: Winner.BOTH_BAD}
