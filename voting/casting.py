"""Storing a vote, and the reveal that only a stored vote unlocks."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from infra.statements import Update, compiled_update, insert, store_fields
from voting.eligibility import believable_joined_at, decide_eligibility
from voting.invitations import credit_vote
from voting.models import Comment, Eligibility, Showing, Side, Vote, Voter, Winner
from voting.qualification import record_answer
from voting.quality.rulings import is_excluded
from voting.rate_limits import spend
from voting.rounds.places import count_vote, give_up_place, hold_round, lock_battles, move
from voting.showings import ANSWERABLE, close, recheck_after_telling
from voting.voters import held
from voting.why import Why

_CHANGED_BY_A_VOTE = (
    "votes_cast",
    "joined_at",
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
        if self.vote.eligibility in (Eligibility.GOLD, Eligibility.NOT_QUALIFIED, Eligibility.NO_PLACE):
            return Eligibility.ELIGIBLE
        return self.vote.eligibility


def cast_vote(
    showing: Showing,
    choice: Choice,
    language: str = "",
    unseen: timedelta = timedelta(),
    why: Why | None = None,
) -> Vote | None:
    """None when the showing was already closed: whichever request came first stands.

    `unseen` is how long the browser held the battle before showing it. Overstating it only makes a voter look
    hasty, so it can be taken on trust.
    """
    voter = showing.voter
    with held(voter):
        if showing.round_id:
            showing.round = hold_round(showing.round_id)
        now = timezone.now()
        told = showing.round is None or showing.round.reveals_authors
        if not _close_as_voted(showing, told):
            return None
        may_unblind_another = told and showing.state == Showing.State.EXPIRED
        if may_unblind_another:
            holding = voter.showings.filter(state=Showing.State.OPEN, place=Showing.Place.HELD)
            lock_battles([showing.battle_id, *holding.values_list("battle", flat=True)])
        per_hour = settings.ARENA_GUEST_VOTES_PER_HOUR if voter.is_guest else settings.ARENA_VOTES_PER_HOUR
        voter.votes_booked_until = spend(voter.votes_booked_until, per_hour, now)
        eligibility = decide_eligibility(voter, showing, now)
        if showing.is_on_a_rounds_battle:
            eligibility = _seat(voter, showing, eligibility)
        vote = Vote(
            showing=showing,
            winner=_winners(showing.left)[choice],
            eligibility=eligibility,
            cast_at=now,
            time_to_vote=max(now - showing.shown_at - unseen, timedelta()),
            language=language,
            reasons=why.reasons if why and why.reasons else None,
        )
        insert(vote)
        if why and why.comment:
            insert(Comment(vote=vote, text=why.comment))
        if may_unblind_another:
            recheck_after_telling(Showing.objects.filter(pk=showing.pk))
        _count_for_voter(voter, vote)
    showing.state = Showing.State.VOTED
    showing.told = told
    return vote


def _count_for_voter(voter: Voter, vote: Vote) -> None:
    showing = vote.showing
    if showing.qualifying and showing.gold_task:
        record_answer(voter, showing.gold_task.accepts(vote.winner), voter.policy)
    credit_vote(voter, showing)
    voter.votes_cast += 1
    voter.joined_at = believable_joined_at(voter, vote.cast_at)
    store_fields(voter, *_CHANGED_BY_A_VOTE)


def _close_as_voted(showing: Showing, told: bool) -> bool:
    """Leaves in `showing.state` what it was just before: it may have expired since it was read."""
    for state in ANSWERABLE:
        if _mark_voted(showing.pk, state.value, told):
            showing.state = state
            return True
    return False


@compiled_update
def _mark_voted(showing_id: int, state: str, told: bool) -> Update:
    unchanged = Showing.objects.filter(pk=showing_id, state=state)
    return Update(unchanged, {"state": Showing.State.VOTED, "told": told})


def _seat(voter: Voter, showing: Showing, eligibility: Eligibility) -> Eligibility:
    """In a round, a vote counts only in one of its battle's places."""
    if eligibility != Eligibility.ELIGIBLE:
        give_up_place(showing)
    elif is_excluded(voter, showing.round):
        give_up_place(showing)
        move(showing, "", Showing.Place.VACATED)  # so that it can return if the voter is cleared
    elif not count_vote(showing):
        return Eligibility.NO_PLACE
    return eligibility


def skip(showing: Showing) -> None:
    voter = showing.voter
    now = timezone.now()
    with held(voter):
        if close(showing, Showing.State.SKIPPED):
            voter.skips_booked_until = spend(voter.skips_booked_until, settings.ARENA_SKIPS_PER_HOUR, now)
            store_fields(voter, "skips_booked_until")


def reveal(vote: Vote) -> Reveal:
    """The only way from a showing to its authors' names. It takes the stored vote."""
    showing = vote.showing
    choices = {winner: choice for choice, winner in _winners(showing.left).items()}
    choice = choices[Winner(vote.winner)]
    if not showing.told:
        return Reveal(None, None, choice, vote)
    left, right = showing.outputs
    return Reveal(left.contestant.name, right.contestant.name, choice, vote)


def reveals(showings: QuerySet[Showing]) -> list[Reveal]:
    """For those that have a vote, in the order they were cast."""
    votes = Vote.objects.filter(showing__in=showings).order_by("id")
    for output in ("showing__battle__output_a", "showing__battle__output_b"):
        votes = votes.select_related(f"{output}__contestant")
        votes = votes.defer(f"{output}__turns", f"{output}__html", f"{output}__sent")
    return [reveal(vote) for vote in votes.iterator(1000)]


def _winners(on_left: str) -> dict[Choice, Winner]:
    draws = {Choice.TIE: Winner.TIE, Choice.BOTH_BAD: Winner.BOTH_BAD}
    if on_left == Side.A:
        return {Choice.LEFT: Winner.A, Choice.RIGHT: Winner.B, **draws}
    return {Choice.LEFT: Winner.B, Choice.RIGHT: Winner.A, **draws}
