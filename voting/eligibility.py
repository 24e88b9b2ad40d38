"""Whether a vote counts. It is decided once, when the vote is cast."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings

from battles.models import Prompt
from battles.pool import approved_prompts, is_in_play
from infra.clock import SKEW
from voting.already_seen import is_blind
from voting.models import Eligibility, Showing, Voter
from voting.qualification import is_qualified, must_qualify


@dataclass(frozen=True)
class Window:
    """What is left of an account's provisional window."""

    votes_left: int
    ends_at: datetime | None


def provisional_window(voter: Voter, now: datetime) -> Window | None:
    """None once the account is both old enough and has voted enough, or an admin has waived the window.

    A guest's does not end before they sign up.
    """
    votes_left = max(settings.ARENA_PROVISIONAL_VOTES - voter.votes_cast, 0)
    ends_at = believable_joined_at(voter, now) + timedelta(hours=settings.ARENA_PROVISIONAL_HOURS)
    is_over = voter.window_waived or (votes_left == 0 and now >= ends_at)
    if is_over and not voter.is_guest:
        return None
    return Window(votes_left, ends_at if now < ends_at else None)


def believable_joined_at(voter: Voter, now: datetime) -> datetime:
    """Someone who joined while the clock ran ahead has an unknown age, and is taken to be just old enough."""
    if voter.joined_at > now + SKEW:
        return now - timedelta(hours=settings.ARENA_PROVISIONAL_HOURS)
    return voter.joined_at


def decide_eligibility(voter: Voter, showing: Showing, now: datetime) -> Eligibility:
    """The reasons that a voter is told come first, so that a gold task reads like any other battle."""
    prompt = showing.prompt
    if prompt.origin == Prompt.Origin.AD_HOC:
        return Eligibility.AD_HOC
    if not is_in_play(showing.battle_id, in_round=showing.is_on_a_rounds_battle):
        return _what_left_play(prompt)
    if showing.round and not showing.round.takes_votes:
        return Eligibility.ROUND_CLOSED
    if showing.state == Showing.State.EXPIRED and not is_blind(showing):
        return Eligibility.NOT_BLIND
    if prompt.author_id is not None and prompt.author_id == voter.user_id:
        return Eligibility.OWN_PROMPT
    if provisional_window(voter, now):
        return Eligibility.PROVISIONAL
    if showing.gold_task_id is not None:
        return Eligibility.GOLD
    if not is_qualified(voter) and must_qualify(voter.policy, showing.round):
        return Eligibility.NOT_QUALIFIED
    return Eligibility.ELIGIBLE


def _what_left_play(prompt: Prompt) -> Eligibility:
    if approved_prompts().filter(pk=prompt.pk).exists():
        return Eligibility.OUTPUT_WITHDRAWN
    return Eligibility.PROMPT_NOT_APPROVED
