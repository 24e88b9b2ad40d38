"""The contents of audit.json. Everything is about the raw ratings; None means that it cannot be told."""

from msgspec import Struct

from ..files import decode_document
from ..leaderboard import BoardKey, Inputs, Parameters
from ..records import AUDIT_FILE


class Interval(Struct, frozen=True):
    """An estimate and its 95% interval."""

    value: float
    lower: float
    upper: float


class LeftBias(Struct, frozen=True):
    votes: int  # with a known left side, ties included
    share: Interval | None  # of decided votes, won by the left side
    points: Interval  # what standing on the left is worth, given the models' strengths


class Widening(Struct, frozen=True):
    """The median model's interval width, as a multiple of its width when resampling by vote."""

    by_prompt: float | None
    by_voter: float | None
    prompts: int
    voters: int | None


class TopTwo(Struct, frozen=True):
    """Dropping `votes_to_swap` chosen votes puts the runner-up ahead, by `gap_after` points in a refit."""

    leader: str
    runner_up: str
    gap: float
    votes_to_swap: int | None
    gap_after: float | None


class VoterInfluence(Struct, frozen=True):
    """Without this voter, `model` moves by `shift` points in a refit, and no model moves more."""

    voter: str
    votes: int
    model: str
    shift: float
    changes_leader: bool


class ModelShare(Struct, frozen=True):
    model: str
    battles: int
    share: float


class WinRate(Struct, frozen=True):
    """The favourite's score, with ties as halves, where its predicted chance is from `low` up to `high`."""

    low: float
    high: float
    votes: int
    predicted: float
    observed: float


class PairMisfit(Struct, frozen=True):
    """`z` is the gap between the observed and the predicted score, in standard errors."""

    favourite: str
    opponent: str
    votes: int
    predicted: float
    observed: float
    z: float


class Agreement(Struct, frozen=True):
    """Among pairs of votes by different voters on one battle. Both kinds of tie are one choice."""

    battles: int
    pairs: int
    observed: float
    by_chance: float
    without_ties: float | None


class ModelShift(Struct, frozen=True):
    model: str
    shift: float


class Unweighted(BoardKey, frozen=True, kw_only=True):
    """How many points each rating moves if every vote in the file weighs 1, furthest first."""

    lighter_votes: int  # on this board, with a weight below 1
    ignored_votes: int  # those of them that have a weight of 0
    changes_leader: bool
    shifts: list[ModelShift]


class BoardAudit(BoardKey, frozen=True, kw_only=True):
    votes: int
    battles: int
    left_bias: LeftBias | None
    widening: Widening
    top_two: TopTwo
    most_influential_voter: VoterInfluence | None
    battle_shares: list[ModelShare]
    islands: list[list[str]]  # the groups of models with no chain of battles to the largest
    win_rates: list[WinRate]
    worst_pairs: list[PairMisfit]
    agreement: Agreement | None


class Audit(Struct, frozen=True, omit_defaults=True):
    """`left_out` counts, by reason, the votes that are not in the files. Only their publisher can know it."""

    format: int
    method: int
    parameters: Parameters
    inputs: Inputs
    boards: list[BoardAudit]
    unweighted: list[Unweighted] | None = None  # for the same boards; absent from the audits of engine 0.1
    left_out: dict[str, int] | None = None


def decode_audit(data: bytes) -> Audit:
    return decode_document(data, Audit, AUDIT_FILE)
