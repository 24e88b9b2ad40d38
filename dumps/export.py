"""Writing the counted votes, their battles and their texts. Rows go in token order, which hides time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Count, QuerySet
from django.utils import timezone
from msgspec import json, structs

from battles.models import Battle, Category, Modality, Output, Prompt, Round
from battles.pool import playable_prompts
from dumps.models import ImportedBattle, ImportedVote, Source
from dumps.weighing import weigh_in_cut
from humaneval_ratings import manifest, records
from infra.database import consistent_cut
from rounds.closing import WeightOf
from rounds.progress import counted_votes
from rounds.publication import round_fields, sealed_prompts, write_round_documents
from voting.models import Eligibility, Vote
from voting.quality.applying import Weighing
from voting.visibility import publishable_votes

CHUNK = 5000
STYLE_COUNTS = ("length", "markdown", "lists", "headers")


@dataclass(frozen=True)
class Export:
    """What the manifest says about the cut, and how its votes were weighed."""

    cutoff: datetime
    left_out: dict[str, int]
    sources: list[manifest.Source]
    weighing: Weighing


def export_files(folder: Path) -> Export:
    with consistent_cut():
        cutoff = timezone.now()
        weighing = weigh_in_cut()
        counted = Vote.objects.filter(publishable_votes(), eligibility=Eligibility.ELIGIBLE)
        listed = _Listed()
        votes = merge(
            _votes(counted, weighing.weight_of), _imported_votes(weighing), key=attrgetter("vote_id")
        )
        records.write_records(folder / records.VOTES_FILE, listed.votes(votes))
        battles = merge(
            listed.site_battles(_battles(Battle.objects.filter(pk__in=counted.values("showing__battle")))),
            _history(listed.battles),
            key=attrgetter("battle_id"),
        )
        records.write_records(folder / records.BATTLES_FILE, battles)
        prompts = Prompt.objects.exclude(status=Prompt.Status.TAKEN_DOWN).exclude(pk__in=sealed_prompts())
        if settings.ARENA_WITHHOLD_TEXTS:
            prompts = prompts.exclude(pk__in=playable_prompts())
        outputs = Output.objects.filter(prompt__in=prompts).exclude(status=Output.Status.TAKEN_DOWN)
        records.write_records(folder / records.PROMPTS_FILE, _prompts(prompts, listed.prompts))
        records.write_records(folder / records.OUTPUTS_FILE, _outputs(outputs, listed.outputs))
        write_round_documents(folder)
        return Export(cutoff, _left_out(listed.weightless), _sources(), weighing)


def export_round(folder: Path, round_: Round) -> None:
    """One round's battles and votes, for its organisers. Until the close freezes them, the weights are 1."""
    with consistent_cut():
        counted = counted_votes(round_)
        records.write_records(folder / records.VOTES_FILE, _votes(counted, lambda token: 1.0, interim=True))
        battles = round_.battles.filter(pk__in=counted.values("showing__battle"))
        records.write_records(folder / records.BATTLES_FILE, _battles(battles))


class _Listed:
    """The tokens that published votes lead to. Anything more would be a trace of the votes left out."""

    def __init__(self) -> None:
        self.battles: set[str] = set()
        self.prompts: set[str | None] = set()
        self.outputs: set[str | None] = set()
        self.weightless = 0

    def votes(self, votes: Iterable[records.Vote]) -> Iterator[records.Vote]:
        for vote in votes:
            if vote.weight > 0:
                self.battles.add(vote.battle_id)
                yield vote
            else:
                self.weightless += 1

    def site_battles(self, battles: Iterable[records.Battle]) -> Iterator[records.Battle]:
        for battle in battles:
            if battle.battle_id in self.battles:
                self.prompts.add(battle.prompt_id)
                self.outputs.update((battle.output_a, battle.output_b))
                yield battle


def _rows(table: QuerySet[Any], *fields: str) -> Iterator[Any]:
    return table.order_by("token").values_list("token", *fields).iterator(CHUNK)


