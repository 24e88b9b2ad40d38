from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from battles.models import Prompt
from battles.tokens import TOKEN_LENGTH, new_token
from infra.clock import is_in_the_future
from infra.value_checks import check_values
from voting.models.votes import Showing, Voter


@check_values()
class Question(models.Model):
    """A voter's own prompt, on its way to becoming an ad hoc battle."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ANSWERING = "answering"
        READY = "ready"
        FAILED = "failed"

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    voter = models.ForeignKey(Voter, models.PROTECT, related_name="questions")
    prompt = models.OneToOneField(Prompt, models.PROTECT, related_name="+")
    state = models.CharField(max_length=9, choices=State, default=State.WAITING)
    showing = models.OneToOneField(Showing, models.PROTECT, null=True, related_name="question")
    offered_at = models.DateTimeField(null=True)
    asked_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Question {self.pk}"

    @property
    def due_at(self) -> datetime:
        return self.asked_at + timedelta(seconds=settings.ARENA_AD_HOC_SECONDS)

    @property
    def is_pending(self) -> bool:
        """Going by the clock too, as the worker that had it may have died."""
        in_time = timezone.now() < self.due_at and not is_in_the_future(self.asked_at)
        return in_time and self.state in (self.State.WAITING, self.State.ANSWERING)
