from django.db import models

from battles.models import Battle
from infra.value_checks import check_values


@check_values()
class GoldTask(models.Model):
    """A battle with a known answer. Answers to it test the voter, and are never rated."""

    class Answer(models.TextChoices):
        A = "model_a", "The first output is better"
        B = "model_b", "The second output is better"
        TIE = "tie", "Neither is better"

    battle = models.OneToOneField(Battle, models.PROTECT, related_name="gold_task")
    answer = models.CharField(max_length=7, choices=Answer)
    active = models.BooleanField(default=True)
    flagged = models.BooleanField(
        default=False, help_text="Good voters keep failing it. It is not served while flagged."
    )

    def __str__(self) -> str:
        return f"Gold task {self.pk}"

    def accepts(self, winner: str) -> bool:
        return self.answer == (self.Answer.TIE if winner == "both_bad" else winner)
