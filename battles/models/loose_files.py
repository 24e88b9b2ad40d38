from django.db import models

from battles.tokens import TOKEN_LENGTH


class LooseFile(models.Model):
    """A stored picture, sound or video that may be left without a row. Only these are ever cleared up."""

    name = models.CharField(max_length=200)
    holder = models.CharField(
        max_length=TOKEN_LENGTH, blank=True, help_text="The job that may yet give it a row, if any."
    )

    def __str__(self) -> str:
        return self.name
