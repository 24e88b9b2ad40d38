"""Decisions about prompts and models."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from battles.models import Contestant, Prompt


def decide_prompts(prompts: QuerySet[Prompt], status: Prompt.Status, by: User | None) -> int:
    """Move prompts to `status`, recording who decided and when. Returns how many moved."""
    movable = prompts.filter(origin=Prompt.Origin.CURATED, replaced_at=None).exclude(status=status)
    return movable.update(status=status, decided_by=by, decided_at=timezone.now())


def retire_models(contestants: QuerySet[Contestant]) -> int:
    """A retired model enters no new battle, and keeps its votes and its place on the boards."""
    return contestants.filter(retired_at=None).update(retired_at=timezone.now())


def reinstate_models(contestants: QuerySet[Contestant]) -> int:
    return contestants.exclude(retired_at=None).update(retired_at=None)
