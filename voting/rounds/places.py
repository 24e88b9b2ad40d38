"""A round's battle has a place for each vote that it needs.

`Battle.free_places` plus its held and counted showings always make that number. Every move is a conditional
UPDATE, and the column cannot go below zero, so concurrent voters cannot overfill a battle.

Locks are taken in one order: the voter, the round, battles by id, then other voters' showings. So that no one
has to sort, a transaction moves places on one battle only, unless it has called `lock_battles`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from battles.models import Battle, Round
from battles.models.pool_changes import note_changes
from infra.clock import latest_believable
from infra.database import batches
from infra.locks import transaction_lock
from infra.turns import turn
from voting.models import Showing, Voter
from voting.voters import held

Place = Showing.Place
BATTLES_IN_A_TURN = 500


def hold_round(round_id: int, *, alone: bool = False) -> Round:
    """The round as it is now. Stopping its voting needs it `alone`, and so waits for this transaction."""
    transaction_lock(f"round {round_id}", shared=not alone)
    return Round.objects.defer(*Round.DOCUMENTS).get(pk=round_id)


def lock_battles(battle_ids: Iterable[int]) -> None:
    battles = Battle.objects.filter(pk__in=battle_ids).order_by("id")
    list(battles.select_for_update(no_key=True).values_list("id"))


def mark_battles(battles: QuerySet[Battle], battle_ids: Iterable[int], **marks: bool) -> None:
    """Those of the ids that are still among the `battles` once they are locked."""
    for batch in batches(sorted(battle_ids), BATTLES_IN_A_TURN):
        with turn():
            lock_battles(batch)
            battles.filter(pk__in=batch).update(**marks)
            if not all(marks.values()):  # every mark takes a battle out of the queue
                note_changes(battles=batch)


def take_place(battle_id: int) -> bool:
    return bool(
        Battle.objects.filter(pk=battle_id, free_places__gt=0).update(free_places=F("free_places") - 1)
    )


@transaction.atomic
def try_for_place(battle_id: int) -> bool:
    """For a caller that may try another battle next. An UPDATE that loses a race would keep its lock."""
    taken = take_place(battle_id)
    transaction.set_rollback(not taken)
    return taken


def move(showing: Showing, old: str, new: str) -> bool:
    return bool(Showing.objects.filter(pk=showing.pk, place=old).update(place=new))


def give_up_place(showing: Showing, old: str = Place.HELD, new: str = "") -> bool:
    if moved := move(showing, old, new):
        _free_places([showing.battle_id], 1)
    return moved


def _free_places(battle_ids: list[int], places: int) -> None:
    Battle.objects.filter(pk__in=battle_ids).update(free_places=F("free_places") + places)
    note_changes(battles=battle_ids)


def count_vote(showing: Showing) -> bool:
    """Give an eligible vote the place that its showing holds, or a free one. False when there is none."""
    if not move(showing, Place.HELD, Place.COUNTED):
        if not take_place(showing.battle_id):
            return False
        move(showing, "", Place.COUNTED)
    vacated = Showing.objects.filter(battle=showing.battle_id, place=Place.VACATED)
    if vacated.exists():
        lock_battles([showing.battle_id])
        Showing.objects.filter(pk__in=vacated.order_by("id")[:1]).update(place=Place.REPLACED)
    return True


@transaction.atomic
def vacate(*showings: Showing) -> None:
    """Reopen the places of counted votes."""
    lock_battles([each.battle_id for each in showings])
    found = Showing.objects.filter(pk__in=[each.pk for each in showings], place=Place.COUNTED)
    freed = Counter(found.values_list("battle", flat=True))
    found.update(place=Place.VACATED)
    for places in set(freed.values()):
        _free_places([battle_id for battle_id in freed if freed[battle_id] == places], places)


@transaction.atomic
def return_if_free(showing: Showing) -> None:
    """Give a vacated vote its place again, unless another has taken it."""
    if not (take_place(showing.battle_id) and move(showing, Place.VACATED, Place.COUNTED)):
        transaction.set_rollback(True)


def vacate_places_of(voters: QuerySet[Voter]) -> None:
    """In open rounds, so that others can take them at once."""
    counted = Showing.objects.filter(voter__in=voters, place=Place.COUNTED, round__state=Round.State.OPEN)
    by_round = defaultdict(list)
    for pk, battle_id, round_id in counted.values_list("id", "battle", "round"):
        by_round[round_id].append(Showing(pk=pk, battle_id=battle_id))
    for round_id, showings in by_round.items():
        for batch in batches(showings, BATTLES_IN_A_TURN):
            with turn():
                if hold_round(round_id).state == Round.State.OPEN:
                    vacate(*batch)


def free_held_places(round_: Round) -> None:
    for showing in list(round_.showings.filter(place=Place.HELD).select_related("voter")):
        with turn(), held(showing.voter):
            give_up_place(showing)


def expire_abandoned(round_: Round | None = None) -> int:
    latest = latest_believable(timedelta(minutes=settings.ARENA_SHOWING_MINUTES))
    overdue = Showing.objects.filter(
        Q(expires_at__lt=timezone.now()) | Q(expires_at__gt=latest), place=Place.HELD
    )
    if round_:
        overdue = overdue.filter(round=round_)
    writing = nullcontext if round_ else turn  # in one round, a voter is waiting for the answer
    expired = 0
    for showing in list(overdue.select_related("voter").order_by("id")):
        with writing(), held(showing.voter):
            if overdue.filter(pk=showing.pk, state=Showing.State.OPEN).update(state=Showing.State.EXPIRED):
                expired += give_up_place(showing)
    return expired
