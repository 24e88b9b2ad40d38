"""A round's boards before they are public, for its organisers."""

from pathlib import Path
from tempfile import TemporaryDirectory

from battles.models import Round
from dumps.export import export_round
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.leaderboard import Board
from humaneval_ratings.records import BATTLES_FILE, VOTES_FILE
from ratings.publishing import site_parameters


def interim_boards(round_: Round) -> list[Board]:
    """One for each dimension and one for overall preference, whose categories wait for the close."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export_round(folder, round_)
        boards = compute_leaderboard(folder / BATTLES_FILE, folder / VOTES_FILE, site_parameters()).boards
    pooled = any(board.category is None for board in boards if not board.dimension)
    return [board for board in boards if board.dimension or not (pooled and board.category)]
