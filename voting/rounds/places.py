"""A round's battle has a place for each vote that it needs.

`Battle.free_places` plus its held and counted showings always make that number. Every move is a conditional
UPDATE, and the column cannot go below zero, so concurrent voters cannot overfill a battle.
"""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from battles.models import Battle, Round
from voting.models import Showing

Place = Showing.Place


def take_place(battle_id: int) -> bool:
    return bool(
        Battle.objects.filter(pk=battle_id, free_places__gt=0).update(free_places=F("free_places") - 1)
    )


def move(showing: Showing, old: str, new: str) -> bool:
    return bool(Showing.objects.filter(pk=showing.pk, place=old).update(place=new))


def give_up_place(showing: Showing, old: str = Place.HELD, new: str = "") -> bool:
    if moved := move(showing, old, new):
        Battle.objects.filter(pk=showing.battle_id).update(free_places=F("free_places") + 1)
    return moved


def count_vote(showing: Showing) -> bool:
    """Give an eligible vote the place that its showing holds, or a free one. False when there is none."""
    if not move(showing, Place.HELD, Place.COUNTED):
        if not take_place(showing.battle_id):
            return False
        move(showing, "", Place.COUNTED)
    vacated = Showing.objects.filter(battle=showing.battle_id, place=Place.VACATED)
    if outgoing := vacated.order_by("id").first():
        move(outgoing, Place.VACATED, Place.REPLACED)
    return True


def expire_abandoned(round_: Round | None = None) -> int:
    overdue = Showing.objects.filter(place=Place.HELD, expires_at__lt=timezone.now())
    if round_:
        overdue = overdue.filter(round=round_)
    expired = 0
    for showing in list(overdue.order_by("id")):
        with transaction.atomic():
            if overdue.filter(pk=showing.pk, state=Showing.State.OPEN).update(state=Showing.State.EXPIRED):
                expired += give_up_place(showing)
    return expired
