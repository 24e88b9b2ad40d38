"""Putting a battle before a voter, in the open arena or in a round."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import groupby
from operator import itemgetter

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404
from django.utils import timezone

from battles.copies import copies_of_prompts
from battles.models import Battle, Round, Translation
from battles.pool import is_in_play
from infra.database import batches
from infra.statements import compiled, insert
from infra.turns import ROWS_IN_A_TURN, turn
from voting.already_seen import has_read, is_blind
from voting.choosing import choose_battle, choose_match
from voting.consent import ConsentOutdatedError
from voting.eligibility import provisional_window
from voting.gold.serving import choose_gold_task
from voting.models import GoldTask, Showing, Side, Voter
from voting.nothing_left import has_run_out
from voting.qualification import is_qualified, must_qualify, settle_without_tasks
from voting.quality.rulings import is_excluded
from voting.rounds.choosing import claim_battle, spare_battle
from voting.rounds.places import expire_abandoned, give_up_place, hold_round, try_for_place
from voting.rounds.runs import Run, current_run
from voting.voters import held, just_locked

State = Showing.State
ANSWERABLE = (State.OPEN, State.EXPIRED)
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
        if showing.voter.must_consent:
            raise ConsentOutdatedError
        with just_locked(showing.voter):
            yield showing


def current_showing(voter: Voter, round_: Round | None = None) -> Showing | None:
    """The voter's open showing there, or a new one; None when nothing is left to judge."""
    if has_run_out(voter, round_.pk if round_ else None) and not voter.is_held:
        _has_battles_left(voter, round_)  # should that take a long search, it is done before the lock
    showing = _current_showing(voter, round_)
    if showing is None and round_ and expire_abandoned(round_):
        return _current_showing(voter, round_)
    return showing


def close(showing: Showing, state: Showing.State) -> bool:
    """End a showing without a vote. False when another request ended it first."""
    closed = Showing.objects.filter(pk=showing.pk, state__in=ANSWERABLE).update(state=state)
    if closed and showing.round_id:
        give_up_place(showing)
    return bool(closed)


def recheck_after_telling(told: QuerySet[Showing]) -> None:
    """Expire the open showings that may share a text with these, so that they are checked again.

    The caller holds their voter.
    """
    exposed = Showing.objects.filter(
        state=State.OPEN,
        ad_hoc=False,
        voter__in=told.values("voter"),
        prompt__in=copies_of_prompts(told.values("prompt")),
    )
    for showing in exposed:
        close(showing, State.EXPIRED)


def tell_authors(round_: Round) -> None:
    """Let the round's voters know who wrote what they judged, if it allows that by now."""
    if not round_.reveals_authors:
        return
    for showing_ids in _told_together(round_.showings.filter(state=State.VOTED, told=False)):
        with turn():
            _tell(Showing.objects.filter(pk__in=showing_ids))


def _told_together(untold: QuerySet[Showing]) -> Iterator[list[int]]:
    """On PostgreSQL a transaction locks one voter. On SQLite, neighbours in the table share their pages."""
    if connection.vendor == "sqlite":
        yield from batches(sorted(untold.values_list("pk", flat=True)), ROWS_IN_A_TURN)
        return
    for _, theirs in groupby(sorted(untold.values_list("voter", "pk")), key=itemgetter(0)):
        yield from batches((pk for _, pk in theirs), ROWS_IN_A_TURN)


def _tell(showings: QuerySet[Showing]) -> None:
    """With the check of `recheck_after_telling`, for each of their voters."""
    voters = showings.values("voter")
    list(Voter.objects.filter(pk__in=voters).select_for_update(no_key=True).values_list("pk"))
    who_and_what = ("voter", "prompt__fingerprint")
    told = set(showings.values_list(*who_and_what))
    unanswered = Showing.objects.filter(voter__in=voters, state=State.OPEN, ad_hoc=False)
    for pk, voter_id, prompt in list(unanswered.values_list("pk", *who_and_what)):
        if (voter_id, prompt) in told:
            close(Showing.objects.get(pk=pk), State.EXPIRED)
    showings.update(told=True)


def _current_showing(voter: Voter, round_: Round | None) -> Showing | None:
    round_id = round_.pk if round_ else None
    with held(voter):
        open_token, expired_here = _unanswered(voter, round_id)
        if open_token is None:
            return _next_showing(voter, round_, expired_here)
        showing = own_showing(voter, open_token)
        if showing.round_id != round_id:
            close(showing, State.EXPIRED)  # it comes back, so that changing tabs is no way to skip
        elif _still_in_play(showing):
            return showing
        else:
            close(showing, State.WITHDRAWN)
    return _current_showing(voter, round_)  # in a new transaction, as closing may have locked a battle


def _unanswered(voter: Voter, round_id: int | None) -> tuple[str | None, list[str]]:
    """The tokens of their open showing, wherever it is, and of those that expired in this round."""
    open_token = None
    expired_here = []
    for token, state, its_round_id in _answerable(voter.pk):
        if state == State.OPEN:
            open_token = token
        elif its_round_id == round_id:
            expired_here.append(token)
    return open_token, expired_here


