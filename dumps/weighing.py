"""Weighing the site's votes, together with those of the sources that were imported to be reweighed."""

from array import array
from dataclasses import replace

import numpy as np
from msgspec import json

from battles.models import Round
from dumps.models import ImportedVote, Source
from humaneval_ratings import records
from infra.columns import ROWS_AT_ONCE, Column, Microseconds, coded, find, read_columns
from infra.database import consistent_cut
from voting.models import Showing, Vote
from voting.quality.applying import Weighing, apply_pipeline
from voting.quality.collecting import Collector, Person, SourceBattles, SourceVotes, number_as_met, numbering
from voting.quality.rows import SIDE_CODES, TOKENS, WINNER_CODES, BattleRows, VoteRows
from voting.quality.site_votes import EPOCH, SECOND, collect_site_votes, read_evidence


def weigh_votes(round_: Round | None = None) -> Weighing:
    """Weigh the public votes as of now, and that round's if it is private. Nothing is written yet."""
    with consistent_cut():
        return weigh_rows(*read_evidence(round_), round_)


def weigh_rows(battles: BattleRows, votes: VoteRows, round_: Round | None = None) -> Weighing:
    """As `weigh_votes`, for a caller that is inside a consistent cut and has read the evidence."""
    collector = Collector()
    collect_site_votes(collector, battles, votes, round_)
    for source in Source.objects.filter(reweigh=True).order_by("pk"):
        tokens, imported = _battles_of(source)
        collector.add(imported, _votes_of(source, tokens))
    vacated = Vote.objects.filter(
        showing__round__state=Round.State.OPEN, showing__place=Showing.Place.VACATED
    )
    return replace(apply_pipeline(collector), vacated=frozenset(vacated.values_list("token", flat=True)))


def _battles_of(source: Source) -> tuple[Column, SourceBattles]:
    """With their tokens."""
    decoder = json.Decoder(records.Battle)
    boards, prompts, models = numbering(), numbering(), numbering()
    tokens, numbers = bytearray(), array("i")
    for pk, record in source.battles.order_by("pk").values_list("pk", "record").iterator(ROWS_AT_ONCE):
        battle = decoder.decode(record)
        question = (battle.round, battle.dimension, battle.modality or records.DEFAULT_MODALITY)
        # Where the prompt is unknown, the battle stands in for it.
        prompt = -pk if battle.prompt_id is None else prompts[battle.prompt_id]
        numbers.extend(
            (boards[question, battle.category], prompt, models[battle.model_a], models[battle.model_b])
        )
        tokens += battle.battle_id.encode()
    board, prompt_of, a, b = np.frombuffer(numbers, np.int32).reshape(-1, 4).T
    characters = np.zeros(len(board), np.int32)
    battles = SourceBattles(list(boards), list(models), board, prompt_of, a, b, characters)
    return np.frombuffer(tokens, TOKENS), battles


def _votes_of(source: Source, battle_tokens: Column) -> SourceVotes:
    # A vote without a voter cannot be judged.
    votes = read_columns(
        ImportedVote.objects.filter(battle__source=source, weight__gt=0).exclude(voter=""),
        token=("token", TOKENS),
        voter=("voter", TOKENS),
        battle=("battle", TOKENS),
        winner=(coded("winner", WINNER_CODES), np.int8),
        left=(coded("left", SIDE_CODES), np.int8),
        day=(Microseconds("date"), "M8[us]"),
    )
    # Within a day, tokens give a random order, where the file's order might be by battle and look like a
    # change of habit. Votes without a date come last.
    order = np.lexsort([votes["token"], votes["day"]])
    votes = {name: votes.pop(name)[order] for name in list(votes)}
    voters, voter = number_as_met(votes["voter"])
    first_seen = (votes["day"][np.unique(voter, return_index=True)[1]] - EPOCH) / SECOND
    by_token = np.argsort(battle_tokens)
    unknown = np.full(len(voter), np.nan)
    return SourceVotes(
        people=[
            Person(token, since, source=source.name)
            for token, since in zip(voters.astype(str).tolist(), first_seen.tolist(), strict=True)
        ],
        token=votes["token"],
        voter=voter,
        battle=by_token[find(battle_tokens[by_token], votes["battle"])[0]],
        winner=votes["winner"],
        left=votes["left"],
        counted=np.ones(len(voter), bool),
        gold_task=np.full(len(voter), -1, np.int32),
        gold_answer=np.zeros(len(voter), np.int32),
        seconds=unknown,
        cast_at=unknown,
    )
