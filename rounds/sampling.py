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
    prompts = seeded_order(prompts, seed)
    sample = _Sample(prompts, playable)
    _add_or_move(sample, _deal(models, prompts, target), playable)
    for model in models:
        pairs = [(min(model, other), max(model, other)) for other in models if other != model]
        _top_up(sample, model, pairs, target)
    return sample.draws


def seeded_order(prompts: Iterable[str], seed: str) -> list[str]:
    return sorted(prompts, key=lambda name: shuffle_key(seed, "prompt", name))


def sample_against(
    challenger: str,
    opponents: Iterable[str],
    prompts: Iterable[str],
    target: int,
    seed: str,
    playable: Playable,
) -> list[Draw]:
    """`target` battles for one model, unless the playable ones run out. The opponents take turns."""
    opponents = sorted(opponents, key=lambda name: shuffle_key(seed, "model", name))
    pairs = [(min(challenger, each), max(challenger, each)) for each in opponents]
    prompts = seeded_order(prompts, seed)
    sample = _Sample(prompts, playable)
    _add_or_move(sample, _side_by_side(prompts, [[pair] for pair in pairs], target), playable)
    _top_up(sample, challenger, pairs, target)
    return sample.draws


class _Sample:
    def __init__(self, prompts: list[str], playable: Playable) -> None:
        self._prompts, self._playable = prompts, playable
        self._uses: Counter[tuple[str, str]] = Counter()
        self.prompts_of: dict[Pair, set[str]] = defaultdict(set)
        self.played: Counter[str] = Counter()
        self.spare: dict[Pair, Iterator[str]] = {}

    @property
    def draws(self) -> list[Draw]:
        return [Draw(prompt, *pair) for pair, its in self.prompts_of.items() for prompt in sorted(its)]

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


def _add_or_move(sample: _Sample, dealt: Iterable[tuple[str, Pair]], playable: Playable) -> None:
    lost: Counter[Pair] = Counter()
    for prompt, pair in dealt:
        if playable(prompt, *pair):
            sample.add(prompt, pair)
        else:
            lost[pair] += 1
    # The same pair on another prompt keeps every total as it was.
    for pair, count in lost.items():
        for prompt in sample.spare_prompts(pair)[:count]:
            sample.add(prompt, pair)


def _deal(models: list[str], prompts: list[str], target: int) -> Iterator[tuple[str, Pair]]:
    # With an odd number of models, each sits out one matching in every cycle.
    deals = target + math.ceil(target / (len(models) - 1)) if len(models) % 2 else target
    return _side_by_side(prompts, _round_robin(models), deals)


def _side_by_side(prompts: list[str], matchings: list[list[Pair]], deals: int) -> Iterator[tuple[str, Pair]]:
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


def _top_up(sample: _Sample, model: str, pairs: list[Pair], target: int) -> None:
    """Give a model that is still short other opponents, the least played first."""
    while pairs and sample.played[model] < target:
        pair = min(
            pairs, key=lambda pair: (sum(sample.played[m] for m in pair), len(sample.prompts_of[pair]))
        )
        if pair not in sample.spare:
            sample.spare[pair] = iter(sample.spare_prompts(pair))
        if (prompt := next(sample.spare[pair], None)) is None:
            pairs.remove(pair)
        else:
            sample.add(prompt, pair)
