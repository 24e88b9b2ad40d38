"""Each model's ratings across snapshots. They are copied at publication, so no reader decodes them all."""

from collections import Counter, defaultdict
from datetime import date
from typing import NamedTuple

from msgspec import Struct, msgpack

from humaneval_ratings.audit import decode_audit
from humaneval_ratings.leaderboard import BoardKey, Estimate, RatedModel, decode_leaderboard
from ratings.models import ModelRecord, Snapshot
from ratings.snapshots import Published, key_of


class Point(NamedTuple):
    """One model's line on one board of one snapshot, exactly as leaderboard.json has it."""

    snapshot: str
    date: date
    board: BoardKey
    rated: RatedModel


_StoredEstimate = tuple[float, float, float, int | None, int | None]


class _Line(Struct, array_like=True, gc=False):
    """Stored by position, as there is one for every model, board and night. Add fields only at the end."""

    board: tuple[str | None, str | None, str | None, str]
    votes: int
    provisional: bool
    connected: bool
    separated: bool
    raw: _StoredEstimate
    style_controlled: _StoredEstimate | None


_decoder = msgpack.Decoder(list[_Line])


def record_timelines(snapshot: Snapshot) -> None:
    lines: dict[str, list[_Line]] = defaultdict(list)
    votes, battles = Counter[str](), Counter[str]()
    for board in decode_leaderboard(bytes(snapshot.leaderboard_bytes)).boards:
        for rated in board.models:
            lines[rated.model].append(_line(board, rated))
        if board.category is not None:  # a pooled board repeats the battles of the others
            votes.update({rated.model: rated.votes for rated in board.models})
    for audited in decode_audit(bytes(snapshot.audit_bytes)).boards:
        if audited.category is not None:
            battles.update({share.model: share.battles for share in audited.battle_shares})
    ModelRecord.objects.bulk_create(
        ModelRecord(
            snapshot=snapshot, model=name, battles=battles[name], votes=votes[name], lines=msgpack.encode(its)
        )
        for name, its in lines.items()
    )


def model_timeline(
    model: str, board: BoardKey | None = None, *, until: Published | None = None
) -> list[Point]:
    """Oldest first, on one board or on all, in one query. `until` is the last snapshot that counts."""
    wanted = key_of(board) if board else None
    records = ModelRecord.objects.filter(model=model).order_by("snapshot_id")
    if until:
        records = records.filter(snapshot__dump__lte=until.dump_id)
    return [
        Point(name, cutoff.date(), BoardKey(*line.board), _rated(model, line))
        for name, cutoff, lines in records.values_list(
            "snapshot__dump__name", "snapshot__dump__cutoff", "lines"
        )
        for line in _decoder.decode(lines)
        if wanted in (None, line.board)
    ]


def _line(board: BoardKey, rated: RatedModel) -> _Line:
    styled = _stored(rated.style_controlled) if rated.style_controlled else None
    flags = rated.provisional, rated.connected, rated.separated
    return _Line(key_of(board), rated.votes, *flags, _stored(rated.raw), styled)


def _stored(estimate: Estimate) -> _StoredEstimate:
    return estimate.rating, estimate.lower, estimate.upper, estimate.rank, estimate.rank_worst


def _rated(model: str, line: _Line) -> RatedModel:
    styled = Estimate(*line.style_controlled) if line.style_controlled else None
    flags = line.provisional, line.connected, line.separated
    return RatedModel(model, line.votes, *flags, Estimate(*line.raw), styled)
