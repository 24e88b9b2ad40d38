"""The parts of a snapshot that grow with the votes: the explorer's index, and each model's results by prompt.

They are too large for the commit that shows the snapshot. So they are written before it and erased later,
in turns, and only `_served` says which of them mean anything.
"""

from collections.abc import Mapping

from django.db.models import Exists, OuterRef, Q, QuerySet

from dumps.models import Upload, lacks_votes
from infra.turns import turn
from ratings.models import Piece, Snapshot

BYTES_IN_A_TURN = 1_000_000


def store_pieces(folder: str, index: bytes, results: Mapping[str, bytes]) -> None:
    """For the dump with that folder, before its snapshot is saved or gets its margins."""
    _erase(Piece.objects.filter(folder=folder))  # of a run that was cut short
    for model, packed in {Piece.INDEX: index, **results}.items():
        for start in range(0, len(packed), BYTES_IN_A_TURN):
            part = packed[start : start + BYTES_IN_A_TURN]
            with turn():
                Piece.objects.create(folder=folder, model=model, start=start, packed=part)


def read_pieces(snapshot_id: int, model: str) -> bytes | None:
    """In one query, so that it gets all of them or none."""
    folder = Snapshot.objects.filter(pk=snapshot_id).values("dump__folder")
    pieces = _served().filter(folder__in=folder, model=model).values_list("start", "packed")
    # Sorted here, as a database might copy the bytes to sort them.
    return b"".join(packed for _, packed in sorted(pieces)) or None


def erase_unserved_pieces() -> None:
    """Call it only while no other publication can be running."""
    under_way = Upload.objects.filter(abandoned=False).values("folder")
    _erase(Piece.objects.exclude(pk__in=_served()).exclude(folder__in=under_way))


def _served() -> QuerySet[Piece]:
    """Only the newest snapshot has an index. Results go when the dump's votes do."""
    whole = Snapshot.objects.filter(dump__folder=OuterRef("folder"), margins_bytes__isnull=False)
    newest = Snapshot.objects.values("pk")[:1]
    is_index = Q(model=Piece.INDEX)
    return Piece.objects.filter(
        (is_index & Exists(whole.filter(pk=newest)))
        | (~is_index & Exists(whole.filter(~lacks_votes("dump"))))
    )


def _erase(pieces: QuerySet[Piece]) -> None:
    """One at a time, since SQLite may overwrite every page that it frees."""
    for pk in list(pieces.values_list("pk", flat=True)):
        with turn():
            Piece.objects.filter(pk=pk).delete()
