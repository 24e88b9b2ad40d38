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


class Blob(models.Model):
    """A file's bytes, compressed and stored once for all the dumps that have it."""

    sha256 = models.CharField(max_length=64, help_text="Of the plain bytes.")
    folder = models.CharField(max_length=TOKEN_LENGTH, help_text="That of the dump that stored it.")
    gzip_size = models.BigIntegerField()
    gzip_sha256 = models.CharField(max_length=64)
    block_size = models.IntegerField()
    block_index = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sha256", "folder"], name="one_blob_per_path")]

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.sha256 + GZIP

    @property
    def storage_path(self) -> str:
        return storage_path(self.folder, self.name)


class DumpFile(models.Model):
    """A served file without a blob is an earlier release's: its dump's folder has it, plain and as .gz."""

    dump = models.ForeignKey(Dump, models.CASCADE, related_name="files")
    blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="files")
    name = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64)
    size = models.BigIntegerField()
    rows = models.BigIntegerField(null=True)
    gzip_size = models.BigIntegerField(null=True, help_text="Of the compressed copy, if it has one.")
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.TextField(blank=True)
    barred = models.BooleanField(default=False, help_text="Whether its withdrawal covers later dumps too.")
    expired_at = models.DateTimeField(null=True, help_text="When its time under the retention rule ended.")
    erased = models.BooleanField(default=False, help_text="Whether the store has let go of it yet.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["dump", "name"], name="one_file_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def storage_path(self) -> str:
        """A blob is compressed. `dumps.blobs.plain_bytes` reads either kind."""
        return self.blob.storage_path if self.blob else storage_path(self.dump.folder, self.name)

    @property
    def gzip_path(self) -> str:
        return self.storage_path if self.blob else self.storage_path + GZIP

    @property
    def stored_names(self) -> list[str]:
        """Those under which it can be downloaded."""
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
