from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from battles.models import Output
from infra.value_checks import check_values
from voting.models.votes import Showing


@check_values()
class Report(models.Model):
    """A voter's complaint about something in a showing."""

    class Kind(models.TextChoices):
        LEAK = "leak", _("It gives its author away")
        RENDERING = "rendering", _("It is displayed wrongly")
        ABUSE = "abuse", _("It is abusive, unlawful or personal")

    class Outcome(models.TextChoices):
        UPHELD = "upheld"
        DISMISSED = "dismissed"
        TAKEN_DOWN = "taken_down", "Taken down"

    showing = models.ForeignKey(Showing, models.PROTECT, related_name="reports")
    output = models.ForeignKey(
        Output,
        models.PROTECT,
        null=True,
        related_name="reports",
        help_text="Empty when it is about the prompt.",
    )
    kind = models.CharField(max_length=10, choices=Kind)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(
        max_length=10, choices=Outcome, blank=True, help_text="Blank if it is open, or not known."
    )
    closed_at = models.DateTimeField(null=True)
    closed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Report {self.pk}"
