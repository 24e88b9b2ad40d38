"""Uploads, the imports that read them, and jobs."""

from functools import partial
from typing import Annotated, Literal, cast

import msgspec
from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from msgspec import Meta, Struct

from battles.tasks import wake
from battles.visibility import organised_by
from humaneval_ratings.errors import InputError
from infra.file_store import file_bytes
from infra.ranges import range_response
from remote import imports
from remote.api.routes import Route, StaffCall, found, needs
from remote.errands import ORDERS, Archive
from remote.models import Errand, Upload
from remote.names import Name
from remote.tasks import run_errands
from remote.uploads import LARGEST_PART, LARGEST_UPLOAD, SMALLEST_PART, add_part, begin_upload

LONGEST_FILE_NAME = 200  # in bytes, and below what any file system takes
JobState = Literal["waiting", "running", "done", "failed"]


class NewUpload(Struct, forbid_unknown_fields=True):
    """A table, or a ZIP file of tables or media. The name's ending says which."""

    name: Name
    size: Annotated[int, Meta(ge=1, le=LARGEST_UPLOAD)]
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$", max_length=64)]


class UploadState(Struct):
    """Send parts from `received` on, until that is `size`."""

    id: str
    size: int
    received: int
    smallest_part: int = SMALLEST_PART
    largest_part: int = LARGEST_PART


class PartQuery(Struct):
    start: Annotated[int, Meta(ge=0, le=LARGEST_UPLOAD, description="Where in the file the part begins.")]


class Job(Struct):
    """Ask again until `state` is done or failed. A failed import has stored nothing."""

    id: str
    kind: str
    state: JobState
    done: int
    total: int | None
    error: str | None
    report: imports.Imported | None
    archive: Archive | None


def describe_job(errand: Errand) -> Job:
    is_dump = errand.kind == Errand.Kind.DUMP
    return Job(
        id=errand.token,
        kind=errand.kind,
        state=cast(JobState, errand.state),
        done=errand.done,
        total=errand.total,
        error=errand.error or None,
        report=None if is_dump else msgspec.convert(errand.outcome, imports.Imported | None),
        archive=msgspec.convert(errand.outcome, Archive | None) if is_dump else None,
    )


def errands_of(call: StaffCall) -> QuerySet[Errand]:
    still_theirs = Q(kind__in=ORDERS) | Q(round__in=organised_by(call.user))
    return Errand.objects.filter(still_theirs, user=call.user)


def _upload(call: StaffCall, token: str) -> Upload:
    return found(Upload.objects.filter(user=call.user, token=token), "upload")


def _state(upload: Upload) -> UploadState:
    return UploadState(upload.token, upload.size, upload.received)


class Uploads(Route):
    def on_post(self, call: StaffCall, body: NewUpload) -> UploadState:
        """Begin an upload, or go on with one of the same file. It needs the permissions of some import."""
        if not any(call.user.has_perms(order.permissions) for order in ORDERS.values()):
            call.require(*imports.OutputsImport.permissions)
        if "/" in body.name or body.name.startswith(".") or len(body.name.encode()) > LONGEST_FILE_NAME:
            raise InputError(
                f"name: Give a file's name of up to {LONGEST_FILE_NAME} bytes, without its folder."
            )
        return _state(begin_upload(call.user, body.name, body.size, body.sha256))


class UploadDetail(Route):
    def on_get(self, call: StaffCall, id: str) -> UploadState:
        """How much has arrived."""
        return _state(_upload(call, id))

    def on_put(self, call: StaffCall, id: str, query: PartQuery, body: bytes) -> UploadState:
        """Add a part. One that does not begin at `received` is ignored."""
        upload = _upload(call, id)
        add_part(upload, query.start, body)
        return _state(upload)


def _order(call: StaffCall, kind: Errand.Kind, order: imports.Import) -> Job:
    call.require(*order.needs())

    def make() -> Errand:
        upload = _upload(call, order.upload)
        if upload.received < upload.size:
            raise InputError(f"Only {upload.received:,} of the upload's {upload.size:,} bytes have arrived.")
        wake(run_errands)
        return Errand.objects.create(
            user=call.user, kind=kind, upload=upload, order=msgspec.to_builtins(order)
        )

    return describe_job(call.once(errands_of(call), make))


class ImportPrompts(Route):
    @needs(*imports.PromptsImport.permissions)
    def on_post(self, call: StaffCall, body: imports.PromptsImport) -> Job:
        """Import prompts from an upload, whole or not at all."""
        return _order(call, Errand.Kind.PROMPTS, body)


class ImportOutputs(Route):
    @needs(*imports.OutputsImport.permissions)
    def on_post(self, call: StaffCall, body: imports.OutputsImport) -> Job:
        """Import outputs from an upload, whole or not at all."""
        return _order(call, Errand.Kind.OUTPUTS, body)


class ImportTranslations(Route):
    @needs(*imports.TranslationsImport.permissions)
    def on_post(self, call: StaffCall, body: imports.TranslationsImport) -> Job:
        """Import translations of a set's prompts from an upload."""
        return _order(call, Errand.Kind.TRANSLATIONS, body)


class ImportGold(Route):
    @needs(*imports.GoldImport.permissions)
    def on_post(self, call: StaffCall, body: imports.GoldImport) -> Job:
        """Import gold tasks from an upload."""
        return _order(call, Errand.Kind.GOLD, body)


class JobDetail(Route):
    def on_get(self, call: StaffCall, id: str) -> Job:
        """One of your jobs. An import's is kept for a day, and a dump's for an hour."""
        return describe_job(found(errands_of(call).filter(token=id), "job"))


class JobArchive(Route):
    @needs("battles.view_round")
    def on_get(self, call: StaffCall, id: str) -> HttpResponseBase:
        """The ZIP file that a dump's job made. It answers Range."""
        finished = errands_of(call).filter(token=id, kind=Errand.Kind.DUMP, state=Errand.State.DONE)
        errand = found(finished, "archive")
        archive = msgspec.convert(errand.outcome, Archive)
        read = partial(file_bytes, errand.storage_path)
        return range_response(call.request, read, archive.size, "application/zip", f'"{archive.sha256}"')
