"""Receiving a file in parts, and putting it together for a job. The parts are in the file store."""

import hashlib
from datetime import timedelta
from pathlib import Path

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from humaneval_ratings.errors import InputError
from humaneval_ratings.manifest import describe_file
from infra.locks import transaction_lock
from remote.models import Errand, Upload

LARGEST_UPLOAD = 20 * 10**9
MOST_WAITING_BYTES, MOST_WAITING_UPLOADS = 50 * 10**9, 1000  # for one user
SMALLEST_PART, LARGEST_PART = 16_000, 1_000_000
KEPT, KEPT_ONCE_IMPORTED = timedelta(days=1), timedelta(minutes=10)


@transaction.atomic
def begin_upload(user: User, name: str, size: int, sha256: str) -> Upload:
    """The same file again is the same upload, with what has arrived of it."""
    transaction_lock(f"uploads-{user.pk}", shared=False)
    theirs = Upload.objects.filter(user=user)
    if begun := theirs.filter(name=name, size=size, sha256=sha256).first():
        theirs.filter(pk=begun.pk).update(touched_at=timezone.now())
        return begun
    waiting = theirs.aggregate(bytes=Sum("size", default=0))["bytes"]
    if waiting + size > MOST_WAITING_BYTES or theirs.count() >= MOST_WAITING_UPLOADS:
        raise InputError(
            f"You may have {MOST_WAITING_UPLOADS:,} uploads and {MOST_WAITING_BYTES // 10**9} GB waiting. "
            "Each goes soon after its import, or after a day."
        )
    return theirs.create(user=user, name=name, size=size, sha256=sha256)


def add_part(upload: Upload, start: int, data: bytes) -> None:
    """A part that does not follow what has arrived is ignored: the sender goes on from `received`."""
    if start != upload.received or not data:
        return
    left = upload.size - start
    if not min(SMALLEST_PART, left) <= len(data) <= min(LARGEST_PART, left):
        raise InputError(f"A part has {SMALLEST_PART:,} to {LARGEST_PART:,} bytes, or the last {left:,}.")
    part = upload.parts.create(size=len(data))
    default_storage.save(part.storage_path, ContentFile(data))
    with transaction.atomic():
        unchanged = Upload.objects.filter(pk=upload.pk, received=start)
        if unchanged.update(received=F("received") + len(data), touched_at=timezone.now()):
            upload.parts.filter(pk=part.pk).update(start=start)
    upload.refresh_from_db()


def store_whole(user: User, path: Path) -> Upload:
    entry = describe_file(path)
    upload = begin_upload(user, path.name, entry.bytes, entry.sha256)
    with path.open("rb") as file:
        while upload.received < upload.size:
            file.seek(upload.received)
            add_part(upload, upload.received, file.read(LARGEST_PART))
    return upload


def assemble(upload: Upload, path: Path) -> None:
    """A damaged upload is given up, so that sending the file again starts afresh."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for part in upload.parts.exclude(start=None).order_by("start"):
            if not default_storage.exists(part.storage_path):
                break
            with default_storage.open(part.storage_path) as stored:
                data = stored.read()
            digest.update(data)
            file.write(data)
    if digest.hexdigest() != upload.sha256:
        give_up(upload)
        raise InputError(f"{upload.name} did not arrive as it was announced. Upload it again.")


def let_expire_soon(upload: Upload) -> None:
    """Not at once, as another process may be about to import the same file."""
    Upload.objects.filter(pk=upload.pk).update(touched_at=timezone.now() - KEPT + KEPT_ONCE_IMPORTED)


def give_up(upload: Upload) -> None:
    """From now on no request finds it. `erase_old_uploads` does the rest."""
    Upload.objects.filter(pk=upload.pk).update(user=None)


def old_uploads() -> QuerySet[Upload]:
    now = timezone.now()
    old = Q(user=None) | ~Q(touched_at__range=(now - KEPT, now + KEPT))  # the clock may have run ahead
    return Upload.objects.filter(old).exclude(errands__state__in=Errand.UNFINISHED)


def erase_old_uploads() -> None:
    for upload in old_uploads():
        give_up(upload)
        for part in upload.parts.all():
            default_storage.delete(part.storage_path)
        upload.delete()
