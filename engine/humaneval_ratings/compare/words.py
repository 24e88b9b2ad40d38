"""How win rates, slices and early stops are worded, on the command line and on the site alike."""

from ..audit.findings import Interval
from .margins import EarlyStop
from .slices import Slice

RUNS_HIGH = "A win rate at an early stop runs a little high for the winner, as the votes ended on a good run."


def rate_in_words(rate: float) -> str:
    """A whole percentage, unless that would hide which side of a half it is on, or claim certainty."""
    if rate > 0.995:
        return "over 99%"
    if rate < 0.005:
        return "under 1%"
    texts = (f"{rate:.{digits}%}" for digits in range(3))
    return next((text for text in texts if float(text.removesuffix("%")) != 50), "50%")


def interval_in_words(rate: Interval) -> str:
    return f"{rate_in_words(rate.value)} ({rate_in_words(rate.lower)} to {rate_in_words(rate.upper)})"


def margin_in_words(margin: float) -> str:
    return f"{100 * (0.5 - margin):g}% to {100 * (0.5 + margin):g}%"


def early_stop_in_words(stop: EarlyStop) -> str:
    after = f"after {stop.votes:,} vote{'' if stop.votes == 1 else 's'}"
    if stop.verdict == "unclear":
        return f"The test that may stop the round early had not decided {after}."
    if stop.verdict == "equal":
        return f"It was called equal to the baseline {after}, meaning within {margin_in_words(stop.margin)}."
    return f"It was called {stop.verdict} than the baseline {after}."


def slice_in_words(part: Slice) -> str:
    """From the side of the model whose win rate it gives."""
    if part.finding:
        return f"A {part.finding}"
    if not part.tested:
        return "Cannot be told"
    verdict = {"a": "Ahead", "b": "Behind", "unclear": "Too close to call"}[part.verdict]
    if part.versus_rest == "unclear":
        return verdict
    return f"{verdict}, but {part.versus_rest} than elsewhere"
