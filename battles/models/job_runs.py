from django.db import models
from django.utils import timezone

from battles.tokens import TOKEN_LENGTH, new_token
from infra.value_checks import check_values


@check_values()
class JobRun(models.Model):
    """One run of a background job. Of those that have ended, a job keeps its last with each outcome."""

    class Job(models.TextChoices):
        PUBLISH = "publish", "Publish a dump"
        GENERATE = "generate", "Generate outputs"
        ERRANDS = "errands", "Imports, dumps and other work that staff have ordered"
        ANSWER = "answer", "Answer a voter's question"
        SWEEP_QUESTIONS = "sweep_questions", "Find waiting questions"
        EXPIRE_SHOWINGS = "expire_showings", "Free abandoned places in rounds"
        COUNT_FIGURES = "count_figures", "Count the front page's figures"
        CLEAR_SESSIONS = "clear_sessions", "Delete expired sessions"
        CLEAR_UP = "clear_up", "Clear up after killed jobs and a corrected clock"

    class Outcome(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        IDLE = "idle", "Nothing to do"
        FAILED = "failed"
        KILLED = "killed"

    token = models.CharField(max_length=TOKEN_LENGTH, default=new_token, editable=False)
    job = models.CharField(max_length=32, choices=Job)
    by_hand = models.BooleanField(default=False)
    outcome = models.CharField(max_length=7, choices=Outcome, default=Outcome.RUNNING)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, help_text="For a killed run, when that was noticed.")
    error = models.TextField(blank=True)
    traceback = models.TextField(blank=True)

    class Meta:
        verbose_name = "background job"

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @property
    def seconds(self) -> float | None:
        if self.ended_at is None or self.outcome == self.Outcome.KILLED:
            return None
        return (self.ended_at - self.started_at).total_seconds()
