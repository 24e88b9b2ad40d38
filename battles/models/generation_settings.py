from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from battles.models.frozen import Freezable
from humaneval_ratings.records import MAX_NAME_LENGTH


class GenerationSettings(Freezable):
    """How outputs were asked for. Only outputs with the same settings meet in a battle."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    system_prompt = models.TextField(blank=True)
    temperature = models.FloatField(default=0.7, validators=[MinValueValidator(0), MaxValueValidator(2)])
    max_tokens = models.PositiveIntegerField("token limit", default=2048, validators=[MinValueValidator(1)])

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "generation settings"

    def __str__(self) -> str:
        return self.name

    def frozen_fields(self) -> tuple[str, ...]:
        return ("system_prompt", "temperature", "max_tokens") if self.outputs.exists() else ()