def _next_showing(voter: Voter, round_: Round | None, expired_tokens: list[str]) -> Showing | None:
    if round_ and not hold_round(round_.pk).takes_votes:
        return None
    if round_ and has_read(voter, round_):
        return None
    gets_place = round_ is not None and _would_count(voter, round_)
    issued = _reissue(voter, expired_tokens, gets_place) or _issue(voter, round_, gets_place)
    if issued is None:
        return None
    return own_showing(voter, issued.token)


def _still_in_play(showing: Showing) -> bool:
    return is_in_play(showing.battle_id, in_round=showing.is_on_a_rounds_battle)


def _would_count(voter: Voter, round_: Round) -> bool:
    """Only such voters take a place. The others get the same pages, and keep no one waiting."""
    if must_qualify(voter.policy, round_) and not is_qualified(voter):
        return False
    if provisional_window(voter, timezone.now()):
        return False
    return not is_excluded(voter, round_)


def _reissue(voter: Voter, tokens: list[str], gets_place: bool) -> Showing | None:
    """The newest of these expired showings that can still be judged."""
    expired = [own_showing(voter, token) for token in tokens]
    for showing in sorted(expired, key=lambda each: each.pk, reverse=True):
        if showing.battle.not_needed or not (_still_in_play(showing) and is_blind(showing)):
            close(showing, State.WITHDRAWN)
            continue
        stored = Showing.objects.filter(pk=showing.pk)
        if not (gets_place and showing.is_on_a_rounds_battle):
            stored.update(state=State.OPEN)
            return showing
        if try_for_place(showing.battle_id):
            stored.update(state=State.OPEN, **_holding_a_place())
            return showing
    return None


def _issue(voter: Voter, round_: Round | None, gets_place: bool) -> Showing | None:
    if voter.is_guest:  # no gold: its answers could be collected, and qualifying tried again and again
        battle = choose_battle(voter)
        return _show(voter, None, battle) if battle else None
    run = current_run(voter, round_)
    if must_qualify(voter.policy, round_) and voter.qualification == Voter.Qualification.PENDING:
        if task := choose_gold_task(voter, round_, qualifying=True, run=run):
            return _show(voter, round_, task.battle, gold_task=task, qualifying=True)
        settle_without_tasks(voter, voter.policy)
    if task := _gold_check(voter, round_, run):
        if not _has_battles_left(voter, round_):
            return None  # or gold would be all that an exhausted pool has left
        return _show(voter, round_, task.battle, gold_task=task)
    if round_ is None:
        battle = choose_battle(voter)
    elif gets_place:
        battle = claim_battle(voter, round_, run)
    else:
        battle = spare_battle(voter, round_, run)
    if battle is None:
        return None
    if gets_place:
        return _show(voter, round_, battle, **_holding_a_place())
    return _show(voter, round_, battle)


def _gold_check(voter: Voter, round_: Round | None, run: Run | None) -> GoldTask | None:
    if _CHANCE.random() >= voter.policy.gold_rate:
        return None
    return choose_gold_task(voter, round_, qualifying=False, run=run)


def _has_battles_left(voter: Voter, round_: Round | None) -> bool:
    """This stores no battle and takes no place."""
    if round_ is None:
        return choose_match(voter) is not None
    return spare_battle(voter, round_) is not None


def _show(voter: Voter, round_: Round | None, battle: Battle, **more: object) -> Showing:
    showing = Showing(
        voter_id=voter.pk,
        round=round_,
        battle_id=battle.pk,
        prompt_id=battle.prompt_id,
        left=_CHANCE.choice((Side.A, Side.B)),
        **more,
    )
    return insert(showing)


def _holding_a_place() -> dict[str, str | datetime]:
    expires_at = timezone.now() + timedelta(minutes=settings.ARENA_SHOWING_MINUTES)
    return {"place": Showing.Place.HELD, "expires_at": expires_at}


def _found(showings: list[Showing]) -> Showing:
    if not showings:
        raise Http404("There is no such showing.")
    return showings[0]


@compiled
def _with_texts(voter_id: int, token: str) -> QuerySet[Showing]:
    translations = Translation.objects.filter(prompt=OuterRef("prompt"))
    return (
        Showing.objects.filter(voter=voter_id, token=token)
        .select_related("prompt", "battle__output_a", "battle__output_b")
        .annotate(translated=Exists(translations))
    )


@compiled
def _with_locked_voter(user_id: int, token: str) -> QuerySet[Showing]:
    return (
        Showing.objects.filter(voter__user=user_id, token=token)
        .select_for_update(no_key=True, of=["voter"])
        .select_related("voter", "prompt", "battle__output_a__contestant", "battle__output_b__contestant")
        .only(
            *(field.name for field in Showing._meta.concrete_fields),
            "prompt__origin",
            "prompt__status",
            "prompt__author",
            "battle__dimension",
            "battle__output_a__contestant__name",
            "battle__output_b__contestant__name",
        )
    )


@compiled
def _answerable(voter_id: int) -> QuerySet[Showing, tuple[str, str, int | None]]:
    showings = Showing.objects.filter(voter=voter_id, state__in=ANSWERABLE, ad_hoc=False)
    return showings.values_list("token", "state", "round")
