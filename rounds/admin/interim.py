"""A round's boards before they are public, as its page in the admin lists them."""

from battles.models import Round
from humaneval_ratings.leaderboard import Board
from ratings.round_results import own_results


def interim_boards(round_: Round) -> list[Board]:
    """One for each dimension and one for overall preference. The results pages have the categories."""
    boards = own_results(round_).boards
    pooled = any(board.category is None for board in boards if not board.dimension)
    return [board for board in boards if board.dimension or not (pooled and board.category)]