def _battles(battles: QuerySet[Battle]) -> Iterator[records.Battle]:
    outputs = {
        pk: (token, model, None if counts[0] is None else records.Style(*counts))
        for token, pk, model, *counts in _rows(Output.objects.all(), "pk", "contestant__name", *STYLE_COUNTS)
    }
    of_rounds = round_fields()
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
        filed_under, majority_of = of_rounds.get((round_, dimension), (None, None))
        yield records.Battle(
            battle_id=token,
            category=filed_under or category,
            prompt_id=prompt,
            model_a=model_a,
            model_b=model_b,
            style_a=style_a,
            style_b=style_b,
            round=round_,
            dimension=dimension,
            modality=None if modality == Modality.TEXT else modality,
            majority_of=majority_of,
            output_a=output_a,
            output_b=output_b,
        )


def _history(listed: set[str]) -> Iterator[records.Battle]:
    """A board has one modality, so a category that the site or another import uses for another is renamed."""
    decoder = json.Decoder(records.Battle)
    taken: dict[tuple[str | None, str, str | None], str] = {
        (None, name, None): modality for name, modality in Category.objects.values_list("name", "modality")
    }
    for token, record in _rows(ImportedBattle.objects.all(), "record"):
        if token in listed:
            battle = decoder.decode(record)
            modality = battle.modality or records.DEFAULT_MODALITY
            if taken.setdefault((battle.round, battle.category, battle.dimension), modality) != modality:
                name = f"{modality}: {battle.category}"[: records.MAX_NAME_LENGTH]
                battle = structs.replace(battle, category=name)
            yield battle


def _votes(votes: QuerySet[Vote], weight_of: WeightOf, *, interim: bool = False) -> Iterator[records.Vote]:
    showing = ("showing__battle__token", "showing__voter__token", "showing__left", "showing__round")
    for token, winner, cast_at, weight, battle, voter, left, round_ in _rows(
        votes, "winner", "cast_at", "frozen__weight", *showing
    ):
        if weight is None:  # in a closed round, the vote had no place at the close
            weight = weight_of(token) if round_ is None or interim else 0.0
        yield records.Vote(
            vote_id=token,
            battle_id=battle,
            voter=voter,
            winner=winner,
            weight=weight,
            left=left,
            date=cast_at.date(),
        )


def _imported_votes(weighing: Weighing) -> Iterator[records.Vote]:
    for token, battle, voter, winner, weight, left, date, reweighed in _rows(
        ImportedVote.objects.all(),
        "battle",
        "voter",
        "winner",
        "weight",
        "left",
        "date",
        "battle__source__reweigh",
    ):
        yield records.Vote(
            vote_id=token,
            battle_id=battle,
            voter=voter or None,
            winner=winner,
            weight=weighing.weight_of(token) if reweighed and weight else weight,
            left=left or None,
            date=date,
        )


def _prompts(prompts: QuerySet[Prompt], listed: set[str | None]) -> Iterator[records.Prompt]:
    for token, category, turns, prompt_set, context in _rows(
        prompts, "category__name", "turns", "prompt_set__name", "context"
    ):
        if token in listed:
            messages = [records.Message(**message) for message in context]
            yield records.Prompt(token, category, turns, prompt_set, messages or None)


def _outputs(outputs: QuerySet[Output], listed: set[str | None]) -> Iterator[records.Output]:
    rows = _rows(outputs, "prompt__token", "contestant__name", "turns")
    return (records.Output(*row) for row in rows if row[0] in listed)


def _left_out(weightless: int) -> dict[str, int]:
    ineligible = Vote.objects.filter(publishable_votes()).exclude(
        eligibility__in=[Eligibility.ELIGIBLE, Eligibility.GOLD]
    )
    left_out = dict(ineligible.values_list("eligibility").annotate(Count("id")))
    if weightless:
        left_out["zero_weight"] = weightless
    return left_out


def _sources() -> list[manifest.Source]:
    listed = []
    for source in Source.objects.order_by("id"):
        rounds = source.battles.values_list("round__name", flat=True).distinct()
        # Sorted here, as a database's order of names, and of NULL, depends on its locale and its make.
        for round_ in sorted(rounds, key=lambda name: name or ""):
            listed.append(manifest.Source(source.name, round_, source.credit))
    return listed
