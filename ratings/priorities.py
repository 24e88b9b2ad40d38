"""From a leaderboard to the priorities by which the open arena pairs until the next one."""

from battles.pairing.drawing import NEW, SETTLED_MARGIN, UNKNOWN_MARGIN, Priority, doubt, unsettled
from battles.pairing.records import replace_priorities
from humaneval_ratings.leaderboard import Board, Leaderboard, RatedModel

# So that a model whose place is certain still leads now and then.
LEAST_WEIGHT = 0.25


def hand_over_priorities(leaderboard: Leaderboard) -> None:
    replace_priorities(priorities(leaderboard))


def priorities(leaderboard: Leaderboard) -> dict[str, Priority]:
    """By model name, each from the open arena's board on which the model has the most votes."""
    boards = [board for board in leaderboard.boards if board.round is None and board.dimension is None]
    # A model that plays in one category has as many votes there as on the pooled board, which must win.
    boards.sort(key=lambda board: board.category is not None)
    fullest: dict[str, tuple[RatedModel, Board]] = {}
    for board in boards:
        for model in board.models:
            if model.model not in fullest or model.votes > fullest[model.model][0].votes:
                fullest[model.model] = model, board
    return {name: _priority(model, board) for name, (model, board) in fullest.items()}


def _priority(model: RatedModel, board: Board) -> Priority:
    if model.separated or not model.connected:
        return NEW  # its rating says little about where it stands among the others
    rating, margin = model.raw.rating, _margin(model)
    if model.provisional:
        return unsettled(rating, UNKNOWN_MARGIN)  # a few votes can agree, and give a falsely narrow interval
    if margin > SETTLED_MARGIN:
        return unsettled(rating, margin)
    rivals = [other for other in board.models if other.raw.rank and other is not model]
    in_doubt = sum(doubt(rating - other.raw.rating, margin, _margin(other)) for other in rivals)
    return Priority(rating, margin, LEAST_WEIGHT + in_doubt)


def _margin(model: RatedModel) -> float:
    return (model.raw.upper - model.raw.lower) / 2
