"""The site's battles and votes, read once for both the weighing and the export."""

from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from battles.models import Battle
from battles.tokens import TOKEN_LENGTH
from humaneval_ratings.arrays import Flags, Integers
from infra.columns import Column, Microseconds, coded, or_zero, read_columns
from voting.models import Eligibility, Side, Vote, Winner

TOKENS = f"S{TOKEN_LENGTH}"
WINNERS: list[str] = list(Winner.values)
SIDES: list[str] = [*Side.values, ""]
WINNER_CODES = {winner: code for code, winner in enumerate(WINNERS)}
SIDE_CODES = {side: code for code, side in enumerate(SIDES)}


@dataclass(frozen=True)
class BattleRows:
    """One entry a battle, in the order of their ids. Other tables are referred to by id, or by 0 for none."""

    id: Integers
    token: Column
    prompt: Integers
    output_a: Integers
    output_b: Integers
    round: Integers
    dimension: Integers
    position: Integers
    passed_over: Flags


@dataclass(frozen=True)
class VoteRows:
    """One entry a vote, in the order they were cast. Other tables are referred to as in `BattleRows`."""

    id: Integers
    token: Column
    winner: Integers  # a place in WINNERS
    left: Integers  # a place in SIDES
    eligible: Flags
    taken: Column  # a duration
    cast_at: Column  # a moment
    voter: Integers
    battle: Integers
    round: Integers
    gold_task: Integers

    def only(self, chosen: Flags) -> "VoteRows":
        return VoteRows(**{name: column[chosen] for name, column in vars(self).items()})


def read_battles(battles: QuerySet[Battle]) -> BattleRows:
    columns = read_columns(
        battles.order_by("pk"),
        id=("pk", np.int64),
        token=("token", TOKENS),
        prompt=("prompt", np.int32),
        output_a=("output_a", np.int32),
        output_b=("output_b", np.int32),
        round=(or_zero("round"), np.int32),
        dimension=(or_zero("dimension"), np.int32),
        position=(or_zero("position"), np.int32),
        passed_over=("passed_over", bool),
    )
    return BattleRows(**columns)


def read_votes(votes: QuerySet[Vote]) -> VoteRows:
    columns = read_columns(
        votes.order_by("showing_id"),  # so the database walks both tables side by side, and sorts nothing
        id=("pk", np.int64),
        token=("token", TOKENS),
        winner=(coded("winner", WINNER_CODES), np.int8),
        left=(coded("showing__left", SIDE_CODES), np.int8),
        eligible=(coded("eligibility", {Eligibility.ELIGIBLE: 1}), bool),
        taken=(Microseconds("time_to_vote"), "m8[us]"),
        cast_at=(Microseconds("cast_at"), "M8[us]"),
        voter=("showing__voter", np.int32),
        battle=("showing__battle", np.int32),
        round=(or_zero("showing__round"), np.int32),
        gold_task=(or_zero("showing__gold_task"), np.int32),
    )
    order = np.argsort(columns["id"], kind="stable")
    return VoteRows(**{name: columns.pop(name)[order] for name in list(columns)})
