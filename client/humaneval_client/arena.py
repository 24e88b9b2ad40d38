import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx

from . import transfers
from .connection import Connection
from .errors import AuthenticationError, InputError, NotFoundError
from .packing import PathLike, Source, listed, pack
from .replies import Generation, Reply, Report
from .rounds import Round


class Arena:
    """An arena, as the user of a token sees it. `patience` is how many seconds a failing request is retried.

    An upload's `source` is a path, several paths, rows as dicts, or a data frame. Its other options are those
    of the command that imports the same thing, with _ for -. `dry_run=True` only reports.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 120) -> None:
        url = (url or os.environ.get("ARENA_URL", "")).strip()
        token = (token or os.environ.get("ARENA_TOKEN", "")).strip()
        if not url.lower().startswith(("http://", "https://")):
            raise InputError("Give the arena's address, as in https://arena.example.org, or set ARENA_URL.")
        if not (token and token.isascii() and token.isprintable()):
            raise AuthenticationError(
                "Give a token, or set ARENA_TOKEN. The admin makes one under API tokens."
            )
        try:
            self._connection = Connection(url, token, patience)
        except httpx.InvalidURL as error:
            raise InputError(f"{url} is not an address: {error}") from None

    def __repr__(self) -> str:
        return f"<Arena {self._connection.url}>"

    def __enter__(self) -> "Arena":
        return self

    def __exit__(self, *raised: object) -> None:
        self._connection.http.close()

    def whoami(self) -> Reply:
        return Reply(self._connection.call("GET", ""))

    def upload_prompts(
        self,
        source: Source,
        set: str,
        *,
        approve: bool = False,
        attachments: Iterable[PathLike] | None = None,
        **options: Any,
    ) -> Report:
        """Pictures and sounds that the table names come along. For Parquet, list them in `attachments`."""
        return self._import("prompts", source, attachments, set=set, approve=approve, **options)

    def upload_outputs(
        self, source: Source, set: str, *, model: str | None = None, unreleased: bool = False, **options: Any
    ) -> Report:
        """Texts from tables, or media from folders laid out as <prompt id>/<model>.<ext>."""
        attachments = None if options.get("wide") else ()
        return self._import(
            "outputs", source, attachments, set=set, model=model, unreleased=unreleased, **options
        )

    def upload_translations(
        self, source: Source, set: str, language: str | None = None, **options: Any
    ) -> Report:
        return self._import("translations", source, (), set=set, language=language, **options)

    def upload_gold(self, source: Source, dimension: str | None = None, **options: Any) -> Report:
        return self._import("gold", source, (), dimension=dimension, **options)

    def prompts(self, set: str | None = None, status: str | None = None) -> Iterator[Reply]:
        return self._connection.listing("prompts/", set=set, status=status)

    def decide_prompts(self, set: str, status: str, ids: Iterable[object] | None = None) -> int:
        """Make the set, or these `ids` in it, approved, rejected or retired. Returns how many moved."""
        body = {"set": set, "status": status, "ids": None if ids is None else list(map(str, listed(ids)))}
        return int(self._connection.call("POST", "prompts/decide/", body).changed)

    def outputs(
        self, set: str | None = None, model: str | None = None, status: str | None = None
    ) -> Iterator[Reply]:
        return self._connection.listing("outputs/", set=set, model=model, status=status)

    def review_outputs(self, ids: Iterable[str], *, show: bool) -> int:
        return int(
            self._connection.call("POST", "outputs/review/", {"ids": listed(ids), "show": show}).changed
        )

    def models(self) -> list[Reply]:
        return list(self._connection.listing("models/"))

    def save_model(self, name: str, **fields: Any) -> Reply:
        """Add or change its maker, licence, aliases, retired, unreleased, endpoint or api_name."""
        return Reply(self._connection.call("POST", "models/", {"name": name, **fields}))

    def generate(
        self,
        models: str | Iterable[str],
        set: str | None = None,
        *,
        timeout: float | None = None,
        **options: Any,
    ) -> Generation:
        """Have models asked for their missing outputs, and wait. Check the `state` of what comes back."""
        order = {"models": listed(models), "set": set, **options}
        job = self._connection.call("POST", "generations/", order)
        return Generation(
            self._connection.watch(
                f"generations/{job.id}/",
                lambda job: job.state not in ("waiting", "running"),
                lambda job: f"Generating: {job.stored:,} of {job.stored + (job.missing or 0):,}",
                timeout,
            )
        )

    def create_round(self, definition: Mapping[str, Any] | PathLike) -> Round:
        """A draft, from a round's file or from its keys. The same again gives the same round."""
        if isinstance(definition, Mapping):
            return Round(
                self._connection, self._connection.call("POST", "rounds/", dict(definition)), replays=True
            )
        try:
            text = Path(definition).read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"{definition}: {getattr(error, 'strerror', 'the text is not UTF-8')}") from None
        return Round(
            self._connection, self._connection.call("POST", "round-files/", {"toml": text}), replays=True
        )

    def round(self, name: str) -> Round:
        for row in self._connection.listing("rounds/", name=name) if name else ():
            return Round(self._connection, row)
        raise NotFoundError(f"You have no round named {name!r}.")

    def rounds(self) -> list[Round]:
        return [Round(self._connection, row) for row in self._connection.listing("rounds/")]

    def _import(
        self,
        kind: str,
        source: Source,
        attachments: Iterable[PathLike] | None,
        timeout: float | None = None,
        **options: Any,
    ) -> Report:
        with TemporaryFile() as archive:
            files = pack(source, archive, attachments)
            upload = transfers.upload(self._connection, archive, f"{kind}.zip")
        job = self._connection.call("POST", f"{kind}/import/", {"upload": upload, "files": files, **options})
        return Report(self._connection.finish(job, f"Importing {kind}", timeout).report)
