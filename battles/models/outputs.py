from typing import Any, Self

from django.db import models
from django.db.models.functions import Coalesce

from battles.aliases import first_leak
from battles.models.contestants import Contestant
from battles.models.frozen import Freezable
from battles.models.generation_settings import GenerationSettings
from battles.models.pool_changes import PartOfPool, note_changes
from battles.models.prompts import Prompt
from battles.models.staged import Replaceable, index_of_successors
from battles.rendering import render_output
from battles.texts import fingerprint
from battles.tokens import TOKEN_LENGTH, new_token
from humaneval_ratings.style import count_style
from infra.value_checks import check_values


@check_values()
class Output(Freezable, PartOfPool, Replaceable):
    """One model's answer to one prompt, stored once and reused against many opponents."""

    class Status(models.TextChoices):
        READY = "ready"
        HELD = "held", "Held for review"
        REJECTED = "rejected"
        REPLACED = "replaced"
        TAKEN_DOWN = "taken_down", "Taken down"

    POOL_FIELDS = ("status", "prompt", "contestant", "settings", "fingerprint")
    KNOWN_BY = ("prompt_id", "contestant_id")

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    prompt = models.ForeignKey(Prompt, models.PROTECT, related_name="outputs")
    contestant = models.ForeignKey(Contestant, models.PROTECT, related_name="outputs", verbose_name="model")
    status = models.CharField(max_length=12, choices=Status, default=Status.READY)
    leak = models.CharField("name that it uses", max_length=200, blank=True, editable=False)
    reviewed_at = models.DateTimeField(null=True, editable=False)
    kept_away = models.BooleanField(
        null=True, editable=False, help_text="It is replaced, and was held or rejected."
    )
    settings = models.ForeignKey(
        GenerationSettings,
        models.PROTECT,
        null=True,
        related_name="outputs",
        help_text="Unknown when imported.",
    )
    sent = models.JSONField(
        null=True, editable=False, help_text="The settings in the request, as really sent."
    )
    media = models.JSONField(null=True, editable=False, help_text="The stored picture, sound or video.")
    fingerprint = models.CharField(max_length=32, editable=False)
    length = models.PositiveIntegerField(null=True, editable=False)
    markdown = models.PositiveIntegerField(null=True, editable=False)
    lists = models.PositiveIntegerField(null=True, editable=False)
    headers = models.PositiveIntegerField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    turns = models.JSONField()
    html = models.JSONField(editable=False)

    class Meta:
        indexes = [
            # All that pairing reads, so that it never touches the wide rows.
            models.Index(
                fields=["prompt", "contestant", "settings", "fingerprint", "id"],
                condition=models.Q(status="ready"),
                name="ready_outputs",
            ),
            # For the counts on staff pages and for imports, likewise.
            models.Index(fields=["prompt"], condition=models.Q(status="held"), name="held_outputs"),
            models.Index(fields=["prompt"], condition=models.Q(status="taken_down"), name="erased_outputs"),
            models.Index(fields=["contestant", "settings", "status", "prompt"], name="outputs_by_model"),
            index_of_successors("succeeding_outputs"),
        ]
        constraints = [
            models.UniqueConstraint(
                "prompt",
                "contestant",
                Coalesce("settings", 0),
                # A replaced one can be taken down too.
                condition=~models.Q(status__in=["replaced", "taken_down"]) & models.Q(replacing=None),
                name="one_output_per_prompt_model_and_settings",
            )
        ]

    def __str__(self) -> str:
        return f"Output {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is None:
            self.derive()
        super().save(*args, **kwargs)

    @classmethod
    def note_new(cls, rows: list[Self]) -> None:
        note_changes(prompts={output.prompt_id for output in rows})

    def derive(self) -> None:
        """Fill in what follows from the text, once, so that no request has to."""
        self.html = [render_output(turn) for turn in self.turns]
        if self.media:
            self.fingerprint = self.media["digest"]
            return
        self.fingerprint = fingerprint(self.turns)
        style = count_style(self.turns)
        self.length, self.markdown = style.length, style.markdown
        self.lists, self.headers = style.lists, style.headers
        self.hold_if_telling()

    def hold_if_telling(self) -> bool:
        """Keep an output that names its author from voters, until a curator has seen it."""
        if leak := first_leak(self.contestant.telling_names, self.turns, self.prompt.told_to_model):
            self.status, self.leak = self.Status.HELD, leak[:200]
        return bool(leak)

    def frozen_fields(self) -> tuple[str, ...]:
        return ("prompt", "contestant", "settings", "turns", "media")
