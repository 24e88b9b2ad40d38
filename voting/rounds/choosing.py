"""A voter's next battle in a round."""

from django.db import connection, transaction
from django.db.models import QuerySet

from battles.models import Battle, Round
from battles.pool import in_play
from battles.pool_changes import Changes
from voting.already_seen import met_before
from voting.models import Voter
from voting.nothing_left import search_what_is_left
from voting.rounds.places import take_place, try_for_place
from voting.rounds.runs import Run


def claim_battle(voter: Voter, round_: Round, run: Run | None = None) -> Battle | None:
    """The battle nearest to completion that the voter can judge, with one of its places taken."""

    def search(changes: Changes | None) -> Battle | None:
        queue = _wanting(voter, round_, changes).order_by("free_places", "id")
        if run and run.goes_on and (battle := _claim_first(queue.filter(run.holds()))):
            return battle
        return _claim_first(queue)

    return search_what_is_left(voter, round_.pk, search)


def _claim_first(queue: QuerySet[Battle]) -> Battle | None:
    if connection.features.has_select_for_update_skip_locked and (battle := _claim_unlocked(queue)):
        return battle
    while battle := queue.first():
        if try_for_place(battle.pk):
            return battle
    return None


@transaction.atomic
def _claim_unlocked(queue: QuerySet[Battle]) -> Battle | None:
    """Passing over rows that others are claiming keeps voters from queueing behind one battle."""
    battle = queue.select_for_update(skip_locked=True, no_key=True, of=["self"]).first()
    if battle and take_place(battle.pk):
        return battle
    transaction.set_rollback(True)  # lets go of the rows that filled up while it looked
    return None


def spare_battle(voter: Voter, round_: Round, run: Run | None = None) -> Battle | None:
    """For a voter whose vote will not count: the battle that is wanted last, with no place taken."""

    def search(changes: Changes | None) -> Battle | None:
        queue = _wanting(voter, round_, changes).order_by("-free_places", "-id")
        if run and run.goes_on and (battle := queue.filter(run.holds()).first()):
            return battle
        return queue.first()

    return search_what_is_left(voter, round_.pk, search)


def _wanting(voter: Voter, round_: Round, changes: Changes | None) -> QuerySet[Battle]:
    incomplete = _battles(round_, changes).filter(free_places__gt=0, passed_over=False, not_needed=False)
    return incomplete.filter(~met_before(voter), in_play(in_round=True))


def _battles(round_: Round, changes: Changes | None) -> QuerySet[Battle]:
    if changes is None:
        return Battle.objects.filter(round=round_)
    # Given the round as well, SQLite would walk its whole queue.
    changed = Battle.objects.filter(pk__in=changes.battles).values_list("pk", "round")
    return Battle.objects.filter(pk__in=[pk for pk, round_id in changed if round_id == round_.pk])
