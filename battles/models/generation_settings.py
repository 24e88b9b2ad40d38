from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from battles.models.frozen import Freezable
from humaneval_ratings.records import MAX_NAME_LENGTH

SETTING_FIELDS = ("system_prompt", "temperature", "max_tokens", "image_size")


class GenerationSettings(Freezable):
    """How outputs were asked for. Only outputs with the same settings meet in a battle."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    system_prompt = models.TextField(blank=True)
    temperature = models.FloatField(default=0.7, validators=[MinValueValidator(0), MaxValueValidator(2)])
    max_tokens = models.PositiveIntegerField(
        "token limit", default=2048, validators=[MinValueValidator(1), MaxValueValidator(10**7)]
    )
    image_size = models.CharField(
        max_length=9,
        default="1024x1024",
        validators=[RegexValidator(r"\A[0-9]+x[0-9]+\Z", "Give a width and a height, such as 1024x1024.")],
        help_text="The only setting that image models get.",
    )
    is_default = models.BooleanField("default", default=False, editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "generation settings"
        constraints = [
            models.UniqueConstraint(
                fields=["is_default"], condition=models.Q(is_default=True), name="one_default_settings"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def default(cls) -> "GenerationSettings":
        marked = cls.objects.filter(is_default=True).first()
        return marked or cls.objects.get_or_create(name="default", defaults={"is_default": True})[0]

    def frozen_fields(self) -> tuple[str, ...]:
        return SETTING_FIELDS if self.outputs.exists() else ()
