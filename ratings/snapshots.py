"""Reading published snapshots. One never changes, so each process decodes it once."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from battles.models import Round
from humaneval_ratings.leaderboard import Board, Leaderboard, decode_leaderboard
from humaneval_ratings.manifest import Manifest
from ratings.models import Snapshot


@dataclass(frozen=True)
class Published:
    name: str
    cutoff: datetime
    manifest: Manifest
    leaderboard: Leaderboard
    leaderboard_bytes: bytes


def current() -> Published | None:
    folder = Snapshot.objects.values_list("dump__folder", flat=True).first()
    return _load(folder) if folder else None


@lru_cache(maxsize=8)
def _load(folder: str) -> Published:
    snapshot = Snapshot.objects.select_related("dump").get(dump__folder=folder)
    dump, data = snapshot.dump, bytes(snapshot.leaderboard_bytes)
    return Published(dump.name, dump.cutoff, dump.manifest, decode_leaderboard(data), data)


def main_board(boards: list[Board]) -> Board | None:
    """The widest of the given boards: pooled before one category, overall before one dimension."""
    return min(
        boards,
        key=lambda board: (
            board.dimension is not None,
            board.modality != "text",
            board.category is not None,
            -board.votes,
        ),
        default=None,
    )


def opening_board(boards: list[Board]) -> Board | None:
    """The open arena's main board or, while there is none, that of the newest round."""
    rounds = {board.round for board in boards}
    newest = None
    if None not in rounds:
        newest = Round.objects.filter(name__in=rounds).order_by("-id").values_list("name", flat=True).first()
    return main_board([board for board in boards if board.round == newest])
