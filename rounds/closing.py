"""Settling which of a round's votes count, closing it, and releasing a private one."""

from collections.abc import Container

from django.db import transaction
from django.utils import timezone
from msgspec import structs

from battles.models import Battle, Round
from battles.pool import record_entry
from battles.visibility import public_rounds
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import encode_document
from humaneval_ratings.records import FORMAT
from infra.database import batches, insert_rows
from infra.locks import job_lock
from infra.turns import delete_in_turns, turn
from rounds import protocol
from rounds.contests import WeightOf, contests_of
from rounds.extending import secret_told_by
from rounds.progress import counted_votes, round_progress
from voting.models import FrozenWeight, Showing
from voting.quality.rulings import excluded_voters
from voting.rounds.places import (
    BATTLES_IN_A_TURN,
    Place,
    free_held_places,
    hold_round,
    mark_battles,
    return_if_free,
    vacate,
    vacate_places_of,
)
from voting.showings import tell_authors


def settle_places(round_: Round, weight_of: WeightOf, may_return: Container[str] | None = None) -> None:
    """A vote of weight 0 reopens its place. Until another takes that, it can return with its weight.

    While voting goes on, `may_return` names the votes that were already without a place when they were
    weighed. The weights say nothing of later ones.
    """
    placed = round_.showings.filter(place__in=[Place.COUNTED, Place.VACATED]).order_by("id")
    rows = placed.values_list("id", "battle", "place", "vote__token")
    leaving = []
    returning = []
    for pk, battle_id, place, vote in rows.iterator(5000):
        has_weight = weight_of(vote) > 0
        if place == Place.COUNTED and not has_weight:
            leaving.append(Showing(pk=pk, battle_id=battle_id))
        if place == Place.VACATED and has_weight and (may_return is None or vote in may_return):
            returning.append(Showing(pk=pk, battle_id=battle_id))
    for batch in batches(leaving, BATTLES_IN_A_TURN):
        with turn():
            vacate(*batch)
    for showing in returning:
        with turn():
            return_if_free(showing)


def settle_open_rounds(weight_of: WeightOf, may_return: Container[str] = ()) -> None:
    """After a weighing of the public votes. Those whom it excludes also lose the places taken meanwhile."""
    for round_ in public_rounds().filter(state=Round.State.OPEN):
        settle_places(round_, weight_of, may_return)
    vacate_places_of(excluded_voters())


@transaction.atomic
def stop_voting(round_: Round) -> None:
    """It waits for the votes that are being stored, so a weighing that starts afterwards sees them all."""
    if hold_round(round_.pk, alone=True).state not in (Round.State.OPEN, Round.State.CLOSING):
        raise InputError(f"{round_} is not open.")
    Round.objects.filter(pk=round_.pk, state=Round.State.OPEN).update(state=Round.State.CLOSING)


def finish_closing(round_: Round, weight_of: WeightOf) -> None:
    """Freeze the weights and record the shortfall. If this is cut short, it can run again.

    The weights are written in turns, and mean nothing until the one statement that closes the round.
    """
    closing = Round.objects.filter(pk=round_.pk, state=Round.State.CLOSING)
    with job_lock("closing", wait=True):  # or two runs would mix their weights
        if not closing.exists():
            return
        round_.refresh_from_db()
        free_held_places(round_)
        settle_places(round_, weight_of)
        if round_.stops_early:  # a place that a weight of 0 reopened can no longer be filled
            vacated = round_.showings.filter(place=Place.VACATED).values_list("battle", flat=True)
            mark_battles(Battle.objects.filter(free_places__gt=0), set(vacated), passed_over=True)
        _freeze_weights(round_, weight_of)
        record = _closing_record(round_, weight_of)
        now = timezone.now()
        document = encode_document(structs.replace(record, closed=now.date()))
        closing.update(state=Round.State.CLOSED, closed_at=now, closing_bytes=document)
    round_.refresh_from_db()
    tell_authors(round_)


def _freeze_weights(round_: Round, weight_of: WeightOf) -> None:
    delete_in_turns(FrozenWeight.objects.filter(vote__showing__round=round_))  # of a run that was cut short
    votes = sorted(counted_votes(round_).values_list("id", "token"))
    for batch in batches(votes):
        rows = [(pk, float(weight_of(token))) for pk, token in batch]
        with turn():
            insert_rows(FrozenWeight, ("vote", "weight"), rows)


def _closing_record(round_: Round, weight_of: WeightOf) -> protocol.Closing:
    progress = round_progress(round_)
    verdicts = [contest.result for contest in contests_of(round_, weight_of)]
    shortfall = [line for line in progress.by_model if line.complete < line.battles]
    if verdicts:  # a contest that is decided needed no more
        undecided = {(each.model, each.dimension) for each in verdicts if each.verdict == "unclear"}
        shortfall = [line for line in shortfall if (line.model, line.dimension) in undecided]
    return protocol.Closing(
        format=FORMAT,
        round=round_.name,
        closed=timezone.now().date(),
        protocol_sha256=protocol.protocol_digest(round_),
        battles=progress.battles,
        complete=progress.complete,
        votes_wanted=progress.votes_wanted,
        votes_counted=progress.votes_counted,
        shortfall=shortfall,
        verdicts=verdicts,
    )


def release(round_: Round) -> None:
    """Make a private round public, and its models with it."""
    waiting = Round.objects.filter(pk=round_.pk, private=True, opened_at__isnull=False, released_at=None)
    with transaction.atomic():
        if waiting.exists() and (secret := secret_told_by(round_)):
            raise InputError(f"{round_} cannot be released yet, as {secret}. Release that first.")
        if not waiting.update(released_at=timezone.now()):
            raise InputError(f"{round_} is not a private round that has opened and awaits release.")
        round_.refresh_from_db()
        round_.contestants.update(unreleased=False)
        record_entry(list(round_.contestants.values_list("id", flat=True)))
    tell_authors(round_)
