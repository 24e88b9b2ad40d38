import json
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from humaneval_ratings.records import MAX_NAME_LENGTH

# Only these variables can be named, or an admin could have any secret of the server sent to an endpoint.
KEY_VARIABLE = r"\AARENA_KEY_[A-Z0-9_]+\Z"
OWN_FIELDS = {
    *("model", "messages", "prompt", "stream", "n", "size", "response_format"),
    *("temperature", "max_tokens", "max_completion_tokens"),
}
MAX_EXTRA_CHARACTERS = 1000
EXTRA_FIELDS_EXAMPLE = '{"provider": {"require_parameters": true}}'


def validate_base_url(url: str) -> None:
    """Unlike Django's validator, this takes bare host names such as a container's."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url:
        raise ValidationError("Give an address such as https://api.openai.com/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValidationError("Leave out any password, ? or # part. Keys come from the environment.")
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise ValidationError("Leave out /chat/completions. The address usually ends in /v1.")


def validate_extra_fields(fields: object) -> None:
    if not isinstance(fields, dict):
        raise ValidationError(f"Give a JSON object, such as {EXTRA_FIELDS_EXAMPLE}.")
    if taken := sorted(fields.keys() & OWN_FIELDS):
        raise ValidationError(
            f"The arena sets {taken[0]} itself, from the model and the generation settings."
        )
    written = json.dumps(fields)
    if len(written) > MAX_EXTRA_CHARACTERS or "\\u0000" in written:
        raise ValidationError(f"Give at most {MAX_EXTRA_CHARACTERS:,} characters, and no NUL.")


class Endpoint(models.Model):
    """A server that speaks the OpenAI API."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    base_url = models.CharField(
        "base URL",
        max_length=500,
        validators=[validate_base_url],
        help_text="Such as https://api.openai.com/v1 or http://localhost:11434/v1.",
    )
    key_variable = models.CharField(
        max_length=MAX_NAME_LENGTH,
        blank=True,
        validators=[RegexValidator(KEY_VARIABLE, "Give a variable's name that starts with ARENA_KEY_.")],
        help_text="The environment variable that holds the key, such as ARENA_KEY_OPENAI. "
        "Never the key itself. Blank if the server needs none.",
    )
    concurrency = models.PositiveSmallIntegerField(
        default=4,
        validators=[MinValueValidator(1), MaxValueValidator(32)],
        help_text="The most calls at once, from all of the arena's processes together.",
    )
    timeout = models.PositiveSmallIntegerField(
        default=300,
        validators=[MinValueValidator(1), MaxValueValidator(30_000)],
        help_text="Seconds that one whole call may take.",
    )
    extra_fields = models.JSONField(
        "extra request fields",
        null=True,
        blank=True,
        validators=[validate_extra_fields],
        help_text=f"Sent with every call, such as {EXTRA_FIELDS_EXAMPLE}. They are shown publicly beside "
        "each model that generated with them, so put no secret here.",
    )
    paused_until = models.DateTimeField(null=True, editable=False, help_text="Set by its Retry-After.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
