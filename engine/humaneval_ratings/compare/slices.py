"""Where a model wins and loses, and why, as in the methodology's "Slices"."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Integers, ratio_or_zero, sums
from ..audit.findings import Interval
from ..leaderboard import BoardKey
from .margins import FEWEST_PROMPTS
from .results import Results, category_of

Verdict = Literal["a", "b", "unclear"]
Kind = Literal["dimension", "category", "tag"]
Contrast = Literal["higher", "lower", "unclear"]
Finding = Literal["strength", "weakness"]

KINDS: tuple[Kind, ...] = ("dimension", "category", "tag")
ERROR_RATE = 0.05
MOST_SLICES = 200
_FINDINGS: dict[tuple[Verdict, Contrast], Finding] = {("a", "higher"): "strength", ("b", "lower"): "weakness"}


class Slice(Struct, frozen=True):
    """A's results in its direct meetings on some of the prompts, with ties as halves.

    The interval, `verdict` (against 50%) and `versus_rest` allow for how many slices were tested.
    `finding` is null unless both point the same way. On too few prompts the interval runs from 0 to 1.
    """

    kind: Kind
    name: str
    prompts: int
    win_rate: Interval
    verdict: Verdict
    versus_rest: Contrast
    finding: Finding | None

    @property
    def tested(self) -> bool:
        return self.prompts >= FEWEST_PROMPTS


class ReasonTotal(Struct, frozen=True):
    """How many votes for A, and how many against it, gave this reason."""

    name: str
    wins: int
    losses: int


@dataclass(frozen=True)
class _Scope:
    """The cells that a slice is a part of."""

    cells: NDArray[np.void]
    prompt: Integers  # numbered from 0
    residual: Floats  # what was won, less the usual share against that opponent

    @classmethod
    def of(cls, cells: NDArray[np.void]) -> "_Scope":
        opponent, weight, won = cells["opponent"], cells["weight"], cells["won"]
        usual = ratio_or_zero(sums(opponent, won), sums(opponent, weight))
        return cls(cells, np.unique(cells["prompt"], return_inverse=True)[1], won - usual[opponent] * weight)

    def by_prompt(self, values: Floats, inside: Flags) -> Floats:
        return sums(self.prompt, np.where(inside, values, 0))


@dataclass(frozen=True)
class _Candidate:
    kind: Kind
    name: str
    scope: _Scope
    members: Integers  # positions in the scope
    prompts: int


def slices_on(results: Results, board: BoardKey, opponent: str | None = None) -> list[Slice]:
    """Against one opponent or all. By kind, and from the lowest win rate up. Only the largest are kept."""
    cells = results.cells
    if opponent is not None:
        cells = cells[cells["opponent"] == _place(results.opponents, opponent)]
    on_board = _Scope.of(cells[np.isin(cells["board"], parts_of(board, results.boards))])
    across = _Scope.of(cells[np.isin(cells["board"], sibling_dimensions(board, results.boards))])
    candidates = [*_by_dimension(results, across), *_by_label(results, on_board)]
    candidates.sort(key=lambda each: (KINDS.index(each.kind), -each.prompts, each.name))
    del candidates[MOST_SLICES:]
    tests = sum(each.prompts >= FEWEST_PROMPTS for each in candidates)
    slices = [_test(each, ERROR_RATE / max(tests, 1)) for each in candidates]
    return sorted(slices, key=lambda each: (KINDS.index(each.kind), each.win_rate.value, each.name))


def reasons_on(results: Results, board: BoardKey, opponent: str | None = None) -> list[ReasonTotal]:
    """The most given first."""
    parts = set(parts_of(board, results.boards))
    wins: Counter[str] = Counter()
    losses: Counter[str] = Counter()
    for cell in results.reasons:
        if cell.board in parts and opponent in (None, results.opponents[cell.opponent]):
            wins[cell.name] += cell.wins
            losses[cell.name] += cell.losses
    totals = [ReasonTotal(name, wins[name], losses[name]) for name in wins]
    return sorted(totals, key=lambda total: (-total.wins - total.losses, total.name))


def parts_of(board: BoardKey, boards: list[BoardKey]) -> list[int]:
    """The positions of the board itself, or of those that it pools."""
    return [
        place
        for place, each in enumerate(boards)
        if (each.round, each.dimension, each.modality) == (board.round, board.dimension, board.modality)
        and board.category in (None, each.category)
    ]


def sibling_dimensions(board: BoardKey, boards: list[BoardKey]) -> list[int]:
    """The positions of its round's dimensions: within its category, if they have a board for each."""
    found = {place: each for place, each in enumerate(boards) if each.round == board.round and each.dimension}
    split = len({each.dimension for each in found.values()}) < len(found)
    return [place for place, each in found.items() if not split or board.category in (None, each.category)]


def _place(names: list[str], name: str) -> int:
    return names.index(name) if name in names else -1


