import re
from typing import Any

from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models

from battles.models.prompts import Prompt
from battles.models.rounds import Dimension
from battles.models.staged import Replaceable, Stageable, index_of_successors
from battles.rendering import render_prompt
from humaneval_ratings.errors import InputError
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.catalogues import TAG

LANGUAGE_TAG = TAG.pattern


class Translation(Stageable, Replaceable):
    """A prompt or a criterion in another language. Only voters see it; models always get the original."""

    KNOWN_BY = ("prompt_id", "language")

    prompt = models.ForeignKey(Prompt, models.CASCADE, null=True, blank=True, related_name="translations")
    dimension = models.ForeignKey(
        Dimension, models.CASCADE, null=True, blank=True, related_name="translations"
    )
    language = models.CharField(
        max_length=24,
        validators=[RegexValidator(rf"\A{LANGUAGE_TAG}\Z", "Give a tag in lower case, such as de or pt-br.")],
    )
    turns = models.JSONField()
    html = models.JSONField(editable=False)
    machine_made = models.BooleanField(default=False, help_text="Voters are told.")
    made_by = models.CharField(max_length=MAX_NAME_LENGTH, blank=True, editable=False)
    corrected_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )

    class Meta:
        indexes = [index_of_successors("succeeding_translations")]
        constraints = [
            models.UniqueConstraint(
                fields=["prompt", "language"],
                condition=models.Q(replacing=None),
                name="one_translation_per_prompt",
                violation_error_message="This prompt already has a translation in that language.",
            ),
            models.UniqueConstraint(fields=["dimension", "language"], name="one_translation_per_criterion"),
            models.CheckConstraint(
                condition=models.Q(prompt=None) ^ models.Q(dimension=None),
                name="translates_one_thing",
                violation_error_message="Choose either a prompt or a dimension.",
            ),
        ]

    def __str__(self) -> str:
        return f"Translation {self.pk} ({self.language})"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.derive()
        super().save(*args, **kwargs)

    def validate_constraints(self, exclude: Any = None) -> None:
        """Django would skip a constraint whose condition names a field that is not in the form."""
        super().validate_constraints(set(exclude or ()) - {"replacing"})

    def derive(self) -> None:
        self.html = [render_prompt(turn) for turn in self.turns]


def language_tag(given: str) -> str:
    tag = given.strip().lower().replace("_", "-")
    if not re.fullmatch(LANGUAGE_TAG, tag):
        raise InputError(f"{given!r} is not a language tag such as de or pt-br.")
    return tag
