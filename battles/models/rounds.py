from django.db import models

from battles.models.frozen import Freezable
from battles.models.prompts import PromptSet
from humaneval_ratings.records import MAX_NAME_LENGTH


class Round(models.Model):
    """Battles that are rated apart from the open arena."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    source = models.CharField(
        max_length=MAX_NAME_LENGTH,
        blank=True,
        editable=False,
        help_text="Set when the round is imported history.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Dimension(Freezable):
    """A prompt set and the single criterion that voters choose by."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    criterion = models.TextField(help_text="The question put to voters.")
    prompt_set = models.ForeignKey(PromptSet, models.PROTECT, related_name="dimensions")

    def __str__(self) -> str:
        return self.name

    def frozen_fields(self) -> tuple[str, ...]:
        return ("name", "criterion", "prompt_set") if self.battles.exists() else ()
