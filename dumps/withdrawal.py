from django.core.files.storage import default_storage
from django.utils import timezone

from dumps.models import DumpFile


def withdraw(file: DumpFile, reason: str) -> None:
    """Stop serving a published file and erase it. Its digest stays listed, with the date and the reason."""
    DumpFile.objects.filter(pk=file.pk, withdrawn_at=None).update(
        withdrawn_at=timezone.now(), withdrawal_reason=reason
    )
    default_storage.delete(file.storage_path)
