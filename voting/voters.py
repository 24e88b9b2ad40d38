"""Becoming a voter, and taking turns with one's own other requests."""

from django.contrib.auth.models import User

from voting.models import Voter


def record_consent(user: User) -> Voter:
    voter, _ = Voter.objects.get_or_create(user=user, defaults={"joined_at": user.date_joined})
    return voter


def locked(voter: Voter) -> Voter:
    """The voter as stored now, held until the transaction ends, so that two tabs act one after the other."""
    return Voter.objects.select_for_update(no_key=True).get(pk=voter.pk)
