"""What is privately known and decided about voters. Keyed by token, so that imported voters are covered."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from battles.models import Round
from battles.tokens import TOKEN_LENGTH
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.value_checks import WEIGHT_FROM_0_TO_1, check_values
from voting.models.votes import Voter


@check_values(WEIGHT_FROM_0_TO_1)
class Assessment(models.Model):
    """What the pipeline last made of one voter, before any ruling."""

    token = models.CharField(max_length=TOKEN_LENGTH, primary_key=True)
    voter = models.OneToOneField(Voter, models.CASCADE, null=True, related_name="assessment")
    source = models.CharField("imported from", max_length=MAX_NAME_LENGTH, blank=True)
    score = models.FloatField(db_index=True)
    weight = models.FloatField("mean weight")
    votes = models.PositiveIntegerField("eligible votes")
    concern = models.TextField(blank=True)
    evidence = models.JSONField(help_text="Pairs of a label and a finding.")
    private_round = models.ForeignKey(
        Round, models.CASCADE, null=True, related_name="+", help_text="If that is all that it rests on."
    )
    assessed_at = models.DateTimeField()

    class Meta:
        verbose_name = "voter assessment"

    def __str__(self) -> str:
        return str(self.voter) if self.voter else f"{self.source}: {self.token[:8]}"


@check_values()
class Ruling(models.Model):
    """A staff decision that overrides the pipeline. It is lifted, never edited or deleted."""

    class Kind(models.TextChoices):
        EXCLUDED = "excluded"
        TRUSTED = "trusted"

    token = models.CharField("voter's token", max_length=TOKEN_LENGTH, db_index=True)
    kind = models.CharField(max_length=8, choices=Kind)
    reason = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)
    lifted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    lifted_because = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["token"], condition=models.Q(lifted_at=None), name="one_ruling_in_force"
            )
        ]

    def __str__(self) -> str:
        return f"Ruling {self.pk}"
