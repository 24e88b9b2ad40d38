from typing import Any

from django.db import models

from battles.models.contestants import Contestant
from battles.models.frozen import Freezable
from battles.models.prompts import Prompt
from battles.rendering import render_output
from battles.texts import fingerprint
from battles.tokens import TOKEN_LENGTH, new_token
from humaneval_ratings.style import count_style


class Output(Freezable):
    """One model's answer to one prompt, stored once and reused against many opponents."""

    class Status(models.TextChoices):
        READY = "ready"
        REPLACED = "replaced"

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    prompt = models.ForeignKey(Prompt, models.PROTECT, related_name="outputs")
    contestant = models.ForeignKey(Contestant, models.PROTECT, related_name="outputs", verbose_name="model")
    status = models.CharField(max_length=12, choices=Status, default=Status.READY)
    fingerprint = models.CharField(max_length=32, editable=False)
    length = models.PositiveIntegerField(null=True, editable=False)
    markdown = models.PositiveIntegerField(null=True, editable=False)
    lists = models.PositiveIntegerField(null=True, editable=False)
    headers = models.PositiveIntegerField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    turns = models.JSONField()
    html = models.JSONField(editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["prompt", "contestant"],
                condition=~models.Q(status="replaced"),
                name="one_output_per_prompt_and_model",
            )
        ]

    def __str__(self) -> str:
        return f"Output {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is None:
            self.derive()
        super().save(*args, **kwargs)

    def derive(self) -> None:
        """Fill in what follows from the text, once, so that no request has to."""
        self.html = [render_output(turn) for turn in self.turns]
        self.fingerprint = fingerprint(self.turns)
        style = count_style(self.turns)
        self.length, self.markdown = style.length, style.markdown
        self.lists, self.headers = style.lists, style.headers

    def frozen_fields(self) -> tuple[str, ...]:
        return ("prompt", "contestant", "turns")
