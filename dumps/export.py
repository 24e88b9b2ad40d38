"""Writing the counted votes, their battles and their texts. Rows go in token order, which hides time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from msgspec import json

from battles.models import Battle, Modality, Output, Prompt
from battles.pool import playable_prompts
from dumps.cut import consistent_cut
from dumps.models import ImportedBattle, ImportedVote, Source
from humaneval_ratings import manifest, records
from voting.models import Eligibility, Vote

CHUNK = 5000
STYLE_COUNTS = ("length", "markdown", "lists", "headers")


@dataclass(frozen=True)
class Export:
    """What the manifest says about the cut."""

    cutoff: datetime
    left_out: dict[str, int]
    sources: list[manifest.Source]


def export_files(folder: Path) -> Export:
    with consistent_cut():
        cutoff = timezone.now()
        counted = Vote.objects.filter(eligibility=Eligibility.ELIGIBLE)
        imported = ImportedVote.objects.filter(weight__gt=0)
        # A battle is listed only for a counted vote; otherwise the other votes would leave a trace.
        battles = Battle.objects.filter(Exists(counted.filter(showing__battle=OuterRef("pk"))))
        history = ImportedBattle.objects.filter(Exists(imported.filter(battle=OuterRef("token"))))
        prompts = Prompt.objects.filter(pk__in=battles.values("prompt")).exclude(
            status=Prompt.Status.TAKEN_DOWN
        )
        if settings.ARENA_WITHHOLD_TEXTS:
            prompts = prompts.exclude(pk__in=playable_prompts())
        outputs = Output.objects.filter(
            Q(pk__in=battles.values("output_a")) | Q(pk__in=battles.values("output_b")), prompt__in=prompts
        ).exclude(status=Output.Status.TAKEN_DOWN)
        files = {
            records.BATTLES_FILE: merge(_battles(battles), _history(history), key=attrgetter("battle_id")),
            records.VOTES_FILE: merge(_votes(counted), _imported_votes(imported), key=attrgetter("vote_id")),
            records.PROMPTS_FILE: _prompts(prompts),
            records.OUTPUTS_FILE: _outputs(outputs),
        }
        for name, rows in files.items():
            records.write_records(folder / name, rows)
        return Export(cutoff, _left_out(), _sources())


def _rows(table: QuerySet[Any], *fields: str) -> Iterator[Any]:
    return table.order_by("token").values_list("token", *fields).iterator(CHUNK)


def _battles(battles: QuerySet[Battle]) -> Iterator[records.Battle]:
    outputs = {
        pk: (token, model, None if counts[0] is None else records.Style(*counts))
        for token, pk, model, *counts in _rows(Output.objects.all(), "pk", "contestant__name", *STYLE_COUNTS)
    }
    for token, a, b, prompt, category, modality, round_, dimension in _rows(
        battles,
        "output_a",
        "output_b",
        "prompt__token",
        "prompt__category__name",
        "prompt__category__modality",
        "round__name",
        "dimension__name",
    ):
        (output_a, model_a, style_a), (output_b, model_b, style_b) = outputs[a], outputs[b]
        yield records.Battle(
            battle_id=token,
            category=category,
            prompt_id=prompt,
            model_a=model_a,
            model_b=model_b,
            style_a=style_a,
            style_b=style_b,
            round=round_,
            dimension=dimension,
            modality=None if modality == Modality.TEXT else modality,
            output_a=output_a,
            output_b=output_b,
        )


def _history(battles: QuerySet[ImportedBattle]) -> Iterator[records.Battle]:
    decoder = json.Decoder(records.Battle)
    return (decoder.decode(record) for _, record in _rows(battles, "record"))


def _votes(votes: QuerySet[Vote]) -> Iterator[records.Vote]:
    for token, battle, voter, winner, left, cast_at in _rows(
        votes, "showing__battle__token", "showing__voter__token", "winner", "showing__left", "cast_at"
    ):
        yield records.Vote(
            vote_id=token, battle_id=battle, voter=voter, winner=winner, left=left, date=cast_at.date()
        )


def _imported_votes(votes: QuerySet[ImportedVote]) -> Iterator[records.Vote]:
    for token, battle, voter, winner, weight, left, date in _rows(
        votes, "battle", "voter", "winner", "weight", "left", "date"
    ):
        yield records.Vote(
            vote_id=token,
            battle_id=battle,
            voter=voter or None,
            winner=winner,
            weight=weight,
            left=left or None,
            date=date,
        )


def _prompts(prompts: QuerySet[Prompt]) -> Iterator[records.Prompt]:
    return (records.Prompt(*row) for row in _rows(prompts, "category__name", "turns", "prompt_set__name"))


def _outputs(outputs: QuerySet[Output]) -> Iterator[records.Output]:
    return (records.Output(*row) for row in _rows(outputs, "prompt__token", "contestant__name", "turns"))


def _left_out() -> dict[str, int]:
    ineligible = Vote.objects.exclude(eligibility=Eligibility.ELIGIBLE)
    left_out = dict(ineligible.values_list("eligibility").annotate(Count("id")))
    if weightless := ImportedVote.objects.filter(weight=0).count():
        left_out["zero_weight"] = weightless
    return left_out


def _sources() -> list[manifest.Source]:
    return [
        manifest.Source(source.name, round_, source.credit)
        for source in Source.objects.order_by("id")
        for round_ in source.battles.values_list("round__name", flat=True).distinct().order_by("round__name")
    ]
