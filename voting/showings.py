"""Putting a battle before a voter, in the open arena or in a round."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404
from django.utils import timezone

from battles.models import Battle, Output, Prompt, Round, Translation
from infra.statements import compiled, insert
from voting.already_seen import is_blind
from voting.choosing import choose_battle, choose_match
from voting.eligibility import provisional_window
from voting.gold.serving import choose_gold_task
from voting.models import GoldTask, QualityPolicy, Showing, Side, Voter
from voting.qualification import is_qualified, must_qualify, settle_without_tasks
from voting.quality.rulings import is_excluded
from voting.rounds.choosing import claim_battle, spare_battle
from voting.rounds.places import expire_abandoned, give_up_place, take_place
from voting.voters import held, just_locked

State = Showing.State
ANSWERABLE = (State.OPEN, State.EXPIRED)
_OUTPUTS = ("battle__output_a", "battle__output_b")
_CHANCE = secrets.SystemRandom()


def own_showing(voter: Voter, token: str) -> Showing:
    """With its texts. Another voter's showing is not found, like one that does not exist."""
    showing = _found(_with_texts(voter.pk, token))
    showing.voter = voter
    return showing


@contextmanager
def answering(user: User, token: str) -> Iterator[Showing]:
    """One of the user's own showings, without its texts, and with its voter held."""
    with transaction.atomic():
        showing = _found(_with_locked_voter(user.pk, token))
        with just_locked(showing.voter):
            yield showing


def current_showing(voter: Voter, round_: Round | None = None) -> Showing | None:
    """The voter's open showing there, or a new one; None when nothing is left to judge."""
    with held(voter):
        showing = _current_showing(voter, round_)
    if showing is None and round_ and expire_abandoned(round_):
        with held(voter):
            return _current_showing(voter, round_)
    return showing


def close(showing: Showing, state: Showing.State) -> bool:
    """End a showing without a vote. False when another request ended it first."""
    closed = Showing.objects.filter(pk=showing.pk, state__in=ANSWERABLE).update(state=state)
    if closed and showing.round_id:
        give_up_place(showing)
    return bool(closed)


def _current_showing(voter: Voter, round_: Round | None) -> Showing | None:
    round_id, expired = round_.pk if round_ else None, []
    for token, state, where in _answerable(voter.pk):
        here = where == round_id
        if state == State.EXPIRED:
            expired += [token] if here else []
            continue
        showing = own_showing(voter, token)
        if here and _still_in_play(showing):
            return showing
        # One left for another tab comes back, so that changing tabs is no way to skip.
        close(showing, State.WITHDRAWN if here else State.EXPIRED)
    policy = voter.policy
    counts = round_ is not None and _would_count(voter, round_, policy)
    issued = _reissue(voter, expired, counts) or _issue(voter, round_, counts, policy)
    return own_showing(voter, issued.token) if issued else None


def _found(showings: list[Showing]) -> Showing:
    if not showings:
        raise Http404("There is no such showing.")
    return showings[0]


@compiled
def _with_texts(voter_id: int, token: str) -> QuerySet[Showing]:
    showings = Showing.objects.filter(voter=voter_id, token=token).select_related("prompt", *_OUTPUTS)
    translated = Exists(Translation.objects.filter(prompt=OuterRef("prompt")))
    unread = (f"{part}__created_at" for part in ("prompt", *_OUTPUTS))
    return showings.defer("prompt__decided_at", *unread).annotate(translated=translated)


@compiled
def _with_locked_voter(user_id: int, token: str) -> QuerySet[Showing]:
    theirs = Showing.objects.filter(voter__user=user_id, token=token).select_for_update(
        no_key=True, of=["voter"]
    )
    related = theirs.select_related("voter", "prompt", *(f"{output}__contestant" for output in _OUTPUTS))
    return related.only(
        *(field.name for field in Showing._meta.concrete_fields),
        *(f"prompt__{field}" for field in ("origin", "status", "author")),
        *(f"battle__{field}" for field in ("dimension", "output_a", "output_b")),
        *(f"{output}__{field}" for output in _OUTPUTS for field in ("status", "contestant__name")),
    )


@compiled
def _answerable(voter_id: int) -> QuerySet[Showing, tuple[str, str, int | None]]:
    showings = Showing.objects.filter(voter=voter_id, state__in=ANSWERABLE, ad_hoc=False)
    return showings.values_list("token", "state", "round")


def _would_count(voter: Voter, round_: Round, policy: QualityPolicy) -> bool:
    """Only such voters take a place. The others get the same pages, and keep no one waiting."""
    unqualified = must_qualify(policy, round_) and not is_qualified(voter)
    return not (unqualified or provisional_window(voter, timezone.now()) or is_excluded(voter))


def _reissue(voter: Voter, expired: list[str], counts: bool) -> Showing | None:
    for showing in sorted((own_showing(voter, token) for token in expired), key=lambda each: -each.pk):
        needs_place = counts and showing.gold_task_id is None
        if not (_still_in_play(showing) and is_blind(showing)):
            close(showing, State.WITHDRAWN)
        elif not needs_place or take_place(showing.battle_id):
            Showing.objects.filter(pk=showing.pk).update(state=State.OPEN, **_holding(needs_place))
            return showing
    return None


def _issue(voter: Voter, round_: Round | None, counts: bool, policy: QualityPolicy) -> Showing | None:
    def show(battle: Battle, task: GoldTask | None = None, **more: object) -> Showing:
        where = {"battle_id": battle.pk, "prompt_id": battle.prompt_id, "round": round_, "gold_task": task}
        return insert(Showing(voter_id=voter.pk, left=_CHANCE.choice((Side.A, Side.B)), **where, **more))

    qualifying = must_qualify(policy, round_) and voter.qualification == Voter.Qualification.PENDING
    if qualifying:
        if task := choose_gold_task(voter, round_, qualifying=True):
            return show(task.battle, task, qualifying=True)
        settle_without_tasks(voter, policy)
    task = choose_gold_task(voter, round_, qualifying=False) if _CHANCE.random() < policy.gold_rate else None
    claims = counts and task is None
    if round_ is None:
        if task:  # choosing a battle would put one on the record that no one sees
            return show(task.battle, task) if choose_match(voter) else None
        battle = choose_battle(voter)
    else:
        battle = claim_battle(voter, round_) if claims else spare_battle(voter, round_)
    if battle is None:
        return None  # not even gold, which would be all that an exhausted pool has left
    return show(task.battle, task) if task else show(battle, None, **_holding(claims))


def _holding(holds: bool) -> dict[str, str | datetime]:
    if not holds:
        return {}
    expires_at = timezone.now() + timedelta(minutes=settings.ARENA_SHOWING_MINUTES)
    return {"place": Showing.Place.HELD, "expires_at": expires_at}


def _still_in_play(showing: Showing) -> bool:
    ready = all(output.status == Output.Status.READY for output in showing.outputs)
    return ready and showing.prompt.status == Prompt.Status.APPROVED
