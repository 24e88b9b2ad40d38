"""How the latest dump's boards would look without some voters. Nothing is changed or published."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.storage import default_storage
from django.db.models import Count, Q
from msgspec import json, structs

from battles.models import Round
from dumps.models import Dump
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
    paths = {file.name: file.storage_path for file in dump.files.filter(name__in=NEEDED, withdrawn_at=None)}
    if len(paths) < len(NEEDED):
        raise InputError("A file of the latest dump was withdrawn. Publish again to get a preview.")
    with default_storage.open(paths[records.LEADERBOARD_FILE]) as file:
        published = decode_leaderboard(file.read())
    with TemporaryDirectory(prefix="arena-preview-") as scratch:
        battles, votes = Path(scratch, records.BATTLES_FILE), Path(scratch, records.VOTES_FILE)
        removed = _copy_votes(paths[records.VOTES_FILE], votes, set(voter_tokens))
        if not removed:
            return Preview(dump, 0, {})
        with default_storage.open(paths[records.BATTLES_FILE]) as stored, battles.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        quick = structs.replace(published.parameters, bootstrap=1, resample="vote")
        refitted = compute_leaderboard(battles, votes, quick, threads=1)
    pairs = zip(published.boards, refitted.boards, strict=True)
    return Preview(
        dump, removed, {old.title: _moves(old, new) for old, new in pairs if old.votes != new.votes}
    )


def _copy_votes(stored_path: str, copy_path: Path, without: set[str]) -> int:
    decoder, removed = json.Decoder(records.Vote), 0
    with default_storage.open(stored_path) as stored, copy_path.open("wb") as copy:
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
