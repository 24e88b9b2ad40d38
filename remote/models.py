from typing import Any, ClassVar

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from rest_framework_api_key.models import AbstractAPIKey, BaseAPIKeyManager

from battles.models import Round
from battles.tokens import TOKEN_LENGTH, new_token
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.value_checks import check_values


class TokenManager(BaseAPIKeyManager):
    def assign_key(self, obj: Any) -> str:
        """The library would make the hash the row's id, and so put it in the admin's addresses."""
        secret = super().assign_key(obj)
        obj.id = None
        return secret


class Token(AbstractAPIKey):
    """Lets a program act as its user. Only a hash of it is stored."""

    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    read_only = models.BooleanField(default=False, help_text="It can look and download, and change nothing.")
    last_used_at = models.DateTimeField("last used", null=True, editable=False)

    objects: ClassVar[Any] = TokenManager()

    class Meta:
        ordering = ["-id"]
        verbose_name = "API token"


class Receipt(models.Model):
    """What a request made, so that the same request makes nothing more."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    request = models.CharField(max_length=64, help_text="A digest of its address and its body.")
    made = models.BigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_receipt_per_key")]

    def __str__(self) -> str:
        return self.key


class Upload(models.Model):
    """A file that arrives in parts. It outlives its user only until the next sweep erases those."""

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    received = models.BigIntegerField(default=0)
    touched_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class UploadPart(models.Model):
    """It is noted before it is stored, so that clearing up never has to guess."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    token = models.CharField(max_length=TOKEN_LENGTH, default=new_token)
    start = models.BigIntegerField(null=True, help_text="Null unless it became a part of the file.")
    size = models.IntegerField()

    def __str__(self) -> str:
        return self.token

    @property
    def storage_path(self) -> str:
        return f"uploads/{self.token}"


@check_values()
class Errand(models.Model):
    """Work that would keep a request too long. The API calls it a job."""

    class Kind(models.TextChoices):
        PROMPTS = "prompts"
        OUTPUTS = "outputs"
        TRANSLATIONS = "translations"
        GOLD = "gold"
        DUMP = "dump"
        STUDY = "study", "Making the study"
        PUBLISH = "publish", "Publishing"
        WEIGH = "weigh", "Weighing the votes"

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    WATCHED = (Kind.STUDY, Kind.PUBLISH, Kind.WEIGH)  # in the admin
    UNFINISHED = (State.WAITING, State.RUNNING)

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=12, choices=Kind)
    order = models.JSONField(default=dict, help_text="Of an import: its options.")
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="errands")
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=7, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    stage = models.CharField(max_length=100, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(null=True)
    outcome = models.JSONField(null=True)
    error = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Job {self.token}"

    @property
    def storage_path(self) -> str:
        """Of a dump's archive."""
        return f"uploads/{self.token}.zip"
