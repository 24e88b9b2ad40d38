"""Snapshots, and the files that they are made of."""

from datetime import datetime
from functools import lru_cache

from django.db.models import QuerySet
from msgspec import Struct
from rest_framework.exceptions import NotFound

from dumps.models import Dump
from humaneval_ratings.audit import Audit
from humaneval_ratings.leaderboard import Leaderboard, Parameters
from humaneval_ratings.manifest import Source
from humaneval_ratings.records import LEADERBOARD_FILE, VOTES_FILE
from ratings import snapshots
from ratings.api import queries
from ratings.api.endpoint import Call, Encoded, Endpoint, Page
from ratings.snapshots import Published

LATEST = "latest"
NOTHING_PUBLISHED = "Nothing has been published yet."


class Snapshot(Struct):
    """All the boards computed from one dump, whose name it shares. Readers must be told its `notice`."""

    name: str
    cutoff: datetime
    votes: int
    licence: str
    notice: str | None
    sources: list[Source]
    method: int
    parameters: Parameters
    leaderboard_sha256: str
    url: str
    leaderboard_url: str
    audit_url: str
    boards_url: str
    dump_url: str


def published(name: str = LATEST) -> Published:
    found = snapshots.current() if name == LATEST else snapshots.named(name)
    if found is None:
        raise NotFound(NOTHING_PUBLISHED if name == LATEST else "There is no snapshot of that name.")
    return found


def dump_named(dumps: QuerySet[Dump], name: str) -> Dump:
    found = dumps.first() if name == LATEST else dumps.filter(name=name).first()
    if found is None:
        raise NotFound(NOTHING_PUBLISHED if name == LATEST else "Nothing was published under that name.")
    return found


def dumps_within_dates(call: Call) -> QuerySet[Dump]:
    lookups = {"since": "cutoff__date__gte", "until": "cutoff__date__lte"}
    return Dump.objects.filter(**{lookups[name]: call.query[name] for name in lookups.keys() & call.query})


class CurrentLeaderboard(Endpoint):
    """The newest leaderboard.json, byte for byte. Its ETag is the file's SHA-256."""

    returns = Leaderboard

    def answer(self, call: Call) -> Encoded:
        return _leaderboard_file(published())


class SnapshotList(Endpoint):
    """Every snapshot, newest first."""

    returns, query = Page[Snapshot], queries.Snapshots

    def answer(self, call: Call) -> Page[Snapshot]:
        return call.page(dumps_within_dates(call), lambda dump: _snapshot(call, dump))


class SnapshotDetail(Endpoint):
    """One snapshot."""

    returns = Snapshot

    def answer(self, call: Call, name: str) -> Snapshot:
        return _snapshot(call, dump_named(Dump.objects.all(), name))


class SnapshotLeaderboard(Endpoint):
    """A snapshot's leaderboard.json, byte for byte."""

    returns = Leaderboard

    def answer(self, call: Call, name: str) -> Encoded:
        return _leaderboard_file(published(name))


class SnapshotAudit(Endpoint):
    """A snapshot's audit.json, byte for byte: how far to trust each board."""

    returns = Audit

    def answer(self, call: Call, name: str) -> Encoded:
        return Encoded.of(published(name).audit_bytes)


@lru_cache(maxsize=2)
def _leaderboard_file(snapshot: Published) -> Encoded:
    return Encoded.of(snapshot.leaderboard_bytes)


def _snapshot(call: Call, dump: Dump) -> Snapshot:
    manifest = dump.manifest
    return Snapshot(
        name=dump.name,
        cutoff=dump.cutoff.replace(microsecond=0),
        votes=manifest.files[VOTES_FILE].rows or 0,
        licence=manifest.licence,
        notice=manifest.notice,
        sources=manifest.sources,
        method=manifest.method,
        parameters=manifest.parameters,
        leaderboard_sha256=manifest.files[LEADERBOARD_FILE].sha256,
        url=call.url("api_snapshot", dump.name),
        leaderboard_url=call.url("api_snapshot_leaderboard", dump.name),
        audit_url=call.url("api_snapshot_audit", dump.name),
        boards_url=f"{call.url('api_boards')}?snapshot={dump.name}",
        dump_url=call.url("api_dump", dump.name),
    )
