"""Living with a clock that was wrong. Once it has been set back, stored moments lie in the future."""

from datetime import datetime, timedelta

from django.utils import timezone

SKEW = timedelta(minutes=5)  # by which the clocks of two healthy servers may differ


def is_in_the_future(moment: datetime) -> bool:
    """For a moment that was taken from the clock: whether the clock has been set back since."""
    return moment > latest_believable()


def latest_believable(ahead: timedelta = timedelta()) -> datetime:
    """For a deadline that is never set further than `ahead`. A later one comes from a wrong clock."""
    return timezone.now() + ahead + SKEW
