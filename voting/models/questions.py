from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from battles.models import Contestant, Output, Prompt
from battles.takedowns import erase_output, erased, forget_prompt
from battles.tokens import TOKEN_LENGTH, new_token
from infra.clock import is_in_the_future, latest_believable
from infra.value_checks import check_values
from voting.models.votes import Showing, Voter

# A worker that has given no sign of life for this long is taken for dead.
WORKER_LOST_AFTER = timedelta(seconds=30)


@check_values()
class Question(models.Model):
    """A voter's own prompt, on its way to becoming an ad hoc battle.

    A follow-up is a question too. Its prompt and outputs repeat the earlier turns, so nothing is ever edited.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        ANSWERING = "answering"
        READY = "ready"
        FAILED = "failed"

    class Failure(models.TextChoices):
        PROVIDER_DOWN = "provider_down"
        PROVIDER_BUSY = "provider_busy"
        MISCONFIGURED = "misconfigured"
        DECLINED = "declined"
        TOO_SLOW = "too_slow"
        TELLING = "telling"
        SAME = "same"
        NO_WORKER = "no_worker"
        INTERRUPTED = "interrupted"
        ERASED = "erased"
        CANCELLED = "cancelled"  # by the voter, before any text showed
        STOPPED = "stopped"  # by the voter, after that
        OVERTAKEN = "overtaken"  # a follow-up to a battle that was judged or skipped meanwhile

    token = models.CharField(max_length=TOKEN_LENGTH, unique=True, default=new_token, editable=False)
    voter = models.ForeignKey(Voter, models.PROTECT, related_name="questions")
    by_guest = models.BooleanField(default=False)
    prompt = models.OneToOneField(Prompt, models.PROTECT, related_name="+")
    follows = models.ForeignKey("self", models.CASCADE, null=True, related_name="follow_ups")
    state = models.CharField(max_length=9, choices=State, default=State.WAITING)
    failure = models.CharField(max_length=16, choices=Failure, blank=True)
    left_model = models.ForeignKey(Contestant, models.SET_NULL, null=True, related_name="+")
    right_model = models.ForeignKey(Contestant, models.SET_NULL, null=True, related_name="+")
    draft = models.JSONField(null=True, help_text="As much of both answers as the voter may see so far.")
    showing = models.OneToOneField(Showing, models.PROTECT, null=True, related_name="question")
    offered_at = models.DateTimeField(null=True)
    asked_at = models.DateTimeField(default=timezone.now, db_index=True)
    worked_at = models.DateTimeField(null=True, help_text="Its worker's last sign of life.")

    def __str__(self) -> str:
        return f"Question {self.pk}"

    @property
    def due_at(self) -> datetime:
        return self.asked_at + timedelta(seconds=settings.ARENA_AD_HOC_SECONDS)

    @property
    def is_pending(self) -> bool:
        """Going by the clock too, as the worker that had it may have died."""
        now = timezone.now()
        if self.worked_at and now >= self.worked_at + WORKER_LOST_AFTER:
            return False
        in_time = now < self.due_at and not is_in_the_future(self.asked_at)
        return in_time and self.state in UNFINISHED


UNFINISHED = (Question.State.WAITING, Question.State.ANSWERING)


def pending() -> Q:
    """`Question.is_pending`, for a query."""
    now = timezone.now()
    return Q(
        Q(worked_at=None) | Q(worked_at__gt=now - WORKER_LOST_AFTER),
        asked_at__gt=now - timedelta(seconds=settings.ARENA_AD_HOC_SECONDS),
        asked_at__lte=latest_believable(),
        state__in=UNFINISHED,
    )


@receiver(erased, sender=Prompt)
def _erase_conversation(instance: Prompt, **signal: Any) -> None:
    """The questions before and after it hold the same turns. Erasing each one leads on to the next."""
    if not Question.objects.filter(prompt=instance).update(draft=None):
        return
    for prompt in Prompt.objects.filter(pk__in=_neighbours(instance.pk).values("prompt")):
        forget_prompt(prompt)


@receiver(erased, sender=Output)
def _erase_side_of_conversation(instance: Output, **signal: Any) -> None:
    neighbours = _neighbours(instance.prompt_id)
    neighbours.update(draft=None)
    repeats = Output.objects.filter(prompt__in=neighbours.values("prompt"), contestant=instance.contestant_id)
    for output in repeats.exclude(status=Output.Status.TAKEN_DOWN):
        erase_output(output)


def _neighbours(prompt_id: int) -> models.QuerySet[Question]:
    this = Question.objects.filter(prompt=prompt_id)
    return Question.objects.filter(Q(follows__in=this) | Q(pk__in=this.values("follows")))
