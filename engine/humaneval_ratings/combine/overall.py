"""The non-negative weights that best reproduce overall preference, tried on models left out of the fit."""

import math
from itertools import combinations
from statistics import fmean, pvariance

from msgspec import Struct

from ..leaderboard import Board
from .dimensions import Dimensions
from .least_squares import Matrix, Vector, dot, non_negative

MAX_DIMENSIONS = 40
# Beyond one for each weight: one model fixes the level, and one is left out.
SPARE_MODELS = 2


class NoFit(Struct, frozen=True):
    reason: str


class FittedWeight(Struct, frozen=True):
    name: str
    weight: float
    # By the jackknife over models. None at 0 or 1, where refits rest on the bound and would feign certainty.
    standard_error: float | None


class Prediction(Struct, frozen=True):
    model: str
    actual: float
    predicted: float  # by a fit to all the other models


class Accuracy(Struct, frozen=True):
    """Of predictions for models left out, one at a time."""

    error: float  # root mean square, in points
    explained: float  # 1 − squared error / variance of the overall ratings; can be negative
    ordered: float  # the share of pairs of models put in the right order


class OverallFit(Struct, frozen=True):
    board: str
    weights: list[FittedWeight]
    scale: float  # points of overall preference for each point of the combined rating
    left_out: Accuracy
    equal_weights: Accuracy  # the same trial, fitting only the level and the scale
    predictions: list[Prediction]

    @property
    def weight_cells(self) -> list[list[str]]:
        """Name, weight and standard error, as the command prints them."""
        return [
            [
                each.name,
                f"{each.weight:.1%}",
                "-" if each.standard_error is None else f"{each.standard_error:.1%}",
            ]
            for each in self.weights
        ]

    @property
    def trial_cells(self) -> list[list[str]]:
        return [
            [name, f"{found.error:.1f}", f"{found.explained:.1%}", f"{found.ordered:.1%}"]
            for name, found in (("Fitted", self.left_out), ("Equal", self.equal_weights))
        ]


def fit_overall(dimensions: Dimensions) -> OverallFit | NoFit:
    if dimensions.overall is None:
        return NoFit("This round has no board for overall preference.")
    if len(dimensions.boards) > MAX_DIMENSIONS:
        return NoFit(f"Weights are fitted for up to {MAX_DIMENSIONS} dimensions.")
    overall, *boards = (_firm(each, dimensions) for each in (dimensions.overall, *dimensions.boards.values()))
    models = sorted(set(overall).intersection(*boards), key=lambda model: (-overall[model], model))
    if len(models) < (needed := len(boards) + SPARE_MODELS):
        return NoFit(
            f"A fit needs {needed} models that are ranked on every board, and there are {len(models)}."
        )
    actual = [overall[model] for model in models]
    columns = [[board[model] for model in models] for board in boards]
    coefficients, refits, predicted = _leave_each_out(columns, actual)
    if not any(coefficients):
        return NoFit("No dimension rises with overall preference.")
    _, _, by_equal_weights = _leave_each_out([[fmean(row) for row in zip(*columns, strict=True)]], actual)
    errors = [
        math.sqrt(pvariance(each) * (len(models) - 1)) for each in zip(*map(_shares, refits), strict=True)
    ]
    return OverallFit(
        board=dimensions.overall.title,
        weights=[
            FittedWeight(name, round(weight, 4), round(error, 4) if 0 < weight < 1 else None)
            for name, weight, error in zip(dimensions.boards, _shares(coefficients), errors, strict=True)
        ],
        scale=round(math.fsum(coefficients), 4),
        left_out=_accuracy(predicted, actual),
        equal_weights=_accuracy(by_equal_weights, actual),
        predictions=[
            Prediction(model, overall[model], round(guess, 2))
            for model, guess in zip(models, predicted, strict=True)
        ],
    )


def _firm(board: Board, dimensions: Dimensions) -> dict[str, float]:
    """A separated model's rating comes from the penalty, and would pull the fit toward it."""
    firm = (model for model in board.models if model.raw.rank and not model.separated)
    return {model.model: dimensions.estimate(model).rating for model in firm}


def _leave_each_out(columns: Matrix, actual: Vector) -> tuple[Vector, Matrix, Vector]:
    """The coefficients on all models, those without each model, and what the latter predict for it.

    Centring frees the level, so it does not matter where each board is anchored.
    """
    level = fmean(actual)
    target = _centred(actual)
    centred = [_centred(column) for column in columns]
    gram = [[dot(one, other) for other in centred] for one in centred]
    moments = [dot(column, target) for column in centred]
    coefficients = non_negative(gram, moments)
    # Taking a model out moves the mean away from it, which lengthens its distance by this factor.
    stretch = len(actual) / (len(actual) - 1)
    refits, predicted = [], []
    for own, *row in zip(target, *centred, strict=True):
        refit = non_negative(
            [_less(cells, row, stretch * value) for cells, value in zip(gram, row, strict=True)],
            _less(moments, row, stretch * own),
        )
        refits.append(refit)
        predicted.append(level - own * (stretch - 1) + stretch * dot(refit, row))
    return coefficients, refits, predicted


def _centred(values: Vector) -> Vector:
    mean = fmean(values)
    return [value - mean for value in values]


def _less(totals: Vector, row: Vector, times: float) -> Vector:
    """What is left of sums of products without one model. Where it was all there was, rounding leaves 0."""
    return [round(total - times * value, 6) for total, value in zip(totals, row, strict=True)]


def _shares(coefficients: Vector) -> Vector:
    total = math.fsum(coefficients) or 1
    return [each / total for each in coefficients]


def _accuracy(predicted: Vector, actual: Vector) -> Accuracy:
    pairs = list(zip(predicted, actual, strict=True))
    squared = fmean((guess - truth) ** 2 for guess, truth in pairs)
    ordered = fmean(
        (one[0] - other[0]) * (one[1] - other[1]) > 0
        for one, other in combinations(pairs, 2)
        if one[1] != other[1]
    )
    return Accuracy(
        round(math.sqrt(squared), 2), round(1 - squared / pvariance(actual), 4), round(ordered, 4)
    )
