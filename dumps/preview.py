"""How the latest dump's boards would look without some voters. Nothing is changed or published."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db.models import Count, Q
from msgspec import json, structs

from battles.models import Round
from dumps.blobs import copy_plain, plain_bytes
from dumps.models import SERVED, Dump, DumpFile
from humaneval_ratings import records
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.errors import InputError
from humaneval_ratings.leaderboard import Board, decode_leaderboard
from voting.models import Showing

NEEDED = (records.BATTLES_FILE, records.VOTES_FILE, records.LEADERBOARD_FILE)


@dataclass(frozen=True)
class Move:
    """Places are by rating alone. The values after are None for a model that has no votes left."""

    model: str
    place: int
    rating: float
    place_after: int | None
    rating_after: float | None

    @property
    def change(self) -> float | None:
        return None if self.rating_after is None else self.rating_after - self.rating


@dataclass(frozen=True)
class Preview:
    dump: Dump
    votes_removed: int
    boards: dict[str, list[Move]]  # by title; only those that lose votes


def votes_in_rounds(voter_tokens: Collection[str]) -> dict[str, int]:
    """A ruling reopens the places of those in `open` rounds, and does not reach those in `closed` ones."""
    counted = Showing.objects.filter(voter__token__in=voter_tokens, place=Showing.Place.COUNTED)
    closed = Q(round__state=Round.State.CLOSED)
    return counted.aggregate(open=Count("pk", filter=~closed), closed=Count("pk", filter=closed))


def preview_without(voter_tokens: Collection[str]) -> Preview:
    dump = Dump.objects.first()
    if dump is None:
        raise InputError("Nothing is published yet, so there is no board to compare with.")
    served = dump.files.filter(SERVED, name__in=NEEDED).select_related("blob")
    files = {file.name: file for file in served}
    if len(files) < len(NEEDED):
        raise InputError("A file of the latest dump was withdrawn. A preview needs a dump that is whole.")
    leaderboard = files[records.LEADERBOARD_FILE]
    published = decode_leaderboard(b"".join(plain_bytes(leaderboard, 0, leaderboard.size)))
    with TemporaryDirectory(prefix="arena-preview-") as scratch:
        battles, votes = Path(scratch, records.BATTLES_FILE), Path(scratch, records.VOTES_FILE)
        removed = _copy_votes(files[records.VOTES_FILE], votes, set(voter_tokens))
        if not removed:
            return Preview(dump, 0, {})
        copy_plain(files[records.BATTLES_FILE], battles)
        quick = structs.replace(published.parameters, bootstrap=1, resample="vote")
        refitted = compute_leaderboard(battles, votes, quick, threads=1)
    pairs = zip(published.boards, refitted.boards, strict=True)
    return Preview(
        dump, removed, {old.title: _moves(old, new) for old, new in pairs if old.votes != new.votes}
    )


def _copy_votes(file: DumpFile, copy_path: Path, without: set[str]) -> int:
    whole = copy_path.with_suffix(".whole")
    copy_plain(file, whole)
    decoder, removed = json.Decoder(records.Vote), 0
    with whole.open("rb") as stored, copy_path.open("wb") as copy:
        for line in stored:
            if decoder.decode(line).voter in without:
                removed += 1
            else:
                copy.write(line)
    return removed


def _moves(before: Board, after: Board) -> list[Move]:
    later = {model.model: (place, model.raw.rating) for place, model in enumerate(after.models, 1)}
    return [
        Move(model.model, place, model.raw.rating, *later.get(model.model, (None, None)))
        for place, model in enumerate(before.models, 1)
    ]
