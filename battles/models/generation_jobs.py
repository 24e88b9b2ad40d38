from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from battles.models.contestants import Contestant
from battles.models.generation_settings import GenerationSettings
from battles.models.prompts import Prompt, PromptSet
from infra.value_checks import check_values


@check_values()
class GenerationJob(models.Model):
    """An admin's order to fill in missing outputs. What is left to do follows from the outputs."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        INCOMPLETE = "incomplete"
        STOPPED = "stopped"

    UNFINISHED = (State.WAITING, State.RUNNING)

    contestants = models.ManyToManyField(Contestant, related_name="+", verbose_name="models")
    prompt_set = models.ForeignKey(
        PromptSet,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Blank for every set. Only approved prompts are asked.",
    )
    settings = models.ForeignKey(GenerationSettings, models.CASCADE, related_name="+")
    token_budget = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(2 * 10**9)],
        help_text="No new prompt is started once this many tokens, in and out, are used.",
    )
    minutes = models.PositiveIntegerField(
        "deadline in minutes",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="Counted from when the job starts.",
    )
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, editable=False)
    stored = models.PositiveIntegerField(default=0, editable=False)
    missing = models.PositiveIntegerField(null=True, editable=False)
    tokens = models.PositiveBigIntegerField("tokens used", default=0, editable=False)
    report = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"Job {self.pk}"


class GenerationFailure(models.Model):
    """Why an output is still missing. The next run tries again, and success removes the row."""

    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="+")
    contestant = models.ForeignKey(Contestant, models.CASCADE, related_name="+", verbose_name="model")
    settings = models.ForeignKey(GenerationSettings, models.CASCADE, related_name="+")
    cause = models.TextField()
    failed_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "failed call"
        constraints = [
            models.UniqueConstraint(
                fields=["contestant", "settings", "prompt"], name="one_failure_per_missing_output"
            )
        ]

    def __str__(self) -> str:
        return f"Failed call {self.pk}"
