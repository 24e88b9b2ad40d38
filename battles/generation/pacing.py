"""Calling an endpoint politely: a limit across processes, Retry-After, and a few more tries."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from battles.generation.allowance import Allowance
from battles.generation.failures import CallFailed, RateLimited, Reach
from battles.generation.streams import Stream
from battles.generation.wire import Body, Request, exchange
from battles.models import Endpoint
from infra.clock import latest_believable
from infra.locks import job_lock

Result = TypeVar("Result")

TRIES = 4
# The pauses then add up to three minutes, and the last ones outlast a limit that counts refused calls too.
TRIES_WHEN_LIMITED = 9
FIRST_BACKOFF_SECONDS = 1.0
LONGEST_BACKOFF = 64  # times the first
POLL_SECONDS = 0.05
LONGEST_WAIT = timedelta(minutes=10)
LONGEST_PAUSE = timedelta(days=1)


def call(
    endpoint: Endpoint,
    request: Request,
    read: Callable[[Body], Result],
    allowance: Allowance,
    *,
    urgent: bool = False,
    stream: Stream | None = None,
) -> Result:
    """Raises CallFailed or Halted. An urgent call gets the next free slot, ahead of any batch."""
    tries = 0
    while True:
        tries += 1
        with _slot(endpoint, allowance, urgent):
            if stream and stream.admitted_at is None:
                stream.admitted_at = time.monotonic()
            _sit_out_pause(endpoint, allowance)
            try:
                seconds = min(endpoint.timeout, allowance.seconds_left)
                return read(exchange(endpoint, request, seconds, stream))
            except CallFailed as failure:
                limited = isinstance(failure, RateLimited)
                # Before the slot is free, so that its next holder waits too.
                if failure.retry_after:
                    _pause(endpoint, failure.retry_after)
                elif limited:
                    _pause(endpoint, _backoff(tries))
                if failure.reach is not Reach.CALL:
                    raise
                allowance.wait()
                if tries >= (TRIES_WHEN_LIMITED if limited else TRIES):
                    raise
        if not limited:  # or it has the pause to sit out
            allowance.wait(_backoff(tries) * random.uniform(0.5, 1))


def _backoff(tries: int) -> float:
    return FIRST_BACKOFF_SECONDS * min(1 << (tries - 1), LONGEST_BACKOFF)


@contextmanager
def _slot(endpoint: Endpoint, allowance: Allowance, urgent: bool) -> Iterator[None]:
    """Slots are locks, so a killed process frees its own. They are taken from behind a door, which an
    urgent caller keeps shut until it has one."""
    with ExitStack() as slot:
        taken = False
        while not taken:
            with job_lock(f"endpoint-{endpoint.pk}-door", wait=False) as inside:
                while inside and not (taken := _take_free_slot(endpoint, slot)) and urgent:
                    allowance.wait(POLL_SECONDS)
            allowance.wait(0 if taken else POLL_SECONDS * random.random())
        yield


def _take_free_slot(endpoint: Endpoint, holder: ExitStack) -> bool:
    for number in range(endpoint.concurrency):
        with ExitStack() as attempt:
            if attempt.enter_context(job_lock(f"endpoint-{endpoint.pk}-slot-{number}", wait=False)):
                holder.enter_context(attempt.pop_all())
                return True
    return False


def paused_endpoints() -> QuerySet[Endpoint]:
    """A pause that ends later than any can was set by a wrong clock, and is not kept."""
    return Endpoint.objects.filter(paused_until__range=(timezone.now(), latest_believable(LONGEST_PAUSE)))


def _pause(endpoint: Endpoint, seconds: float) -> None:
    until = timezone.now() + timedelta(seconds=min(seconds, LONGEST_PAUSE.total_seconds()))
    longer = (until, latest_believable(LONGEST_PAUSE))
    Endpoint.objects.filter(pk=endpoint.pk).exclude(paused_until__range=longer).update(paused_until=until)


def _sit_out_pause(endpoint: Endpoint, allowance: Allowance) -> None:
    stored = paused_endpoints().filter(pk=endpoint.pk).values_list("paused_until", flat=True)
    while (until := stored.first()) and (left := until - timezone.now()) > timedelta():
        if left > LONGEST_WAIT:
            raise CallFailed(f"The endpoint asked for no calls until {until:%d %b %H:%M} UTC.", Reach.MODEL)
        allowance.wait(left.total_seconds())
