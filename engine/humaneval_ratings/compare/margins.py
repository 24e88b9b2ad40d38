"""The contents of margins.json: all that a verdict between any two models needs."""

from bisect import bisect_left

from msgspec import Struct, json

from ..files import decode_document
from ..leaderboard import BoardKey, Inputs
from ..records import MARGINS_FILE
from .sequential import Decision

# Five prompts all fall to one of two equal models once in 16 times, so fewer than six can prove nothing.
FEWEST_PROMPTS = 6


class Spread(Struct, frozen=True):
    """One fit, in points, in the order of the board's `models`. Only differences within a group mean much.

    `margins[i][j]`, for j < i, is half the width of the 95% interval of the two models' difference, about
    the difference of their `centres`. It is None where they rest on too few prompts, or in two groups.
    """

    ratings: list[float]
    centres: list[float]
    margins: list[list[float | None]]

    def margin(self, one: int, other: int) -> float | None:
        return self.margins[max(one, other)][min(one, other)]


class EarlyStop(Decision, frozen=True):
    """`model` against `baseline`, in a round that stops early. Equal means within `margin` of a half."""

    model: str
    baseline: str
    margin: float
    extension: str | None


class BoardMargins(BoardKey, frozen=True, kw_only=True):
    """`models` is sorted by name. `groups` numbers the sets of them that chains of battles link."""

    majority: bool
    prompts: int
    unnamed_prompts: int  # battles without a prompt_id, each of which counts as a prompt
    models: list[str]
    model_prompts: list[int]
    groups: list[int]
    raw: Spread
    style_controlled: Spread | None
    early_stops: list[EarlyStop] = []

    def place_of(self, model: str) -> int | None:
        place = bisect_left(self.models, model)
        return place if self.models[place : place + 1] == [model] else None


class Margins(Struct, frozen=True):
    format: int
    method: int
    inputs: Inputs
    boards: list[BoardMargins]


def encode_margins(margins: Margins) -> bytes:
    """On one line: there are two numbers for every pair of models."""
    return json.encode(margins) + b"\n"


def decode_margins(data: bytes) -> Margins:
    return decode_document(data, Margins, MARGINS_FILE)
