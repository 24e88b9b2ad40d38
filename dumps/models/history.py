"""Votes and battles that were collected elsewhere."""

import secrets
from typing import ClassVar, Self, TypeVar

from django.db import models
from django.db.models.functions import Coalesce

from battles.models import Contestant, Round
from battles.tokens import TOKEN_LENGTH
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.value_checks import WEIGHT_FROM_0_TO_1, check_values
from voting.models import Side, Winner

Row = TypeVar("Row", bound=models.Model)


def new_salt() -> str:
    return secrets.token_hex(32)


@check_values()
class ImportRun(models.Model):
    """One import. It stays for good once it is shown, so that no other gets the id that its rows bear."""

    class State(models.TextChoices):
        STAGING = "staging"
        SHOWN = "shown"  # the rows that it dropped have yet to be deleted
        CLEARED = "cleared"

    state = models.CharField(max_length=7, choices=State, default=State.STAGING)
    rounds_added = models.JSONField(default=list, help_text="Their ids, should it have to be taken back.")

    def __str__(self) -> str:
        return f"Import {self.pk}"


class FinishedWork(models.Manager[Row]):
    """The rows as the finished imports left them. Every query asks anew, so a consistent cut holds."""

    def get_queryset(self) -> models.QuerySet[Row]:
        staging = ImportRun.objects.filter(state=ImportRun.State.STAGING)
        shown = ImportRun.objects.filter(state=ImportRun.State.SHOWN)
        return super().get_queryset().exclude(added_by__in=staging).exclude(dropped_by__in=shown)


class Staged(models.Model):
    """A row that an import adds or drops. That takes effect only when the import is shown."""

    # Not foreign keys, which would need an index of their own on every large table.
    added_by = models.BigIntegerField(null=True, editable=False)
    dropped_by = models.BigIntegerField(null=True, editable=False)

    objects: ClassVar[FinishedWork[Self]] = FinishedWork()

    class Meta:
        abstract = True


def one_per_token(table: str) -> models.UniqueConstraint:
    """Apart from a row that an import is replacing."""
    return models.UniqueConstraint("token", Coalesce("dropped_by", 0), name=f"one_{table}_per_token")


class Source(Staged):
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


class ImportedBattle(Staged):
    """History as it was given. It is rated, and never put to a vote."""

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True)
    source = models.ForeignKey(Source, models.PROTECT, related_name="battles")
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="imported_battles")
    # While a battle is staged, a model that is new to the arena has only an id.
    model_a = models.ForeignKey(
        Contestant, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    model_b = models.ForeignKey(
        Contestant, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    record = models.TextField(help_text="Its line in battles.jsonl.")

    def __str__(self) -> str:
        return self.token


class ImportedLabels(Staged):
    """The category and tags of a prompt in imported history. Its text is not kept."""

    token = models.CharField(max_length=TOKEN_LENGTH)
    source = models.ForeignKey(Source, models.PROTECT, related_name="labels")
    record = models.TextField(help_text="Its line in labels.jsonl.")

    class Meta:
        constraints = [one_per_token("imported_label")]

    def __str__(self) -> str:
        return self.token


@check_values(WEIGHT_FROM_0_TO_1)
class ImportedVote(Staged):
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
        constraints = [one_per_token("imported_vote")]
        indexes = [models.Index(fields=["battle"], name="imported_votes_by_battle")]

    def __str__(self) -> str:
        return self.token
