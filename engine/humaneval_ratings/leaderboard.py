"""The contents of leaderboard.json."""

import math
from typing import Literal, get_args

from msgspec import Struct

from .errors import InputError
from .files import decode_document
from .records import LEADERBOARD_FILE

METHOD = 1
RIDGE = 0.001
MAX_BOOTSTRAP = 10_000
POINTS_PER_LOG_ODDS = 400 / math.log(10)
CENTRE = 1000

Resample = Literal["vote", "battle", "prompt", "voter"]


class Parameters(Struct, frozen=True):
    """Everything, besides the two input files, that the numbers depend on."""

    seed: int = 42
    bootstrap: int = 100
    resample: Resample = "vote"
    min_votes: int = 100
    ridge: float = RIDGE

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**63:
            raise InputError(f"seed must be from 0 to 2^63 - 1, not {self.seed}")
        if not 1 <= self.bootstrap <= MAX_BOOTSTRAP:
            raise InputError(f"bootstrap must be from 1 to {MAX_BOOTSTRAP:,} draws, not {self.bootstrap}")
        if self.resample not in get_args(Resample):
            raise InputError(f"resample must be vote, battle, prompt or voter, not {self.resample!r}")
        if not 0 <= self.min_votes < 2**63:
            raise InputError(f"min_votes must be from 0 to 2^63 - 1, not {self.min_votes}")
        if self.ridge != RIDGE:
            raise InputError(f"method {METHOD} fixes the ridge at {RIDGE}, not {self.ridge}")


class Estimate(Struct, frozen=True):
    """A rating in points, its 95% interval, and its rank band (None when the model is unranked)."""

    rating: float
    lower: float
    upper: float
    rank: int | None
    rank_worst: int | None


class RatedModel(Struct, frozen=True):
    model: str
    votes: int
    provisional: bool
    connected: bool
    separated: bool
    raw: Estimate
    style_controlled: Estimate | None


class StyleCoefficients(Struct, frozen=True):
    """Log-odds per unit of each style covariate."""

    length: float
    markdown: float
    lists: float
    headers: float


class BoardKey(Struct, frozen=True):
    """What names a board. `category` is None on a board that pools categories."""

    round: str | None
    category: str | None
    dimension: str | None
    modality: str

    @property
    def title(self) -> str:
        parts = (self.round, self.category or f"all {self.modality} categories", self.dimension)
        return " / ".join(part for part in parts if part)


class Board(BoardKey, frozen=True, kw_only=True):
    """One rated table. With `majority`, it gives the odds of winning a majority and not a single vote."""

    majority: bool = False
    votes: int
    style_coefficients: StyleCoefficients | None
    models: list[RatedModel]


class Inputs(Struct, frozen=True):
    """Digests of the two files, taken after unpacking any gzip."""

    battles_sha256: str
    votes_sha256: str


class Leaderboard(Struct, frozen=True):
    format: int
    method: int
    parameters: Parameters
    inputs: Inputs
    boards: list[Board]


def decode_leaderboard(data: bytes) -> Leaderboard:
    return decode_document(data, Leaderboard, LEADERBOARD_FILE)


def expected_score(lead: float) -> float:
    """The share of the points that a lead in rating predicts, with ties as halves."""
    return (1 + math.tanh(lead / POINTS_PER_LOG_ODDS / 2)) / 2
