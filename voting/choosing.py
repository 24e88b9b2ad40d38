"""Choosing a voter's next battle in the open arena.

Each voter walks the prompts in a ring, ordered by their random tokens, from a random start. They meet every
prompt once before any comes again, and a step costs the same however many votes there are.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from battles.models import Battle
from battles.pool import entries_by_prompt, open_arena_battle, playable_prompts, possible_pairs
from voting.models import Voter

LARGEST_STEP = 256


@dataclass
class History:
    """One voter's past on one prompt, as output ids."""

    told: set[int] = field(default_factory=set)
    pairs: set[tuple[int, int]] = field(default_factory=set)


def choose_battle(voter: Voter) -> Battle | None:
    for prompt_ids in _walk_prompts(voter):
        entries, histories = entries_by_prompt(prompt_ids), _histories(voter, prompt_ids)
        for prompt_id in prompt_ids:
            history = histories[prompt_id]
            blind = [entry for entry in entries[prompt_id] if entry.output_id not in history.told]
            pairs = [
                (a, b) for a, b in possible_pairs(blind) if (a.output_id, b.output_id) not in history.pairs
            ]
            if pairs:
                return open_arena_battle(prompt_id, secrets.choice(pairs))
    return None


def _walk_prompts(voter: Voter) -> Iterator[list[int]]:
    """One lap of prompt ids, in growing steps, as the first prompt nearly always has a battle."""
    prompts = playable_prompts().order_by("token")
    start = (
        voter.showings.filter(ad_hoc=False, gold_task=None, round=None)
        .order_by("-id")
        .values_list("prompt__token", flat=True)
        .first()
    )
    if start is None:
        drawn = secrets.randbelow(prompts.count() or 1)
        start = prompts.values_list("token", flat=True)[drawn:].first() or ""
    step = 1
    for arc, after in ((prompts, start), (prompts.filter(token__lte=start), "")):
        while found := list(arc.filter(token__gt=after).values_list("token", "id")[:step]):
            yield [prompt_id for _, prompt_id in found]
            after, step = found[-1][0], min(step * 4, LARGEST_STEP)


def _histories(voter: Voter, prompt_ids: Collection[int]) -> dict[int, History]:
    histories: dict[int, History] = defaultdict(History)
    showings = voter.showings.filter(prompt__in=prompt_ids)
    for prompt_id, told, a, b in showings.values_list(
        "prompt", "told", "battle__output_a", "battle__output_b"
    ):
        histories[prompt_id].pairs.add((a, b))
        if told:
            histories[prompt_id].told |= {a, b}
    return histories
