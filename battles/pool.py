"""The pool: the prompts and outputs that may be put to a vote."""

from collections import Counter, defaultdict
from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone

from battles.models import Contestant, Output, Prompt


def playable_prompts() -> QuerySet[Prompt]:
    return Prompt.objects.filter(status=Prompt.Status.APPROVED, origin=Prompt.Origin.CURATED)


def playable_outputs() -> QuerySet[Output]:
    return Output.objects.filter(
        status=Output.Status.READY, contestant__retired_at=None, contestant__unreleased=False
    )


def record_entry(contestant_ids: Collection[int]) -> None:
    """Put models on the record, from their first battle on."""
    Contestant.objects.filter(pk__in=contestant_ids, entered_at=None).update(entered_at=timezone.now())


def votes_allowed_per_voter() -> int:
    """A vote reveals two outputs, which that voter never meets again, so n outputs allow n // 2 votes."""
    copies: dict[tuple[int, int | None], Counter[str]] = defaultdict(Counter)
    outputs = playable_outputs().filter(prompt__in=playable_prompts())
    for prompt_id, settings_id, text in outputs.values_list("prompt", "settings", "fingerprint"):
        copies[prompt_id, settings_id][text] += 1
    return sum(min(texts.total() // 2, texts.total() - max(texts.values())) for texts in copies.values())
