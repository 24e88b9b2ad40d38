from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from infra.statements import compiled

_COUNT_OF_TASKS = [MinValueValidator(1), MaxValueValidator(1000)]


class QualityPolicy(models.Model):
    """The deployment's private choices about vote quality. There is one row."""

    qualification_required = models.BooleanField(
        default=False, help_text="Voters whose votes already count are exempt."
    )
    qualifying_tasks = models.PositiveSmallIntegerField(default=10, validators=_COUNT_OF_TASKS)
    passes_needed = models.PositiveSmallIntegerField(default=8, validators=_COUNT_OF_TASKS)
    gold_rate = models.FloatField(
        default=0.05,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="The share of battles that are gold tasks, from 0 to 1.",
    )
    parameters = models.JSONField(default=dict, blank=True, help_text="Overrides of the pipeline's defaults.")

    class Meta:
        verbose_name_plural = "quality policy"
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_quality_policy")]

    def __str__(self) -> str:
        return "Quality policy"

    @classmethod
    def current(cls) -> "QualityPolicy":
        """The defaults, unsaved, until an admin changes them."""
        return next(iter(_stored()), None) or cls(pk=1)


@compiled
def _stored() -> models.QuerySet[QualityPolicy]:
    return QualityPolicy.objects.all()
