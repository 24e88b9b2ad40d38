"""Votes and battles that were collected elsewhere."""

import secrets

from django.db import models

from battles.models import Contestant, Round
from battles.tokens import TOKEN_LENGTH, unique_token
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.value_checks import WEIGHT_FROM_0_TO_1, check_values
from voting.models import Side, Winner


def new_salt() -> str:
    return secrets.token_hex(32)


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
