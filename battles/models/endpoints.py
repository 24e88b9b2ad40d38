from django.db import models

from humaneval_ratings.records import MAX_NAME_LENGTH


class Endpoint(models.Model):
    """A server that speaks the OpenAI API."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    base_url = models.CharField("base URL", max_length=500)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
