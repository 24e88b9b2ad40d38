import re

from django.db import models

from battles.aliases import usual_aliases
from battles.models.frozen import Freezable
from humaneval_ratings.records import MAX_NAME_LENGTH


class Contestant(Freezable):
    """An AI model at one version and one set of settings."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    maker = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    licence = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    aliases = models.TextField(
        blank=True,
        help_text="Other names for it or its maker, one a line. An output that uses one is held for review.",
    )
    entered_at = models.DateTimeField(null=True, editable=False, help_text="When it had its first battle.")
    retired_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name = "model"

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> "Contestant":
        """An unsaved model, with the aliases that its name suggests."""
        return cls(name=name, aliases=usual_aliases(name))

    @property
    def telling_names(self) -> list[str]:
        """Every name that would give it away. Names of one or two letters are too common to tell anything."""
        own = [name for name in (self.name, self.name.rpartition("/")[2]) if len(name) > 2]
        names = (name.strip() for name in [*own, self.maker, *re.split(r"[\n,;]", self.aliases)])
        return list(dict.fromkeys(name for name in names if any(map(str.isalnum, name))))

    def frozen_fields(self) -> tuple[str, ...]:
        return ("name",) if self.entered_at else ()
