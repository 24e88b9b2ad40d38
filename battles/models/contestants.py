import json
import re

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.utils.translation import gettext as _

from battles.aliases import usual_aliases
from battles.models.cards import CARD_VALUES, WithCard
from battles.models.endpoints import Endpoint
from battles.models.frozen import Freezable
from battles.models.pool_changes import PartOfPool
from battles.models.prompts import Modality
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.value_checks import check_values

EXCEPTION_FIELDS = (
    "takes_system_prompt",
    "takes_temperature",
    "takes_image_size",
    "token_limit_as",
    "reasoning_tokens",
)
REQUEST_FIELDS = ("api_name", "produces", *EXCEPTION_FIELDS)


@check_values(*CARD_VALUES)
class Contestant(WithCard, Freezable, PartOfPool):
    """An AI model at one version and one set of settings."""

    class TokenLimit(models.TextChoices):
        MAX_TOKENS = "max_tokens", "max_tokens (most servers)"
        MAX_COMPLETION_TOKENS = "max_completion_tokens", "max_completion_tokens (OpenAI's reasoning models)"
        NOT_SENT = "not_sent", "It cannot take a token limit"

    POOL_FIELDS = ("retired_at", "unreleased")

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    maker = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    licence = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    aliases = models.TextField(
        blank=True,
        help_text="Other names for it or its maker, one a line. An output that uses one is held for review.",
    )
    unreleased = models.BooleanField(
        default=False, help_text="It plays only in private rounds, and no public page names it."
    )
    owned = models.BooleanField(
        default=False,
        editable=False,
        help_text="While it is unreleased, only its owner sees it, even before it is in a round.",
    )
    owner = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    entered_at = models.DateTimeField(null=True, editable=False, help_text="When it had its first battle.")
    retired_at = models.DateTimeField(null=True, editable=False)

    endpoint = models.ForeignKey(
        Endpoint,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="contestants",
        help_text="Blank if its outputs are only imported.",
    )
    api_name = models.CharField(
        "API name", max_length=MAX_NAME_LENGTH, blank=True, help_text="What the endpoint calls it."
    )
    produces = models.CharField(
        max_length=8, choices=[(kind, kind.label) for kind in (Modality.TEXT, Modality.IMAGE)], default="text"
    )
    sees_images = models.BooleanField("takes prompts with a picture", default=False)
    hears_audio = models.BooleanField("takes prompts with a sound", default=False)
    answers_ad_hoc = models.BooleanField(
        "answers voters' own prompts", default=True, help_text="Within the daily quotas, at your expense."
    )
    takes_system_prompt = models.BooleanField(
        default=True, help_text="If not, the system prompt opens the first message."
    )
    takes_temperature = models.BooleanField(default=True)
    takes_image_size = models.BooleanField(default=True)
    token_limit_as = models.CharField(
        "send the token limit as", max_length=24, choices=TokenLimit, default=TokenLimit.MAX_TOKENS
    )
    reasoning_tokens = models.PositiveIntegerField(
        "extra tokens for reasoning",
        default=0,
        validators=[MaxValueValidator(10**7)],
        help_text="Added to the token limit.",
    )
    extra_fields_sent = models.JSONField(
        default=list,
        editable=False,
        help_text="Each set of an endpoint's extra fields that it generated with.",
    )

    class Meta:
        ordering = ["name"]
        verbose_name = "model"

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.endpoint_id and not self.api_name:
            raise ValidationError({"api_name": "A model with an endpoint needs its name there."})

    @classmethod
    def named(cls, name: str) -> "Contestant":
        """An unsaved model, with the aliases that its name suggests."""
        return cls(name=name, aliases=usual_aliases(name))

    @property
    def listed_aliases(self) -> list[str]:
        return [alias.strip() for alias in re.split(r"[\n,;]", self.aliases)]

    @property
    def telling_names(self) -> list[str]:
        """Every name that would give it away. Names of one or two letters are too common to tell anything."""
        own = [name for name in (self.name, self.name.rpartition("/")[2]) if len(name) > 2]
        names = (name.strip() for name in [*own, self.maker, *self.listed_aliases])
        return list(dict.fromkeys(name for name in names if any(map(str.isalnum, name))))

    @property
    def exceptions(self) -> list[str]:
        """How it is asked differently from the others, in sentences for the public."""
        extra = _("It was asked with the extra request fields %(fields)s.")
        written = [
            json.dumps(fields, ensure_ascii=False, sort_keys=True) for fields in self.extra_fields_sent
        ]
        return [*self._settings_not_taken(), *(extra % {"fields": fields} for fields in written)]

    def record_extra_fields(self, fields: dict[str, object] | None) -> None:
        """They stay on the record when the endpoint's own are changed."""
        if not fields:
            return
        self.refresh_from_db(fields=["extra_fields_sent"])
        if fields not in self.extra_fields_sent:
            self.extra_fields_sent.append(fields)
            Contestant.objects.filter(pk=self.pk).update(extra_fields_sent=self.extra_fields_sent)

    def _settings_not_taken(self) -> list[str]:
        if self.produces == Modality.IMAGE:
            return [] if self.takes_image_size else [_("It takes no image size, and uses its own.")]
        sentences = []
        if not self.takes_system_prompt:
            sentences.append(_("It takes no system prompt, so that text opens the first message."))
        if not self.takes_temperature:
            sentences.append(_("It takes no temperature, and uses its own."))
        if self.token_limit_as == self.TokenLimit.NOT_SENT:
            sentences.append(_("It takes no token limit."))
        elif self.reasoning_tokens:
            extra = _("Its token limit is %(tokens)s higher, to leave room for reasoning.")
            sentences.append(extra % {"tokens": f"{self.reasoning_tokens:,}"})
        return sentences

    def frozen_fields(self) -> tuple[str, ...]:
        # A model known only from imports can still be given an endpoint.
        generated = self.outputs.filter(sent__isnull=False).exists()
        in_a_protocol = self.entered_at or self.rounds.exclude(opened_at=None).exists()
        return (
            *(("name",) if in_a_protocol else ()),
            *(("unreleased",) if self.entered_at else ()),
            *(REQUEST_FIELDS if generated else ()),
        )
