from django.db.models import QuerySet
from django.utils import timezone

from dumps.models import DATA_FILES, DumpFile
from dumps.store import erase_unserved_files


def withdraw(files: QuerySet[DumpFile], reason: str) -> bool:
    """Stop serving published data, and return whether it is erased. Digests, date and reason stay listed."""
    files.filter(DATA_FILES, withdrawn_at=None).update(withdrawn_at=timezone.now(), withdrawal_reason=reason)
    return erase_unserved_files()
