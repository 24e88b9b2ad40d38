"""Becoming a voter, and taking turns with one's own other requests."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from infra.statements import compiled
from voting.models import Voter


def record_consent(user: User) -> Voter:
    voter, _ = Voter.objects.get_or_create(user=user, defaults={"joined_at": user.date_joined})
    return voter


def voter_of(user_id: int) -> Voter | None:
    return next(iter(_of_user(user_id)), None)


@contextmanager
def held(voter: Voter) -> Iterator[None]:
    """A transaction in which the voter is locked and up to date, so that two tabs act one after the other.

    Inside another for the same voter it costs nothing.
    """
    if voter.is_held:
        yield
        return
    with transaction.atomic():
        (stored,) = _for_update(voter.pk)
        vars(voter).update(vars(stored))
        with just_locked(voter):
            yield


@contextmanager
def just_locked(voter: Voter) -> Iterator[None]:
    """As `held`, for a voter who was read for update in the caller's transaction."""
    voter.is_held = True
    try:
        yield
    finally:
        voter.is_held = False


@compiled
def _of_user(user_id: int) -> QuerySet[Voter]:
    return Voter.objects.filter(user=user_id)


@compiled
def _for_update(voter_id: int) -> QuerySet[Voter]:
    return Voter.objects.select_for_update(no_key=True).filter(pk=voter_id)