def _by_dimension(results: Results, scope: _Scope) -> list[_Candidate]:
    members: dict[tuple[Kind, str], list[Integers]] = defaultdict(list)
    for place in np.unique(scope.cells["board"]):
        members["dimension", results.boards[place].dimension or ""].append(
            np.flatnonzero(scope.cells["board"] == place)
        )
    return _candidates(scope, members)


def _by_label(results: Results, scope: _Scope) -> list[_Candidate]:
    code = scope.cells["board"].astype(np.int64) << 32 | scope.cells["labels"]
    order = np.argsort(code, kind="stable")
    codes, starts = np.unique(code[order], return_index=True)
    members: dict[tuple[Kind, str], list[Integers]] = defaultdict(list)
    for each, alike in zip(codes.tolist(), np.split(order, starts)[1:], strict=True):
        board, classing = results.boards[each >> 32], results.labels[each & 0xFFFFFFFF]
        members["category", category_of(board, classing) or ""].append(alike)
        for tag in classing.tags:
            members["tag", tag].append(alike)
    return _candidates(scope, members)


def _candidates(scope: _Scope, members: dict[tuple[Kind, str], list[Integers]]) -> list[_Candidate]:
    """One that holds everything is no slice: the board's own verdict speaks for it."""
    joined = {label: np.concatenate(parts) for label, parts in members.items()}
    return [
        _Candidate(kind, name, scope, cells, len(np.unique(scope.prompt[cells])))
        for (kind, name), cells in joined.items()
        if len(cells) < len(scope.cells)
    ]


def _test(candidate: _Candidate, error_rate: float) -> Slice:
    scope = candidate.scope
    inside = np.zeros(len(scope.cells), bool)
    inside[candidate.members] = True
    weight, won = (scope.by_prompt(scope.cells[column], inside) for column in ("weight", "won"))
    rate = float(won.sum() / weight.sum()) if weight.any() else 0.5
    lower, upper = 0.0, 1.0
    contrast: Contrast = "unclear"
    if candidate.prompts >= FEWEST_PROMPTS and weight.any():
        lower, upper = _interval(weight, won, error_rate)
        contrast = _versus_rest(scope, inside, error_rate)
    win_rate = Interval(round(rate, 4), round(lower, 4), round(upper, 4))
    verdict: Verdict = "a" if win_rate.lower > 0.5 else "b" if win_rate.upper < 0.5 else "unclear"
    finding = _FINDINGS.get((verdict, contrast))
    return Slice(candidate.kind, candidate.name, candidate.prompts, win_rate, verdict, contrast, finding)


def _interval(weight: Floats, won: Floats, error_rate: float) -> tuple[float, float]:
    """Wilson's, for as many tosses of a coin as the prompts are worth."""
    total, prompts = weight.sum(), _effective_prompts(weight)
    # One more prompt won and one lost, or prompts that happen to agree would seem to leave no doubt.
    typical = total / prompts
    padded = (won.sum() + typical) / (total + 2 * typical)
    squares = ((won - padded * weight) ** 2).sum() + typical**2 * (padded**2 + (1 - padded) ** 2)
    variance = squares / (total + 2 * typical) ** 2 * (prompts + 2) / (prompts + 1)
    doubt = _critical(prompts + 1, error_rate) ** 2 * variance / (padded * (1 - padded))
    rate = min(won.sum() / total, 1)
    centre = (rate + doubt / 2) / (1 + doubt)
    margin = np.sqrt(doubt * rate * (1 - rate) + doubt**2 / 4) / (1 + doubt)
    return max(float(centre - margin), 0.0), min(float(centre + margin), 1.0)


def _versus_rest(scope: _Scope, inside: Flags, error_rate: float) -> Contrast:
    """On residuals, so that meeting stronger opponents on these prompts is no weakness."""
    weights = [scope.by_prompt(scope.cells["weight"], part) for part in (inside, ~inside)]
    residuals = [scope.by_prompt(scope.residual, part) for part in (inside, ~inside)]
    if np.count_nonzero(weights[1]) < FEWEST_PROMPTS:
        return "unclear"
    sizes = [_effective_prompts(weight) for weight in weights]
    means = [residual.sum() / weight.sum() for residual, weight in zip(residuals, weights, strict=True)]
    pulls = [(r - mean * w) / w.sum() for r, w, mean in zip(residuals, weights, means, strict=True)]
    freedom = max(min(sizes) - 1, 1)
    own = ((pulls[0] - pulls[1]) ** 2).sum() * (freedom + 1) / freedom
    # A small slice can be steady by chance, so it is never taken to vary less than all the prompts do.
    pooled = np.square(residuals).sum() / np.square(weights).sum() * (1 / sizes[0] + 1 / sizes[1])
    gap = round(means[0] - means[1], 6)
    if abs(gap) <= _critical(freedom, error_rate) * np.sqrt(max(own, pooled)):
        return "unclear"
    return "higher" if gap > 0 else "lower"


def _effective_prompts(weight: Floats) -> float:
    """How many equally weighted prompts they are worth."""
    return float(weight.sum() ** 2 / (weight**2).sum())


def _critical(freedom: float, error_rate: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - error_rate / 2))
