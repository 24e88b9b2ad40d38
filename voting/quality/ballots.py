"""What a pipeline is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from humaneval_ratings.arrays import Flags, Floats, Integers
from voting.quality.parameters import Parameters


@dataclass(frozen=True)
class Skips:
    """One entry a skipped battle."""

    voter: Integers
    question: Integers
    model_a: Integers
    model_b: Integers


@dataclass(frozen=True)
class Ballots:
    """One entry a vote, each voter's in the order they were cast. Everything is numbered from 0."""

    voter: Integers
    question: Integers  # a round, dimension and modality: what its categories' boards have in common
    board: Integers  # a category of one question
    prompt: Integers  # a prompt on one board; the battle where the prompt is unknown
    battle: Integers
    model_a: Integers
    model_b: Integers
    choice: Integers  # 1 for model_a, -1 for model_b, 0 for either kind of tie
    left: Integers  # 1 where model_a was on the left, -1 where model_b was, 0 where unknown
    counted: Flags  # False where it is only evidence about its voter, as a provisional or gold vote is
    gold_task: Integers  # -1 for an ordinary vote
    gold_answer: Integers  # the right `choice` for a gold task
    seconds: Floats  # taken to vote; NaN where unknown
    characters: Floats  # in the shorter output; 0 where unknown
    cast_at: Floats  # seconds since 1970; NaN where unknown
    skips: Skips
    joined_at: Floats  # one entry a voter: seconds since 1970; NaN where unknown
    models: list[str]

    def __len__(self) -> int:
        return len(self.voter)

    @property
    def voters(self) -> int:
        return len(self.joined_at)


@dataclass(frozen=True)
class Finding:
    """What staff see about one voter."""

    score: float  # from 0 to 1
    concern: str = ""  # a short label, shared by voters who seem to act together
    evidence: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Verdict:
    weights: Floats  # one a vote, from 0 to 1. They are published, so keep to a few steps.
    findings: dict[int, Finding] = field(default_factory=dict)  # by voter
    doubtful_gold: list[int] = field(default_factory=list)  # tasks that good voters keep failing


Pipeline = Callable[[Ballots, Parameters], Verdict]
