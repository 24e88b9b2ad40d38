"""Recombining a round's dimensions, from its leaderboard alone."""

from collections.abc import Mapping

from msgspec import Struct

from ..leaderboard import Leaderboard
from .dimensions import Dimensions, round_dimensions
from .overall import NoFit, OverallFit, fit_overall
from .scores import CombinedModel, Weighted, combined_ratings
from .weights import shares_of


class Combination(Struct, frozen=True):
    round: str | None
    style_controlled: bool
    dimensions: list[Weighted]
    models: list[CombinedModel]
    overall: OverallFit | NoFit
    notes: list[str]


def combine(
    leaderboard: Leaderboard,
    round_name: str | None = None,
    weights: Mapping[str, float] | None = None,
    *,
    style_controlled: bool = False,
) -> Combination:
    """Rate a round's models by a weighted mean of its dimensions, and fit weights to overall preference.

    Args:
        leaderboard: A decoded leaderboard.json.
        round_name: May be left out if only one round has dimensions. "" names the open arena.
        weights: By dimension, 0 or more; only their ratios matter. A dimension left out gets 0. Without
            any, all weigh the same.
        style_controlled: Combine the style-controlled ratings in place of the raw ones.

    Raises:
        InputError: The round, a dimension or a weight is unusable. The message says which, and why.
    """
    dimensions = round_dimensions(leaderboard, round_name, style_controlled=style_controlled)
    shares = shares_of(weights, list(dimensions.boards))
    # Boards can share prompts and voters, but never votes or battles.
    independent = leaderboard.parameters.resample in ("vote", "battle")
    weighted, models = combined_ratings(dimensions, shares, independent=independent)
    notes = _notes(dimensions, weighted, independent)
    return Combination(dimensions.round, style_controlled, weighted, models, fit_overall(dimensions), notes)


def _notes(dimensions: Dimensions, weighted: list[Weighted], independent: bool) -> list[str]:
    counted = {dimensions.boards[each.name].majority for each in weighted if each.weight}
    moves = ", ".join(f"{each.name} by {each.shift:+.2f}" for each in weighted if each.shift)
    notes = {
        f"The boards are anchored on different models, so they were moved to agree: {moves}.": moves,
        "Some of these boards count majorities, which spread ratings wider than single votes do.": (
            len(counted) > 1
        ),
        "The boards may share prompts or voters, so the intervals allow for errors that go together.": (
            not independent
        ),
    }
    return [note for note, applies in notes.items() if applies]
