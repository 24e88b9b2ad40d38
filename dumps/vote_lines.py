"""The lines of votes.jsonl, from the site's votes and from imported history."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from msgspec import json

from battles.models import Round
from dumps.models import ImportedVote
from humaneval_ratings import records
from humaneval_ratings.arrays import Floats, Integers
from infra.columns import (
    ROWS_AT_ONCE,
    Column,
    Microseconds,
    coded,
    find,
    in_batches,
    objects,
    places_of,
    read_columns,
)
from infra.database import batches
from voting.models import FrozenWeight, Vote, Voter
from voting.quality.applying import Weighing
from voting.quality.rows import SIDE_CODES, SIDES, TOKENS, WINNER_CODES, WINNERS, BattleRows, VoteRows

_WINNERS = objects(WINNERS)
_SIDES = objects([side or None for side in SIDES])


@dataclass(frozen=True)
class VoteLines:
    """One entry a vote, but for the two arrays of tokens. Only the votes with weight are written."""

    token: Column
    battle: Integers  # a place in `battle_tokens`
    voter: Integers  # a place in `voter_tokens`
    winner: Integers
    left: Integers
    weight: Floats
    day: Column
    reasons: Column
    battle_tokens: Column
    voter_tokens: Column

    @property
    def weightless(self) -> int:
        return int(np.count_nonzero(self.weight == 0))

    @property
    def battles(self) -> Integers:
        """Those that the written votes lead to. Any more would be a trace of the votes left out."""
        return np.flatnonzero(np.bincount(self.battle[self.weight > 0]))

    def __iter__(self) -> Iterator[records.Vote]:
        order = np.argsort(self.token)
        for rows in in_batches(order[self.weight[order] > 0]):
            for token, battle, voter, winner, weight, left, day, reasons in zip(
                self.token[rows].tolist(),
                self.battle_tokens[self.battle[rows]].tolist(),
                self.voter_tokens[self.voter[rows]].tolist(),
                _WINNERS[self.winner[rows]].tolist(),
                self.weight[rows].tolist(),
                _SIDES[self.left[rows]].tolist(),
                self.day[rows].tolist(),
                self.reasons[rows].tolist(),
                strict=True,
            ):
                yield records.Vote(
                    vote_id=token.decode(),
                    battle_id=battle.decode(),
                    voter=voter.decode() or None,
                    winner=winner,
                    weight=weight,
                    left=left,
                    date=day,
                    reasons=reasons,
                )


def site_votes(
    votes: VoteRows, battles: BattleRows, unfrozen_weight: Floats, among: QuerySet[Vote]
) -> VoteLines:
    """`among` selects at least these votes. Once a round has closed, its frozen weights count."""
    voters = read_columns(Voter.objects.all(), id=("pk", np.int32), token=("token", TOKENS))
    half_written = Q(vote__showing__round__state=Round.State.CLOSING)
    settled = FrozenWeight.objects.filter(~half_written, vote__in=among)
    frozen = read_columns(settled, id=("pk", np.int64), weight=("weight", np.float64))
    place, chosen = find(votes.id, frozen["id"])
    weight = unfrozen_weight.copy()
    weight[place[chosen]] = frozen["weight"][chosen]
    return VoteLines(
        token=votes.token,
        battle=places_of(votes.battle, battles.id),
        voter=places_of(votes.voter, voters["id"]),
        winner=votes.winner,
        left=votes.left,
        weight=weight,
        day=votes.cast_at.astype("M8[D]"),
        reasons=_reasons(among, votes.id),
        battle_tokens=battles.token,
        voter_tokens=voters["token"],
    )


def imported_votes(weighing: Weighing) -> VoteLines:

    votes = read_columns(
        ImportedVote.objects.order_by("pk"),
        id=("pk", np.int64),
        token=("token", TOKENS),
        battle=("battle", TOKENS),
        voter=("voter", TOKENS),
        winner=(coded("winner", WINNER_CODES), np.int8),
        left=(coded("left", SIDE_CODES), np.int8),
        weight=("weight", np.float64),
        day=(Microseconds("date"), "M8[us]"),
        reweighed=("battle__source__reweigh", bool),
    )
    reweighed = votes["reweighed"] & (votes["weight"] > 0)
    own_place = np.arange(len(reweighed))
    return VoteLines(
        token=votes["token"],
        battle=own_place,
        voter=own_place,
        winner=votes["winner"],
        left=votes["left"],
        weight=np.where(reweighed, weighing.weights_of(votes["token"]), votes["weight"]),
        day=votes["day"].astype("M8[D]"),
        reasons=_reasons(ImportedVote.objects.all(), votes["id"]),
        battle_tokens=votes["battle"],
        voter_tokens=votes["voter"],
    )


def _reasons(table: QuerySet[Any], ids: Integers) -> Column:
    """For each of the sorted ids, a list or None. Equal lists are one object, as few of them differ."""
    decode = cache(json.decode)
    reasons = np.full(len(ids), None)
    given = table.filter(reasons__isnull=False).values_list("pk", Cast("reasons", TextField()))
    for batch in batches(given.iterator(ROWS_AT_ONCE)):
        place, chosen = find(ids, np.array([pk for pk, _ in batch]))
        reasons[place[chosen]] = objects([decode(text) for _, text in batch])[chosen]
    return reasons
