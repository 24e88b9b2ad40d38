import secrets

from django.db import models
from django.db.models import Exists, OuterRef, Q

from battles.models import Contestant, Round
from battles.tokens import TOKEN_LENGTH, new_token, unique_token
from humaneval_ratings.manifest import Manifest, decode_manifest
from humaneval_ratings.records import BATTLES_FILE, LABELS_FILE, MAX_NAME_LENGTH, VOTES_FILE
from infra.value_checks import WEIGHT_FROM_0_TO_1, check_values
from voting.models import Side, Winner

GZIP = ".gz"
# Votes, battles and texts. The other files are the record, which pages show too and which is kept for good.
DATA_FILES = Q(name__endswith=".jsonl")
SERVED = Q(withdrawn_at=None, expired_at=None)


def new_salt() -> str:
    return secrets.token_hex(32)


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


class Source(models.Model):
    """Where imported history came from."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    credit = models.TextField(blank=True, help_text="Who collected these votes, and under which licence.")
    # Tokens are keyed hashes of the source's ids: the same at every import, and no way back for a reader.
    salt = models.CharField(max_length=64, default=new_salt, editable=False)
    in_open_arena = models.BooleanField(default=False, editable=False)
    reweigh = models.BooleanField(
        default=False, help_text="The vote-quality pipeline replaces its votes' weights. A given 0 stays out."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class ImportedBattle(models.Model):
    """History as it was given. It is rated, and never put to a vote."""

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True)
    source = models.ForeignKey(Source, models.PROTECT, related_name="battles")
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="imported_battles")
    model_a = models.ForeignKey(Contestant, models.PROTECT, related_name="+", db_index=False)
    model_b = models.ForeignKey(Contestant, models.PROTECT, related_name="+", db_index=False)
    record = models.TextField(help_text="Its line in battles.jsonl.")

    def __str__(self) -> str:
        return self.token


class ImportedLabels(models.Model):
    """The category and tags of a prompt in imported history. Its text is not kept."""

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True)
    source = models.ForeignKey(Source, models.PROTECT, related_name="labels")
    record = models.TextField(help_text="Its line in labels.jsonl.")

    def __str__(self) -> str:
        return self.token


@check_values(WEIGHT_FROM_0_TO_1)
class ImportedVote(models.Model):
    token = models.CharField(max_length=TOKEN_LENGTH)
    battle = models.ForeignKey(
        ImportedBattle, models.PROTECT, to_field="token", related_name="votes", db_index=False
    )
    voter = models.CharField(max_length=TOKEN_LENGTH, blank=True)
    winner = models.CharField(max_length=8, choices=Winner)
    weight = models.FloatField()
    left = models.CharField(max_length=7, choices=Side, blank=True)
    date = models.DateField(null=True)
    reasons = models.JSONField(null=True)

    class Meta:
        constraints = [unique_token("imported_vote")]
        indexes = [models.Index(fields=["battle"], name="imported_votes_by_battle")]

    def __str__(self) -> str:
        return self.token
