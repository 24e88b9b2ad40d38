"""Limits on how fast one voter may vote or skip. They live in the voter's row, so they need no cache."""

from datetime import datetime, timedelta

# A quarter of an hour's allowance may be spent at once.
BURST = timedelta(minutes=15)


class TooFastError(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = int(wait.total_seconds()) + 1


def spend(busy_until: datetime | None, per_hour: int, now: datetime) -> datetime:
    """Each act books its share of an hour. Returns the new end of the bookings, if not too far off."""
    share = timedelta(hours=1) / per_hour
    booked = max(busy_until or now, now) + share
    if (excess := booked - now - max(BURST, share)) > timedelta():
        raise TooFastError(excess)
    return booked
