"""From a board's margins to a verdict between two of its models. Pages, API and command all ask here."""

import math
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from ..audit.findings import Interval
from ..leaderboard import POINTS_PER_LOG_ODDS, BoardKey, expected_score
from .margins import FEWEST_PROMPTS, BoardMargins, EarlyStop, Spread
from .results import Results
from .slices import ReasonTotal, Slice, Verdict, reasons_on, slices_on

# A gap of 1.96 standard errors is found half of the time, and one of 2.8 four times in five.
ERRORS_IN_A_MARGIN, ERRORS_TO_SETTLE = 1.96, 2.8
MOST_PROMPTS_FORESEEN, MOST_PROMPTS_GUESSED = 1_000_000, 1000


class Difference(Struct, frozen=True):
    """A's expected score against B, with ties as halves. `verdict` names the model that is clearly better.

    `win_rate` is null if no chain of battles links the two, and runs from 0 to 1 on too few prompts.
    `more_prompts` would settle an unclear verdict if the gap held. It is null if no likely number would.
    """

    win_rate: Interval | None
    verdict: Verdict
    more_prompts: int | None

    @property
    def tested(self) -> bool:
        """Whether there were enough prompts for any verdict."""
        return self.win_rate is not None and (self.win_rate.lower, self.win_rate.upper) != (0, 1)


class BoardComparison(BoardKey, frozen=True, kw_only=True):
    """The fields of a Difference, on one board. `prompts` are those of the model that has fewer.

    Where the two met in a round that stops early, `early_stop` is that contest, and gives the verdict.
    """

    majority: bool
    prompts: int
    prompts_named: bool
    win_rate: Interval | None
    verdict: Verdict
    more_prompts: int | None
    style_controlled: Difference | None
    early_stop: EarlyStop | None = None
    slices: list[Slice] = []
    reasons: list[ReasonTotal] = []

    @property
    def raw(self) -> Difference:
        return Difference(self.win_rate, self.verdict, self.more_prompts)


class Comparison(Struct, frozen=True):
    """Two models on every board that rates both."""

    model_a: str
    model_b: str
    boards: list[BoardComparison]


def compare_boards(
    boards: Iterable[BoardMargins], model_a: str, model_b: str, results: Results | None = None
) -> Comparison:
    """`results` are model_a's, and add the slices and the reasons."""
    found = [each for board in boards if (each := compare_on(board, model_a, model_b))]
    if results:
        found = [
            replace(
                each, slices=slices_on(results, each, model_b), reasons=reasons_on(results, each, model_b)
            )
            for each in found
        ]
    return Comparison(model_a, model_b, found)


def compare_on(board: BoardMargins, model_a: str, model_b: str) -> BoardComparison | None:
    """None unless they are two models of the board."""
    a, b = board.place_of(model_a), board.place_of(model_b)
    if a is None or b is None or a == b:
        return None
    prompts = min(board.model_prompts[a], board.model_prompts[b])

    def difference(spread: Spread) -> Difference:
        if board.groups[a] != board.groups[b]:
            return Difference(None, "unclear", None)
        return _difference(spread, a, b, prompts)

    raw = difference(board.raw)
    controlled = difference(board.style_controlled) if board.style_controlled else None
    stop = next(
        (each for each in board.early_stops if {each.model, each.baseline} == {model_a, model_b}), None
    )
    if stop:
        raw, prompts = _as_stopped(stop, model_a), stop.battles
        if controlled and controlled.win_rate:
            # The votes ended when they looked best, which a test that looks once does not allow for.
            controlled = Difference(Interval(controlled.win_rate.value, 0.0, 1.0), "unclear", None)
    return BoardComparison(
        board.round,
        board.category,
        board.dimension,
        board.modality,
        majority=board.majority,
        prompts=prompts,
        prompts_named=not board.unnamed_prompts,
        win_rate=raw.win_rate,
        verdict=raw.verdict,
        more_prompts=raw.more_prompts,
        style_controlled=controlled,
        early_stop=stop,
    )


def _difference(spread: Spread, a: int, b: int, prompts: int) -> Difference:
    gap = spread.ratings[a] - spread.ratings[b]
    centre = spread.centres[a] - spread.centres[b]
    margin = spread.margin(a, b)
    if margin is None:
        return Difference(Interval(_win_rate(gap), 0.0, 1.0), "unclear", _prompts_from_scratch(gap, prompts))
    # Stretched to hold the published ratings, so that a verdict never runs against them.
    lower = min(centre - margin, gap)
    upper = max(centre + margin, gap)
    win_rate = Interval(_win_rate(gap), _win_rate(lower), _win_rate(upper))
    if win_rate.lower > 0.5:
        return Difference(win_rate, "a", None)
    if win_rate.upper < 0.5:
        return Difference(win_rate, "b", None)
    return Difference(win_rate, "unclear", _more_prompts(gap, margin, prompts))


def _as_stopped(stop: EarlyStop, model_a: str) -> Difference:
    rate = stop.win_rate
    verdicts: dict[str, Verdict] = {"better": "a", "worse": "b"}
    if model_a == stop.baseline:
        rate = Interval(*(round(1 - each, 4) for each in (rate.value, rate.upper, rate.lower)))
        verdicts = {"better": "b", "worse": "a"}
    return Difference(rate, verdicts.get(stop.verdict, "unclear"), None)


def _win_rate(lead: float) -> float:
    return round(expected_score(lead), 4)


def _more_prompts(gap: float, margin: float, prompts: int) -> int | None:
    """A margin shrinks with the root of the number of prompts."""
    if not gap:
        return None
    growth = (ERRORS_TO_SETTLE / ERRORS_IN_A_MARGIN * margin / gap) ** 2
    return _roughly(prompts * (max(growth, 2) - 1))


def _prompts_from_scratch(gap: float, prompts: int) -> int | None:
    """With no margin to go by, each prompt is taken to be one toss of a coin with the odds seen so far."""
    lean = math.sinh(gap / POINTS_PER_LOG_ODDS / 2)
    if not lean or prompts >= FEWEST_PROMPTS:  # with more, what lacks is an even spread over them
        return None
    needed = (ERRORS_TO_SETTLE / lean) ** 2
    if needed > MOST_PROMPTS_GUESSED:
        return None
    return _roughly(max(needed - prompts, 2 * FEWEST_PROMPTS))


def _roughly(prompts: float) -> int | None:
    """Rounded up to two figures, and to tens at least."""
    if prompts > MOST_PROMPTS_FORESEEN:
        return None
    whole = max(math.ceil(prompts), 1)
    step: int = 10 ** max(len(str(whole)) - 2, 1)
    return math.ceil(whole / step) * step
