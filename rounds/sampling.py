"""Choosing a round's battles from the pool of (prompt, pair of models), without replacement.

A round robin splits the pairs into matchings, in each of which every model plays once. Prompts and matchings
are then dealt out side by side, so that each comes up equally often and no combination twice.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

Pair = tuple[str, str]
Playable = Callable[[str, str, str], bool]


class Draw(NamedTuple):
    prompt: str
    a: str
    b: str


def shuffle_key(*parts: object) -> bytes:
    """Sorting by this shuffles alike on every machine and Python version."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).digest()


def sample_battles(
    models: Iterable[str], prompts: Iterable[str], target: int, seed: str, playable: Playable
) -> list[Draw]:
    """At least `target` battles for each model, unless the playable ones run out."""
    models = sorted(models, key=lambda name: shuffle_key(seed, "model", name))
    prompts = sorted(prompts, key=lambda name: shuffle_key(seed, "prompt", name))
    sample = _Sample(prompts, playable)
    lost: Counter[Pair] = Counter()
    for prompt, pair in _deal(models, prompts, target):
        if playable(prompt, *pair):
            sample.add(prompt, pair)
        else:
            lost[pair] += 1
    # The same pair on another prompt keeps every total as it was.
    for pair, count in lost.items():
        for prompt in sample.spare_prompts(pair)[:count]:
            sample.add(prompt, pair)
    _top_up(sample, models, target)
    return [Draw(prompt, *pair) for pair, its in sample.prompts_of.items() for prompt in sorted(its)]


class _Sample:
    def __init__(self, prompts: list[str], playable: Playable) -> None:
        self._prompts, self._playable = prompts, playable
        self._uses: Counter[tuple[str, str]] = Counter()
        self.prompts_of: dict[Pair, set[str]] = defaultdict(set)
        self.played: Counter[str] = Counter()

    def add(self, prompt: str, pair: Pair) -> None:
        self.prompts_of[pair].add(prompt)
        for model in pair:
            self.played[model] += 1
            self._uses[prompt, model] += 1

    def spare_prompts(self, pair: Pair) -> list[str]:
        """Where the pair could still meet, least used first."""
        taken = self.prompts_of[pair]
        spare = [prompt for prompt in self._prompts if prompt not in taken and self._playable(prompt, *pair)]
        return sorted(spare, key=lambda prompt: self._uses[prompt, pair[0]] + self._uses[prompt, pair[1]])


def _deal(models: list[str], prompts: list[str], target: int) -> Iterator[tuple[str, Pair]]:
    matchings = _round_robin(models)
    # With an odd number of models, each sits out one matching in every cycle.
    deals = target + math.ceil(target / (len(models) - 1)) if len(models) % 2 else target
    # After this many deals the two cycles would repeat, so the matchings slip by one.
    period = math.lcm(len(prompts), len(matchings))
    for deal in range(min(deals, len(prompts) * len(matchings))):
        for pair in matchings[(deal + deal // period) % len(matchings)]:
            yield prompts[deal % len(prompts)], pair


def _round_robin(models: list[str]) -> list[list[Pair]]:
    """The circle method: one seat stays, and the others turn."""
    with_bye: list[str | None] = [*models, *[None] * (len(models) % 2)]
    fixed, *turning = with_bye
    matchings = []
    for turn in range(len(turning)):
        seats = [fixed, *turning[turn:], *turning[:turn]]
        facing = zip(seats[: len(seats) // 2], reversed(seats), strict=False)
        matchings.append([(min(a, b), max(a, b)) for a, b in facing if a is not None and b is not None])
    return matchings


def _top_up(sample: _Sample, models: list[str], target: int) -> None:
    """Give models that are still short other opponents, the least played first."""
    spare: dict[Pair, Iterator[str]] = {}
    for model in models:
        pairs = [(min(model, other), max(model, other)) for other in models if other != model]
        while pairs and sample.played[model] < target:
            pair = min(
                pairs, key=lambda pair: (sum(sample.played[m] for m in pair), len(sample.prompts_of[pair]))
            )
            if pair not in spare:
                spare[pair] = iter(sample.spare_prompts(pair))
            if (prompt := next(spare[pair], None)) is None:
                pairs.remove(pair)
            else:
                sample.add(prompt, pair)
