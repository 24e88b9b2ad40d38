"""What the open arena's pairing reads from the database, and what it writes there."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db import transaction

from battles.models import Battle, Contestant, PairingPriority, RecentPairing
from battles.pairing import NEW, Candidate, Match, Priority
from battles.pool import Entry, open_arena_battle, playable_outputs
from battles.shares import MEMORY, Served


def candidates_by_prompt(prompt_ids: Collection[int]) -> dict[int, list[Candidate]]:
    """Priorities come in the same query as the outputs, so no process has a copy to go stale."""
    candidates = defaultdict(list)
    outputs = playable_outputs().filter(prompt__in=prompt_ids)
    priority = [f"contestant__priority__{name}" for name in Priority._fields]
    for row in outputs.values_list("prompt", "id", "contestant", "fingerprint", "settings", *priority):
        candidates[row[0]].append(Candidate._make((*row[1:5], NEW if row[5] is None else Priority(*row[5:]))))
    return candidates


def recently_served() -> list[Served]:
    return list(RecentPairing.objects.order_by("-id").values_list("first", "second", "repeat")[:MEMORY])


def serve(prompt_id: int, match: Match, *, repeat: bool = False) -> Battle:
    a, b = (Entry(each.output_id, each.model, each.fingerprint, each.settings_id) for each in match)
    RecentPairing.objects.create(first=a.contestant_id, second=b.contestant_id, repeat=repeat)
    return open_arena_battle(prompt_id, (a, b))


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
