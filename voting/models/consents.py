from django.db import models
from django.utils import timezone

from voting.models.votes import Voter

LONGEST_STATEMENT = 2000


class ConsentText(models.Model):
    """What voters tick, in the operator's own words. A change is a new row, so none is ever edited."""

    language = models.CharField(max_length=24)
    statement = models.TextField(
        max_length=LONGEST_STATEMENT,
        help_text="In Markdown, such as: I accept the [terms](/pages/terms/), and that my votes are "
        "published anonymously. The arena adds how votes are published, and under which licence.",
    )
    written_at = models.DateTimeField(default=timezone.now, editable=False)
    replaced_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["language"], condition=models.Q(replaced_at=None), name="one_consent_text_in_force"
            )
        ]

    def __str__(self) -> str:
        return f"Version {self.pk} ({self.language})"


class Agreement(models.Model):
    """What a voter agreed to, word for word. Those from before this table have only `Voter.consented_at`."""

    voter = models.ForeignKey(Voter, models.CASCADE, related_name="agreements")
    text = models.ForeignKey(ConsentText, models.PROTECT, null=True, related_name="agreements")
    words = models.TextField()
    agreed_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.text or "The arena's own text")
