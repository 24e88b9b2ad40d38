"""A voter's next battle in a round."""

from django.db import connection
from django.db.models import QuerySet

from battles.models import Battle, Round
from battles.pool import in_play
from voting.already_seen import met_before
from voting.models import Voter
from voting.rounds.places import take_place


def claim_battle(voter: Voter, round_: Round) -> Battle | None:
    """The battle nearest to completion that the voter can judge, with one of its places taken."""
    queue = _wanting(voter, round_).order_by("free_places", "id")
    # Passing over rows that others are claiming keeps voters from queueing behind one battle.
    if connection.features.has_select_for_update_skip_locked:
        battle = queue.select_for_update(skip_locked=True, no_key=True, of=["self"]).first()
        if battle and take_place(battle.pk):
            return battle
    while battle := queue.first():
        if take_place(battle.pk):
            return battle
    return None


def spare_battle(voter: Voter, round_: Round) -> Battle | None:
    """For a voter whose vote will not count: the battle that is wanted last, with no place taken."""
    return _wanting(voter, round_).order_by("-free_places", "-id").first()


def _wanting(voter: Voter, round_: Round) -> QuerySet[Battle]:
    incomplete = Battle.objects.filter(round=round_, free_places__gt=0)
    return incomplete.filter(~met_before(voter), in_play(in_round=True))
