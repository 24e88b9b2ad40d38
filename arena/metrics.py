"""Prometheus metrics. They are read from the database at each scrape, so every server gives the same."""

from collections.abc import Iterator
from datetime import datetime

from django.conf import settings
from django.db.models import Max, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from arena.health import backlog
from battles.job_runs import job_statuses
from battles.models import GenerationJob, JobRun
from dumps.models import Dump
from humaneval_ratings.records import VOTES_FILE
from infra.clock import is_in_the_future
from voting.models import Question, Voter


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.ARENA_METRICS_TOKEN
    is_scraper = token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")
    if not (is_scraper or request.user.is_staff):
        message = "Sign in as staff, or send ARENA_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(message, "text/plain", status=403)
    return HttpResponse(generate_latest(ArenaCollector()), CONTENT_TYPE_PLAIN_0_0_4)


class ArenaCollector(Collector):
    def collect(self) -> list[Metric]:
        return [*_votes(), *_dump(), *_queues(), *_jobs(), _clock()]


def _votes() -> Iterator[Metric]:
    # Each voter keeps a tally, so the votes themselves are never read.
    votes = Voter.objects.aggregate(votes=Sum("votes_cast", default=0))["votes"]
    yield CounterMetricFamily("arena_votes", "Votes cast here, whether they count or not.", votes)
    yield GaugeMetricFamily("arena_voters", "People who have agreed to vote.", Voter.objects.count())


def _dump() -> Iterator[Metric]:
    if dump := Dump.objects.first():
        yield GaugeMetricFamily("arena_dump_age_seconds", "Since the last dump's cut.", _age(dump.cutoff))
        yield GaugeMetricFamily(
            "arena_dump_votes", "Votes in the last dump.", dump.manifest.files[VOTES_FILE].rows
        )


def _queues() -> Iterator[Metric]:
    length = GaugeMetricFamily("arena_queue_length", "Work that no worker has begun.", labels=["queue"])
    age = GaugeMetricFamily("arena_queue_age_seconds", "How long the oldest has waited.", labels=["queue"])
    for queue, waiting, since in (
        ("questions", Question.objects.filter(state=Question.State.WAITING), "asked_at"),
        ("generation", GenerationJob.objects.filter(state=GenerationJob.State.WAITING), "created_at"),
    ):
        oldest = waiting.aggregate(oldest=Min(since))["oldest"]
        length.add_metric([queue], waiting.count())
        age.add_metric([queue], _age(oldest) if oldest else 0)
    if settings.REDIS_URL:
        queued = backlog()
        yield GaugeMetricFamily("arena_redis_up", "Whether Redis answers.", queued is not None)
        if queued:
            length.add_metric(["redis"], queued.messages)
            age.add_metric(["redis"], queued.oldest_seconds)
    yield from (length, age)


def _jobs() -> Iterator[Metric]:
    # Prometheus keeps the label "job" for itself.
    failing = GaugeMetricFamily("arena_job_failing", "Whether its last run went wrong.", labels=["task"])
    age = GaugeMetricFamily("arena_job_age_seconds", "Since a worker last began it.", labels=["task"])
    for status in job_statuses():
        failing.add_metric([status.job.value], status.is_failing)
        if run := status.last_scheduled:
            age.add_metric([status.job.value], _age(run.started_at))
    yield from (failing, age)


def _clock() -> Metric:
    newest = [
        Dump.objects.aggregate(newest=Max("cutoff"))["newest"],
        JobRun.objects.aggregate(newest=Max("started_at"))["newest"],
    ]
    ahead = [_age(moment) for moment in newest if moment and is_in_the_future(moment)]
    meaning = "How far in the future a dump or a job's run is dated."
    return GaugeMetricFamily("arena_clock_set_back_seconds", meaning, max(ahead, default=0))


def _age(moment: datetime) -> float:
    """Never negative, so that a moment in the future sets off the same alert as a stale one."""
    return abs((timezone.now() - moment).total_seconds())
