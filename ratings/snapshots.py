"""Reading published snapshots. One never changes, so each process decodes it once."""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

from django.db.models import QuerySet

from battles.models import Round
from humaneval_ratings.audit import Audit, decode_audit
from humaneval_ratings.compare.margins import BoardMargins, decode_margins
from humaneval_ratings.leaderboard import Board, BoardKey, Leaderboard, RatedModel, decode_leaderboard
from humaneval_ratings.manifest import Manifest
from humaneval_ratings.records import LEADERBOARD_FILE
from infra.statements import compiled
from ratings.models import ModelTally, Piece, Snapshot
from ratings.pieces import read_pieces

Key = tuple[str | None, str | None, str | None, str]
# How the name of a round's own results starts. A dump's starts with a digit.
OWN_RESULTS = "round-"


@dataclass(frozen=True, eq=False)
class Published:
    id: int
    name: str
    cutoff: datetime
    manifest: Manifest
    leaderboard: Leaderboard
    leaderboard_bytes: bytes
    dump_id: int

    @property
    def boards(self) -> list[Board]:
        return self.leaderboard.boards

    @property
    def digest(self) -> str:
        return self.manifest.files[LEADERBOARD_FILE].sha256

    @cached_property
    def audit_bytes(self) -> bytes:
        return bytes(Snapshot.objects.values_list("audit_bytes", flat=True).get(pk=self.id))

    @cached_property
    def audit(self) -> Audit:
        return decode_audit(self.audit_bytes)

    @property
    def margins(self) -> dict[Key, BoardMargins]:
        """Empty for an old snapshot that has none: see `ratings.catching_up`."""
        try:
            return _margins(self)
        except _NoMarginsError:
            return {}

    @property
    def awaits_margins(self) -> bool:
        return Snapshot.objects.filter(pk=self.id, margins_bytes__isnull=True).exists()

    def packed_tallies(self, models: Collection[str]) -> Iterable[tuple[str, bytes | memoryview, bool]]:
        """Each model, its tallies, and whether they are compressed. `ratings.tallies` reads them."""
        stored = ModelTally.objects.filter(snapshot=self.id, model__in=models)
        return stored.values_list("model", "boards", "compressed")

    def packed_results(self, model: str) -> bytes | None:
        return read_pieces(self.id, model) if model != Piece.INDEX else None

    def packed_index(self) -> bytes | None:
        """`ratings.explorer.index` reads it."""
        return read_pieces(self.id, Piece.INDEX)

    def is_running(self, board: BoardKey) -> bool:
        """A round reaches a dump only when it has closed, and imported ones never take votes here."""
        return board.round is None


@dataclass(frozen=True, eq=False)
class OwnResults(Published):
    """What only a round's organisers see. It is in no dump, so it has no history and no files to link."""

    round: Round
    own_audit_bytes: bytes
    margins_bytes: bytes
    tallies: dict[str, bytes]
    results: dict[str, bytes]
    index: bytes

    @cached_property
    def audit_bytes(self) -> bytes:
        return self.own_audit_bytes

    @cached_property
    def margins(self) -> dict[Key, BoardMargins]:
        return {key_of(board): board for board in decode_margins(self.margins_bytes).boards}

    def packed_tallies(self, models: Collection[str]) -> Iterable[tuple[str, bytes, bool]]:
        return [(model, self.tallies[model], True) for model in models if model in self.tallies]

    def packed_results(self, model: str) -> bytes | None:
        return self.results.get(model)

    def packed_index(self) -> bytes:
        return self.index

    def is_running(self, board: BoardKey) -> bool:
        return self.round.state != Round.State.CLOSED


class _NoMarginsError(Exception):
    """Raised and not returned, so that the cache asks again."""


@lru_cache(maxsize=2)  # they are many times the size of the ratings
def _margins(published: Published) -> dict[Key, BoardMargins]:
    packed = Snapshot.objects.values_list("margins_bytes", flat=True).get(pk=published.id)
    if packed is None:
        raise _NoMarginsError
    boards = decode_margins(zlib.decompress(packed)).boards if packed else []
    return {key_of(board): board for board in boards}


def newest_folder() -> str | None:
    """All that a request for a kept page or answer reads from the database."""
    return next(iter(_newest_folder()), None)


@compiled
def _newest_folder() -> QuerySet[Snapshot, str]:
    return Snapshot.objects.values_list("dump__folder", flat=True)[:1]


def current() -> Published | None:
    folder = newest_folder()
    return _load(folder) if folder else None


def named(dump_name: str) -> Published | None:
    """Any snapshot, past or current."""
    return next(map(_load, _folder_named(dump_name)), None)


@compiled
def _folder_named(dump_name: str) -> QuerySet[Snapshot, str]:
    return Snapshot.objects.filter(dump__name=dump_name).values_list("dump__folder", flat=True)


@lru_cache(maxsize=8)
def _load(folder: str) -> Published:
    snapshot = (
        Snapshot.objects.select_related("dump").defer("audit_bytes", "margins_bytes").get(dump__folder=folder)
    )
    dump, data = snapshot.dump, bytes(snapshot.leaderboard_bytes)
    return Published(
        snapshot.pk, dump.name, dump.cutoff, dump.manifest, decode_leaderboard(data), data, dump.pk
    )


def key_of(board: BoardKey) -> Key:
    """What is the same for one board in every snapshot and every file."""
    return board.round, board.category, board.dimension, board.modality


def rated_on(board: Board, name: str) -> RatedModel | None:
    return next((each for each in board.models if each.model == name), None)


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
