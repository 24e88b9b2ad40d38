"""Writing the counted votes and their battles. Rows go in token order, which hides time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import merge
from operator import attrgetter
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from battles.models import Battle, Prompt, Round
from battles.pool import playable_prompts
from battles.tokens import new_token
from battles.visibility import finished_rounds
from dumps.battle_lines import imported_battles, site_battles
from dumps.models import Dump, Source
from dumps.texts import Wanted, write_labels, write_texts
from dumps.vote_lines import VoteLines, imported_votes, site_votes
from dumps.weighing import weigh_rows
from humaneval_ratings import manifest, records
from humaneval_ratings.arrays import Flags, Integers
from infra.columns import Column
from infra.database import consistent_cut
from rounds.publication import sealed_prompts, sealed_texts, write_round_documents
from voting.models import Eligibility, Showing, Vote
from voting.quality.applying import Weighing
from voting.quality.rows import TOKENS, BattleRows, VoteRows, read_battles, read_votes
from voting.quality.site_votes import read_evidence
from voting.visibility import publishable_votes


@dataclass(frozen=True)
class Export:
    """What the manifest says about the cut, and how its votes were weighed."""

    cutoff: datetime
    left_out: dict[str, int]
    sources: list[manifest.Source]
    weighing: Weighing
    # The ids, tokens and outputs of the site's battles, for the explorer's index, which takes them out.
    battles: dict[str, Column]


def export_files(folder: Path, written: Callable[[Path], None] = lambda path: None) -> Export:
    """`written` is told of each large file as soon as it is whole."""
    with consistent_cut():
        cutoff = timezone.now()
        battles, votes = read_evidence()
        weighing = weigh_rows(battles, votes)
        in_finished_round = _in_rounds(votes.round, finished_rounds())
        votes = votes.only(votes.eligible & ((votes.round == 0) | in_finished_round))
        # In a closed round, a vote without a frozen weight had no place at the close.
        weights = np.where(votes.round == 0, weighing.weights_of(votes.token), 0)
        own = site_votes(votes, battles, weights, among=Vote.objects.all())
        imported = imported_votes(weighing)
        records.write_records(folder / records.VOTES_FILE, merge(own, imported, key=attrgetter("vote_id")))
        written(folder / records.VOTES_FILE)
        texts = Wanted()
        lines = merge(
            site_battles(battles, own.battles, _passed_over(battles, finished_rounds()), texts),
            imported_battles(imported.battle_tokens[imported.battles], texts),
            key=attrgetter("battle_id"),
        )
        records.write_records(folder / records.BATTLES_FILE, lines)
        written(folder / records.BATTLES_FILE)
        prompts = Prompt.objects.exclude(pk__in=sealed_prompts())
        if settings.ARENA_WITHHOLD_TEXTS:
            prompts = prompts.exclude(pk__in=playable_prompts())
        write_texts(folder, texts, prompts, sealed_texts(_last_dump_before))
        written(folder / records.OUTPUTS_FILE)
        write_labels(folder, texts)
        write_round_documents(folder)
        left_out = _left_out(publishable_votes(), own.weightless + imported.weightless)
        return Export(cutoff, left_out, _sources(), weighing, _keys_of(battles))


def export_rounds(folder: Path, rounds: QuerySet[Round], *, texts: bool) -> Export:
    """Their battles and counted votes, for their organisers. Until the close, the weights are 1."""
    with consistent_cut():
        cutoff = timezone.now()
        in_rounds = Q(showing__round__in=rounds)
        counted = Vote.objects.filter(in_rounds, showing__place=Showing.Place.COUNTED)
        battles = read_battles(Battle.objects.filter(round__in=rounds))
        votes = read_votes(counted)
        own = site_votes(votes, battles, np.ones(len(votes.id)), among=counted)
        records.write_records(folder / records.VOTES_FILE, _under_new_tokens(own, votes))
        wanted = Wanted()
        lines = site_battles(battles, own.battles, _passed_over(battles, rounds), wanted)
        records.write_records(folder / records.BATTLES_FILE, lines)
        if texts:
            write_texts(folder, wanted, Prompt.objects.all(), for_organisers=True)
        write_labels(folder, wanted, for_organisers=True)
        write_round_documents(folder, rounds)
        unseated = Vote.objects.filter(in_rounds, eligibility=Eligibility.ELIGIBLE).count() - len(votes.id)
        return Export(cutoff, _left_out(in_rounds, unseated), [], Weighing({}, [], []), _keys_of(battles))


def _keys_of(battles: BattleRows) -> dict[str, Column]:
    return {"id": battles.id, "token": battles.token, "a": battles.output_a, "b": battles.output_b}


def _under_new_tokens(lines: VoteLines, votes: VoteRows) -> VoteLines:
    """Organisers can tell an invitee by the number of their votes, and must not get their public token by it.

    Published votes lead back to that token, so their voters get other tokens than on the rest.
    """
    published = _in_rounds(votes.round, finished_rounds())
    distinct, voter = np.unique(2 * lines.voter + published, return_inverse=True)
    return replace(lines, voter=voter, voter_tokens=np.array([new_token() for _ in distinct], TOKENS))


def _in_rounds(round_ids: Integers, rounds: QuerySet[Round]) -> Flags:
    return np.isin(round_ids, list(rounds.values_list("pk", flat=True)))


def _passed_over(battles: BattleRows, rounds: QuerySet[Round]) -> Integers:
    return np.flatnonzero(battles.passed_over & _in_rounds(battles.round, rounds))


def _last_dump_before(moment: datetime) -> datetime | None:
    return Dump.objects.filter(cutoff__lte=moment).values_list("cutoff", flat=True).first()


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
