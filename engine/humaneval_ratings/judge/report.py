"""What `humaneval-ratings judge` finds. Intervals are 95%, with prompts as the unit."""

from msgspec import Struct

from ..audit.findings import Interval
from ..leaderboard import BoardKey


class Lean(Struct, frozen=True):
    """The share of decided votes that went one way: the judge's, and the people's on the same battles."""

    judge: Interval
    human: Interval | None


class Placing(Struct, frozen=True):
    model: str
    human_rating: float
    judge_rating: float
    human_rank: int
    judge_rank: int


class Ranking(BoardKey, frozen=True, kw_only=True):
    """Both from single votes on the matched battles. The models are in the people's order."""

    kendall_tau: float | None
    models: list[Placing]


class JudgeReport(Struct, frozen=True, kw_only=True):
    """`battles` have votes in both folders. Agreement is over pairs of votes on one of them."""

    battles: int
    prompts: int
    human_only: int
    judge_only: int
    agreement: Interval | None
    agreement_without_ties: Interval | None
    human_agreement: Interval | None
    human_agreement_without_ties: Interval | None
    first_side: Lean | None
    longer: Lean | None
    rankings: list[Ranking]
