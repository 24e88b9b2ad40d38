"""Settling which of a round's votes count, closing it, and releasing a private one."""

from collections.abc import Callable
from datetime import date

from django.db import transaction
from django.utils import timezone

from battles.models import Round
from battles.pool import record_entry
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import encode_document
from humaneval_ratings.records import FORMAT
from rounds import protocol
from rounds.progress import counted_votes, round_progress
from voting.models import FrozenWeight, Showing
from voting.rounds.places import Place, give_up_place, move, take_place
from voting.showings import recheck_after_telling

WeightOf = Callable[[str], float]


def settle_places(round_: Round, weight_of: WeightOf) -> None:
    """A vote of weight 0 reopens its place. Until another takes that, it can return with its weight."""
    placed = round_.showings.filter(place__in=[Place.COUNTED, Place.VACATED]).order_by("id")
    leaving = []
    returning = []
    for pk, battle_id, place, vote in placed.values_list("id", "battle", "place", "vote__token").iterator(
        5000
    ):
        has_weight = weight_of(vote) > 0
        if place == Place.COUNTED and not has_weight:
            leaving.append(Showing(pk=pk, battle_id=battle_id))
        if place == Place.VACATED and has_weight:
            returning.append(Showing(pk=pk, battle_id=battle_id))
    for showing in leaving:
        with transaction.atomic():
            give_up_place(showing, Place.COUNTED, Place.VACATED)
    for showing in returning:
        _return_if_free(showing)


@transaction.atomic
def _return_if_free(showing: Showing) -> None:
    if move(showing, Place.VACATED, Place.COUNTED) and not take_place(showing.battle_id):
        transaction.set_rollback(True)


def stop_voting(round_: Round) -> None:
    if not Round.objects.filter(pk=round_.pk, state=Round.State.OPEN).update(state=Round.State.CLOSING):
        raise InputError(f"{round_} is not open.")


@transaction.atomic
def finish_closing(round_: Round, weight_of: WeightOf) -> None:
    """Freeze the weights and record the shortfall."""
    now = timezone.now()
    closing = Round.objects.filter(pk=round_.pk, state=Round.State.CLOSING)
    if not closing.update(state=Round.State.CLOSED, closed_at=now):
        return
    round_.refresh_from_db()
    for showing in round_.showings.filter(place=Place.HELD):
        give_up_place(showing)
    settle_places(round_, weight_of)
    _freeze_weights(round_, weight_of)
    record = _closing_record(round_, now.date())
    Round.objects.filter(pk=round_.pk).update(closing_bytes=encode_document(record))
    _tell_authors(round_)


def _freeze_weights(round_: Round, weight_of: WeightOf) -> None:
    votes = counted_votes(round_).values_list("id", "token")
    frozen = (FrozenWeight(vote_id=pk, weight=weight_of(token)) for pk, token in votes)
    FrozenWeight.objects.bulk_create(frozen, batch_size=5000)


def _closing_record(round_: Round, closed: date) -> protocol.Closing:
    progress = round_progress(round_)
    return protocol.Closing(
        format=FORMAT,
        round=round_.name,
        closed=closed,
        protocol_sha256=protocol.protocol_digest(round_),
        battles=progress.battles,
        complete=progress.complete,
        votes_wanted=progress.votes_wanted,
        votes_counted=progress.votes_counted,
        shortfall=[line for line in progress.by_model if line.complete < line.battles],
    )


@transaction.atomic
def release(round_: Round) -> None:
    waiting = Round.objects.filter(pk=round_.pk, private=True, opened_at__isnull=False, released_at=None)
    if not waiting.update(released_at=timezone.now()):
        raise InputError(f"{round_} is not a private round that has opened and awaits release.")
    round_.refresh_from_db()
    round_.contestants.update(unreleased=False)
    record_entry(list(round_.contestants.values_list("id", flat=True)))
    _tell_authors(round_)


def _tell_authors(round_: Round) -> None:
    if not round_.reveals_authors:
        return
    voted = round_.showings.filter(state=Showing.State.VOTED, told=False)
    recheck_after_telling(voted)
    voted.update(told=True)


def settle_open_rounds(weight_of: WeightOf) -> None:
    for round_ in Round.objects.filter(state=Round.State.OPEN):
        settle_places(round_, weight_of)
