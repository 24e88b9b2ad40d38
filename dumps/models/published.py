"""The dumps, and where their files are stored."""

from django.db import models
from django.db.models import Exists, OuterRef, Q

from battles.tokens import TOKEN_LENGTH, new_token
from humaneval_ratings.manifest import Manifest, decode_manifest
from humaneval_ratings.records import BATTLES_FILE, LABELS_FILE, VOTES_FILE

GZIP = ".gz"
# Votes, battles and texts. The other files are the record, which pages show too and which is kept for good.
DATA_FILES = Q(name__endswith=".jsonl")
SERVED = Q(withdrawn_at=None, expired_at=None)


def storage_path(folder: str, name: str) -> str:
    return f"dumps/{folder}/{name}"


class Dump(models.Model):
    """The published files of one night. The row exists only once they are all stored."""

    name = models.CharField(max_length=32, unique=True)
    cutoff = models.DateTimeField()
    folder = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    manifest_bytes = models.BinaryField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def manifest(self) -> Manifest:
        return decode_manifest(bytes(self.manifest_bytes))


class DumpFile(models.Model):
    dump = models.ForeignKey(Dump, models.CASCADE, related_name="files")
    name = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64)
    size = models.BigIntegerField()
    rows = models.BigIntegerField(null=True)
    gzip_size = models.BigIntegerField(null=True, help_text="Of the compressed copy, if it has one.")
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.TextField(blank=True)
    expired_at = models.DateTimeField(null=True, help_text="When its time under the retention rule ended.")
    erased = models.BooleanField(default=False, help_text="Whether the store has let go of it yet.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["dump", "name"], name="one_file_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def storage_path(self) -> str:
        return storage_path(self.dump.folder, self.name)

    @property
    def stored_names(self) -> list[str]:
        return [self.name] if self.gzip_size is None else [self.name, self.name + GZIP]

    @property
    def is_served(self) -> bool:
        return self.withdrawn_at is None and self.expired_at is None


def has_data() -> Exists:
    """A filter for dumps of which some votes, battles or texts can still be downloaded."""
    return Exists(DumpFile.objects.filter(DATA_FILES, SERVED, dump=OuterRef("pk")))


def lacks_votes(dump: str) -> Exists:
    """A filter for rows whose `dump` field leads to one from which slices can no longer be recomputed."""
    needed = DumpFile.objects.filter(name__in=[BATTLES_FILE, VOTES_FILE, LABELS_FILE], dump=OuterRef(dump))
    return Exists(needed.exclude(SERVED))


class Upload(models.Model):
    """Files on their way into a dump. Only files named here are ever cleared up as leftovers."""

    folder = models.CharField(max_length=TOKEN_LENGTH, unique=True)
    file_names = models.JSONField()
    abandoned = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.folder
