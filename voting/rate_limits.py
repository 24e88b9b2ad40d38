"""Limits on how fast one voter may vote or skip. They live in the voter's row, so they need no cache."""

from datetime import datetime, timedelta

from infra.clock import SKEW

# A quarter of an hour's allowance may be spent at once.
BURST = timedelta(minutes=15)


class TooFastError(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = int(wait.total_seconds()) + 1


def spend(busy_until: datetime | None, per_hour: int, now: datetime) -> datetime:
    """Each act books its share of an hour. Returns the new end of the bookings, if not too far off."""
    share = timedelta(hours=1) / per_hour
    furthest = now + max(BURST, share)
    if busy_until is None or busy_until > furthest + SKEW:  # the second, if the clock has been set back
        busy_until = now
    booked = max(busy_until, now) + share
    if booked > furthest:
        raise TooFastError(booked - furthest)
    return booked
