from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from dumps import models
from ratings.api import queries
from ratings.api.endpoint import Call, Endpoint, Page
from ratings.api.snapshots import dump_named, dumps_within_dates


class Withdrawal(Struct):
    date: date
    reason: str


class File(Struct):
    """`sha256`, `bytes` and `rows` are those of the plain file. The addresses are null once it is gone."""

    name: str
    sha256: str
    bytes: int
    rows: int | None
    state: Literal["kept", "expired", "withdrawn"]
    withdrawal: Withdrawal | None
    url: str | None
    gzip_url: str | None
    gzip_bytes: int | None


class Dump(Struct):
    """The published files of one night. `command` turns them into its leaderboard.json."""

    name: str
    cutoff: datetime
    licence: str
    notice: str | None
    command: str
    url: str
    page_url: str
    files: list[File]


class DumpList(Endpoint):
    """Every dump, newest first."""

    returns, query = Page[Dump], queries.Dumps

    def answer(self, call: Call) -> Page[Dump]:
        dumps = dumps_within_dates(call).prefetch_related("files")
        if "kept" in call.query:
            dumps = dumps.filter(models.has_data() if call.query["kept"] else ~models.has_data())
        return call.page(dumps, lambda dump: _dump(call, dump))


class DumpDetail(Endpoint):
    """One dump."""

    returns = Dump

    def answer(self, call: Call, name: str) -> Dump:
        return _dump(call, dump_named(models.Dump.objects.prefetch_related("files"), name))


def _dump(call: Call, dump: models.Dump) -> Dump:
    manifest, folder = dump.manifest, call.url("dump", dump.name)
    return Dump(
        name=dump.name,
        cutoff=dump.cutoff.replace(microsecond=0),
        licence=manifest.licence,
        notice=manifest.notice,
        command=manifest.command,
        url=call.url("api_dump", dump.name),
        page_url=folder,
        files=[_file(file, folder) for file in dump.files.all()],
    )


def _file(file: models.DumpFile, folder: str) -> File:
    packed = file.gzip_size if file.is_served else None
    return File(
        name=file.name,
        sha256=file.sha256,
        bytes=file.size,
        rows=file.rows,
        state="withdrawn" if file.withdrawn_at else "expired" if file.expired_at else "kept",
        withdrawal=Withdrawal(file.withdrawn_at.date(), file.withdrawal_reason)
        if file.withdrawn_at
        else None,
        url=folder + file.name if file.is_served else None,
        gzip_url=folder + file.name + models.GZIP if packed else None,
        gzip_bytes=packed,
    )
