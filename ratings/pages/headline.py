"""Who leads a board, by how much, and whether the votes can tell."""

from dataclasses import dataclass

from humaneval_ratings.leaderboard import Board, RatedModel
from ratings.tables import expected_score, points


@dataclass(frozen=True)
class Headline:
    leader: RatedModel
    runner_up: RatedModel
    lead: int
    win_rate: float
    could_be_first: int
    styled_leader: RatedModel | None


def headline(board: Board) -> Headline | None:
    """None until two models are ranked."""
    ranked = [model for model in board.models if model.raw.rank]
    if len(ranked) < 2:
        return None
    leader, runner_up = ranked[:2]
    styled = [(model.style_controlled.rating, model) for model in ranked if model.style_controlled]
    return Headline(
        leader,
        runner_up,
        lead=points(leader.raw.rating) - points(runner_up.raw.rating),
        win_rate=expected_score(leader.raw.rating - runner_up.raw.rating),
        could_be_first=sum(model.raw.rank == 1 for model in ranked),
        styled_leader=max(styled, key=lambda pair: pair[0])[1] if styled else None,
    )
