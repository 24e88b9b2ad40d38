"""The pool: the prompts and outputs that may be put to a vote, and the battles made from them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import combinations
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from battles.models import Battle, Contestant, Output, Prompt


class Entry(NamedTuple):
    """What pairing needs to know about an output."""

    output_id: int
    contestant_id: int
    fingerprint: str
    settings_id: int | None


Pair = tuple[Entry, Entry]


def playable_prompts() -> QuerySet[Prompt]:
    return Prompt.objects.filter(status=Prompt.Status.APPROVED, origin=Prompt.Origin.CURATED)


def playable_outputs() -> QuerySet[Output]:
    return Output.objects.filter(
        status=Output.Status.READY, contestant__retired_at=None, contestant__unreleased=False
    )


def entries_by_prompt(prompt_ids: Collection[int]) -> dict[int, list[Entry]]:
    entries = defaultdict(list)
    outputs = playable_outputs().filter(prompt__in=prompt_ids)
    for row in outputs.values_list("prompt", "id", "contestant", "fingerprint", "settings"):
        entries[row[0]].append(Entry(*row[1:]))
    return entries


def possible_pairs(entries: Iterable[Entry]) -> list[Pair]:
    """Pairs worth a vote, lower output id first. They differ, and were asked for in the same way."""
    pairs = combinations(sorted(entries), 2)
    return [(a, b) for a, b in pairs if a.fingerprint != b.fingerprint and a.settings_id == b.settings_id]


def open_arena_battle(prompt_id: int, pair: Pair) -> Battle:
    a, b = pair
    battle, created = Battle.objects.get_or_create(
        prompt_id=prompt_id, output_a_id=a.output_id, output_b_id=b.output_id, round=None, dimension=None
    )
    if created:
        record_entry([a.contestant_id, b.contestant_id])
    return battle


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
