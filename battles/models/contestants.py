from django.db import models

from battles.models.frozen import Freezable
from humaneval_ratings.records import MAX_NAME_LENGTH


class Contestant(Freezable):
    """An AI model at one version and one set of settings."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    maker = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    licence = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    entered_at = models.DateTimeField(null=True, editable=False, help_text="When it had its first battle.")
    retired_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name = "model"

    def __str__(self) -> str:
        return self.name

    def frozen_fields(self) -> tuple[str, ...]:
        return ("name",) if self.entered_at else ()
