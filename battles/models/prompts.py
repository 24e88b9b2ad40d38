from typing import Any

from django.conf import settings
from django.db import models

from battles.models.frozen import Freezable
from battles.models.pool_changes import PartOfPool
from battles.models.staged import Replaceable, Stageable, index_of_successors
from battles.rendering import render_output, render_prompt
from battles.texts import fingerprint
from battles.tokens import TOKEN_LENGTH, new_token
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.value_checks import check_values


class Modality(models.TextChoices):
    TEXT = "text"
    IMAGE = "image"
    AUDIO = "audio"
    VIDEO = "video"


@check_values()
class Category(Freezable, Stageable):
    """A group of prompts with its own board."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    modality = models.CharField(
        max_length=8, choices=Modality, default=Modality.TEXT, help_text="What the models produce."
    )

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "categories"

    def __str__(self) -> str:
        return self.name

    def frozen_fields(self) -> tuple[str, ...]:
        if self.prompts.filter(battles__isnull=False).exists():
            return ("name", "modality")
        return ("modality",) if self.prompts.filter(outputs__isnull=False).exists() else ()


class PromptSet(Stageable):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Tag(Stageable):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


@check_values()
class Prompt(Freezable, PartOfPool, Replaceable):
    class Origin(models.TextChoices):
        CURATED = "curated"
        AD_HOC = "ad_hoc", "Ad hoc"
        GOLD = "gold"

    class Status(models.TextChoices):
        DRAFT = "draft"
        SUBMITTED = "submitted"
        APPROVED = "approved"
        REJECTED = "rejected"
        RETIRED = "retired"
        TAKEN_DOWN = "taken_down", "Taken down"

    POOL_FIELDS = ("status", "origin", "rounds_only", "fingerprint")
    KNOWN_BY = ("prompt_set_id", "key")

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    prompt_set = models.ForeignKey(PromptSet, models.PROTECT, null=True, related_name="prompts")
    key = models.CharField(
        "id in its set",
        max_length=MAX_NAME_LENGTH,
        blank=True,
        help_text="How files of outputs refer to this prompt. Left blank, it is made from the text.",
    )
    category = models.ForeignKey(Category, models.PROTECT, related_name="prompts")
    tags = models.ManyToManyField(Tag, blank=True, related_name="prompts")
    rounds_only = models.BooleanField(default=False, help_text="The open arena does not use it.")
    labels_public = models.BooleanField(
        "publish its id and tags", default=True, help_text="In the dumps, and so in the breakdowns by tag."
    )
    turns = models.JSONField()
    html = models.JSONField(editable=False)
    context = models.JSONField(
        default=list,
        editable=False,
        help_text="Fixed messages before the first turn, each with a role and a content.",
    )
    context_html = models.JSONField(default=list, editable=False)
    attachment = models.JSONField(null=True, editable=False, help_text="A stored picture or sound.")
    fingerprint = models.CharField(max_length=32, db_index=True, editable=False)
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.CURATED, editable=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="+",
        help_text="The voter who typed or offered it.",
    )
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    decided_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    replaced_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["prompt_set", "key"],
                condition=models.Q(replaced_at=None, replacing=None),
                name="one_prompt_per_key",
            )
        ]
        indexes = [
            models.Index(fields=["status", "origin", "token"], name="prompt_walk"),
            index_of_successors("succeeding_prompts"),
        ]

    def __str__(self) -> str:
        words = " ".join(self.turns[0][:200].split()) if self.turns else ""
        return words if len(words) <= 80 else words[:79] + "…"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.derive()
        edited = Prompt.objects.filter(pk=self.pk).exclude(fingerprint=self.fingerprint).exists()
        super().save(*args, **kwargs)
        if edited:
            self.translations.all().delete()

    def derive(self) -> None:
        """Fill in what follows from the text, once, so that no request has to."""
        self.html = [render_prompt(turn) for turn in self.turns]
        self.context_html = [_render_message(message) for message in self.context]
        self.fingerprint = fingerprint([part.casefold() for part in self.content])
        self.key = self.key or self.key_by_content

    @property
    def key_by_content(self) -> str:
        """The id of a prompt that was given none."""
        return fingerprint(self.content)[:12]

    @property
    def content(self) -> list[str]:
        """What tells prompts apart: the same words after other messages or about another picture differ."""
        earlier = [f"\0{message['role']}\0{message['content'].strip()}" for message in self.context]
        picture = [self.attachment["source_digest"]] if self.attachment else []
        return [*earlier, *self.turns, *picture]

    @property
    def told_to_model(self) -> list[str]:
        """What a model reads before each of its answers."""
        opening = "\n".join([*(message["content"] for message in self.context), *self.turns[:1]])
        return [opening, *self.turns[1:]]

    def frozen_fields(self) -> tuple[str, ...]:
        if self.battles.exists():
            return ("turns", "context", "attachment", "category", "prompt_set", "key")
        # The join also finds the outputs that an import has yet to show.
        answered = Prompt.objects.filter(pk=self.pk, outputs__isnull=False).exists()
        return ("turns", "context", "attachment") if answered else ()


def _render_message(message: dict[str, str]) -> str:
    render = render_output if message["role"] == "assistant" else render_prompt
    return render(message["content"])
