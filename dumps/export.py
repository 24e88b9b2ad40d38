"""Writing the counted votes and their battles. Rows go in token order, which hides time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from operator import attrgetter
from pathlib import Path

from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from msgspec import json, structs

from battles.models import Battle, Category, Modality, Output, Prompt, Round
from battles.pool import playable_prompts
from battles.tokens import new_token
from battles.visibility import finished_rounds
from dumps.models import Dump, ImportedBattle, ImportedLabels, ImportedVote, Source
from dumps.texts import Wanted, in_token_order, write_labels, write_texts
from dumps.weighing import weigh_in_cut
from humaneval_ratings import manifest, records
from infra.database import consistent_cut
from rounds.contests import WeightOf
from rounds.publication import Filing, round_fields, sealed_prompts, sealed_texts, write_round_documents
from voting.models import Eligibility, Showing, Vote
from voting.quality.applying import Weighing
from voting.visibility import publishable_votes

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
            listed.site_battles(_battles(counted, finished_rounds())),
            _history(listed),
            key=attrgetter("battle_id"),
        )
        records.write_records(folder / records.BATTLES_FILE, battles)
        prompts = Prompt.objects.exclude(pk__in=sealed_prompts())
        if settings.ARENA_WITHHOLD_TEXTS:
            prompts = prompts.exclude(pk__in=playable_prompts())
        write_texts(folder, listed.texts, prompts, sealed_texts(_last_dump_before))
        write_labels(folder, listed.texts)
        write_round_documents(folder)
        return Export(cutoff, _left_out(publishable_votes(), listed.weightless), _sources(), weighing)


def export_rounds(folder: Path, rounds: QuerySet[Round], *, texts: bool) -> Export:
    """Their battles and counted votes, for their organisers. Until the close, the weights are 1."""
    with consistent_cut():
        cutoff = timezone.now()
        in_rounds = Q(showing__round__in=rounds)
        counted = Vote.objects.filter(in_rounds, showing__place=Showing.Place.COUNTED)
        listed = _Listed()
        records.write_records(folder / records.VOTES_FILE, listed.votes(_under_new_tokens(counted)))
        records.write_records(folder / records.BATTLES_FILE, listed.site_battles(_battles(counted, rounds)))
        if texts:
            write_texts(folder, listed.texts, Prompt.objects.all(), for_organisers=True)
        write_labels(folder, listed.texts, for_organisers=True)
        write_round_documents(folder, rounds)
        unseated = Vote.objects.filter(in_rounds, eligibility=Eligibility.ELIGIBLE).count() - counted.count()
        return Export(cutoff, _left_out(in_rounds, unseated), [], Weighing({}, [], []))


def _under_new_tokens(counted: QuerySet[Vote]) -> Iterator[records.Vote]:
    """Organisers can tell an invitee by the number of their votes, and must not get their public token by it.

    Published votes lead back to that token, so their voters get other tokens than on the rest.
    """

    def renamed(votes: QuerySet[Vote]) -> Iterator[records.Vote]:
        tokens: dict[str | None, str] = defaultdict(new_token)
        for vote in _votes(votes, lambda token: 1.0, interim=True):
            yield structs.replace(vote, voter=tokens[vote.voter])

    published = Q(showing__round__in=finished_rounds())
    parts = renamed(counted.filter(published)), renamed(counted.exclude(published))
    return merge(*parts, key=attrgetter("vote_id"))


def _last_dump_before(moment: datetime) -> datetime | None:
    return Dump.objects.filter(cutoff__lte=moment).values_list("cutoff", flat=True).first()


class _Listed:
    """The tokens that published votes lead to. Anything more would be a trace of the votes left out."""

    def __init__(self) -> None:
        self.battles: set[str] = set()
        self.texts = Wanted()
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
                self.texts.prompts.add(battle.prompt_id)
                self.texts.outputs.update((battle.output_a, battle.output_b))
                yield battle
            elif battle.passed_over:  # without it, its contest would seem to wait for it
                yield battle


def _battles(counted: QuerySet[Vote], rounds: QuerySet[Round]) -> Iterator[records.Battle]:
    """Those of the votes, and those that the rounds passed over."""
    battles = Battle.objects.filter(pk__in=counted.values("showing__battle"))
    passed_over = Battle.objects.filter(round__in=rounds, passed_over=True)
    if passed_over.exists():
        battles |= Battle.objects.filter(pk__in=passed_over)
    outputs = {
        pk: (token, model, None if counts[0] is None else records.Style(*counts))
        for token, pk, model, *counts in in_token_order(
            Output.objects.all(), "pk", "contestant__name", *STYLE_COUNTS
        )
    }
    of_rounds, open_arena = round_fields(), Filing()
    for token, a, b, prompt, category, modality, round_, dimension, position, passed in in_token_order(
        battles,
        "output_a",
        "output_b",
        "prompt__token",
        "prompt__category__name",
        "prompt__category__modality",
        "round__name",
        "dimension__name",
        "position",
        "passed_over",
    ):
        (output_a, model_a, style_a), (output_b, model_b, style_b) = outputs[a], outputs[b]
        filing = of_rounds.get((round_, dimension), open_arena)
        yield records.Battle(
            battle_id=token,
            category=filing.category or category,
            prompt_id=prompt,
            model_a=model_a,
            model_b=model_b,
            style_a=style_a,
            style_b=style_b,
            round=filing.round,
            dimension=dimension,
            modality=None if modality == Modality.TEXT else modality,
            majority_of=filing.majority_of,
            output_a=output_a,
            output_b=output_b,
            extension=filing.extension,
            position=position,
            passed_over=passed or None,
            stopping=filing.stopping,
        )


def _history(listed: _Listed) -> Iterator[records.Battle]:
    """A board has one modality, so a category that the site or another import uses for another is renamed."""
    decoder, labelled = json.Decoder(records.Battle), ImportedLabels.objects.exists()
    taken: dict[tuple[str | None, str, str | None], str] = {
        (None, name, None): modality for name, modality in Category.objects.values_list("name", "modality")
    }
    for token, record in in_token_order(ImportedBattle.objects.all(), "record"):
        if token in listed.battles or '"passed_over":true' in record:
            battle = decoder.decode(record)
            modality = battle.modality or records.DEFAULT_MODALITY
            if taken.setdefault((battle.round, battle.category, battle.dimension), modality) != modality:
                name = f"{modality}: {battle.category}"[: records.MAX_NAME_LENGTH]
                battle = structs.replace(battle, category=name)
            if labelled:
                listed.texts.prompts.add(battle.prompt_id)
            yield battle


def _votes(votes: QuerySet[Vote], weight_of: WeightOf, *, interim: bool = False) -> Iterator[records.Vote]:
    showing = ("showing__battle__token", "showing__voter__token", "showing__left", "showing__round")
    for token, winner, cast_at, reasons, weight, battle, voter, left, round_ in in_token_order(
        votes, "winner", "cast_at", "reasons", "frozen__weight", *showing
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
            reasons=reasons,
        )


def _imported_votes(weighing: Weighing) -> Iterator[records.Vote]:
    for token, battle, voter, winner, weight, left, date, reasons, reweighed in in_token_order(
        ImportedVote.objects.all(),
        "battle",
        "voter",
        "winner",
        "weight",
        "left",
        "date",
        "reasons",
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
            reasons=reasons,
        )


def _left_out(among: Q, weightless: int) -> dict[str, int]:
    ineligible = Vote.objects.filter(among).exclude(eligibility__in=[Eligibility.ELIGIBLE, Eligibility.GOLD])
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
