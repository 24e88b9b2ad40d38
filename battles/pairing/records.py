"""What the open arena's pairing reads from the database, and what it writes there."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from battles.models import Battle, Contestant, Output, PairingPriority, RecentPairing
from battles.pairing.drawing import NEW, Candidate, Match, Priority
from battles.pairing.shares import MEMORY, Served
from battles.pool import playable_outputs, record_entry
from infra.statements import compiled, insert


def candidates_by_prompt(prompt_ids: list[int]) -> dict[int, list[Candidate]]:
    """Priorities come in the same query as the outputs, so no process has a copy to go stale."""
    candidates = defaultdict(list)
    for row in _outputs_with_priorities(prompt_ids):
        candidates[row[0]].append(Candidate._make((*row[1:5], NEW if row[5] is None else Priority(*row[5:]))))
    return candidates


@compiled
def _outputs_with_priorities(prompt_ids: list[int]) -> QuerySet[Output, Any]:
    priority = [f"contestant__priority__{name}" for name in Priority._fields]
    outputs = playable_outputs().filter(prompt__in=prompt_ids)
    return outputs.values_list("prompt", "id", "contestant", "fingerprint", "settings", *priority)


class RecentlyServed:
    """The newest pairings, newest first. Only their head is read again, while it joins up with the rest."""

    HEAD = 24  # more than commit at once, so that none is missed for committing late

    def __init__(self) -> None:
        self._known: list[Any] = []

    def __call__(self) -> list[Served]:
        rows, known = _newest_pairings(most=self.HEAD), self._known
        if len(rows) == self.HEAD:
            if rows[-1] in known[: self.HEAD]:
                rows = (rows + known[known.index(rows[-1]) + 1 :])[:MEMORY]
            else:
                rows = _newest_pairings(most=MEMORY)
        self._known = rows
        return rows


recently_served = RecentlyServed()


@compiled
def _newest_pairings(*, most: int) -> QuerySet[RecentPairing, Any]:
    return RecentPairing.objects.order_by("-id").values_list("first", "second", "repeat", "id")[:most]


def serve(prompt_id: int, match: Match, *, repeat: bool = False) -> Battle:
    a, b = match
    insert(RecentPairing(first=a.model, second=b.model, repeat=repeat))
    battle = Battle(prompt_id=prompt_id, output_a_id=a.output_id, output_b_id=b.output_id)
    if insert(battle, unless_there=True).pk is None:
        return _open_arena_battles(a.output_id, b.output_id)[0]
    if NEW in (a.priority, b.priority):  # a model with a priority has had a battle
        record_entry([a.model, b.model])
    return battle


@compiled
def _open_arena_battles(output_a: int, output_b: int) -> QuerySet[Battle]:
    return Battle.objects.filter(output_a=output_a, output_b=output_b, round=None, dimension=None)


@transaction.atomic
def replace_priorities(by_name: Mapping[str, Priority]) -> None:
    """Also forgets the pairings that are too old to be read."""
    PairingPriority.objects.all().delete()
    PairingPriority.objects.bulk_create(
        PairingPriority(contestant_id=pk, **by_name[name]._asdict())
        for pk, name in Contestant.objects.values_list("pk", "name")
        if name in by_name
    )
    if forgotten := RecentPairing.objects.order_by("-id").values_list("id", flat=True)[MEMORY:].first():
        RecentPairing.objects.filter(id__lte=forgotten).delete()
