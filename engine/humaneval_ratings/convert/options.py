"""What a user can say about a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..records import Winner

COLUMN_ROLES = {
    "model_a": "the first model's name",
    "model_b": "the second model's name",
    "winner": "the outcome, or the winning model's name",
    "score_a": "the first model's score or rank, in place of a winner",
    "score_b": "the second model's score or rank",
    "voter": "who voted",
    "prompt": "the prompt's id or text",
    "category": "the category, each of which gets a board",
    "weight": "the vote's weight, from 0 to 1",
    "date": "the day or time of the vote",
    "vote_id": "an id that no two rows share",
    "battle_id": "an id shared by votes on the same two outputs",
    "text_a": "the first model's output, for style counts",
    "text_b": "the second model's output",
}

Outcome = Winner | Literal["no_vote"]
StyleSource = Literal["texts", "metadata", "none"]


@dataclass(frozen=True)
class Options:
    """What the user says about a table. It overrides what the layout says."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a role in COLUMN_ROLES, to a column's name
    outcomes: Mapping[Outcome, Sequence[str]] = field(default_factory=dict)
    a_is_left: bool = False
    date_format: str | None = None
    style: StyleSource = "texts"
    lower_wins: bool = False  # of two scores, as with ranks
    keep_ids: bool = False  # the table's own battle ids, in place of ids made from content
