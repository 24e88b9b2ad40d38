"""Finding a round's dimensions, and its overall preference, among the boards."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from ..errors import InputError, quoted
from ..leaderboard import Board, Estimate, Leaderboard, RatedModel
from ..spellings import plain_form

MOST_NAMED = 20


@dataclass(frozen=True)
class Dimensions:
    round: str | None
    boards: dict[str, Board]  # by the dimension's name, in order of it
    overall: Board | None
    style_controlled: bool

    def estimate(self, model: RatedModel) -> Estimate:
        """A board without style counts has nothing to control for, so its raw rating serves."""
        return (model.style_controlled if self.style_controlled else None) or model.raw


def combinable_rounds(leaderboard: Leaderboard) -> list[str]:
    """The rounds with a rated dimension. The open arena is the empty name."""
    return sorted({board.round or "" for board in leaderboard.boards if board.dimension and board.models})


def round_dimensions(
    leaderboard: Leaderboard, round_name: str | None, *, style_controlled: bool = False
) -> Dimensions:
    rounds = combinable_rounds(leaderboard)
    if not rounds:
        raise InputError("no board of this leaderboard has a dimension, so there is nothing to combine")
    if round_name is None and len(rounds) > 1:
        raise InputError(f"several rounds have dimensions; choose one of {_listed(rounds)}")
    name = (
        rounds[0] if round_name is None else match_name(round_name, rounds, "round with dimensions")
    ) or None
    boards = [board for board in leaderboard.boards if board.round == name and board.models]
    parts = [board for board in boards if board.dimension]
    if style_controlled and not any(board.style_coefficients for board in parts):
        raise InputError("these dimensions have no style-controlled ratings")
    modalities = {board.modality for board in parts}
    overall = max(
        (board for board in boards if not board.dimension),
        key=lambda board: (board.modality in modalities, board.category is None, board.votes),
        default=None,
    )
    return Dimensions(name, _by_name(parts), overall, style_controlled)


def match_name(typed: str, names: Collection[str], kind: str) -> str:
    """The name itself, or the only one that differs from it by case or spacing."""
    if typed in names:
        return typed
    alike = [name for name in names if plain_form(name) == plain_form(typed)]
    if len(alike) != 1:
        raise InputError(f"{quoted(typed)} names no {kind}; choose from {_listed(names)}")
    return alike[0]


def _by_name(boards: list[Board]) -> dict[str, Board]:
    """A dimension that spans categories has a board in each, and each gets a weight of its own."""
    names = [board.dimension or "" for board in boards]
    for detail in ("category", "modality"):
        uses = Counter(names)
        names = [
            f"{name}/{getattr(board, detail)}" if uses[name] > 1 else name
            for name, board in zip(names, boards, strict=True)
        ]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"two boards are both called {quoted(name)}")
    return dict(sorted(zip(names, boards, strict=True), key=lambda named: named[0]))


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(quoted, list(names)[:MOST_NAMED])) + (", ..." if len(names) > MOST_NAMED else "")
