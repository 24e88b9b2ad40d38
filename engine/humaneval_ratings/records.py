"""The lines of a dump's JSON Lines files. docs/dump-format.md describes every field."""

import datetime
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, json

FORMAT = 1

BATTLES_FILE = "battles.jsonl"
VOTES_FILE = "votes.jsonl"
PROMPTS_FILE = "prompts.jsonl"
OUTPUTS_FILE = "outputs.jsonl"
LABELS_FILE = "labels.jsonl"
LEADERBOARD_FILE = "leaderboard.json"
MANIFEST_FILE = "manifest.json"
AUDIT_FILE = "audit.json"
MARGINS_FILE = "margins.json"

MAX_NAME_LENGTH = 200
MAX_COUNT = 2**31 - 1
MAX_REASONS = 20
DEFAULT_MODALITY = "text"

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Side = Literal["model_a", "model_b"]
Winner = Literal["model_a", "model_b", "tie", "both_bad"]


class Style(Struct, frozen=True, gc=False):
    """What one output looks like, summed over its turns."""

    length: Count
    markdown: Count
    lists: Count
    headers: Count


class Stopping(Struct, frozen=True, gc=False):
    """The rule of a round that stops early. A contest is one challenger in one dimension."""

    baseline: Name
    margin: Annotated[float, Meta(gt=0, lt=0.5)]
    contests: Annotated[int, Meta(ge=1, le=MAX_COUNT)]
    votes_per_battle: Annotated[int, Meta(ge=1, le=MAX_COUNT)]


class Battle(Struct, kw_only=True, omit_defaults=True, gc=False):
    battle_id: Name
    category: Name
    prompt_id: Name | None = None
    model_a: Name
    model_b: Name
    style_a: Style | None = None
    style_b: Style | None = None
    round: Name | None = None
    dimension: Name | None = None
    modality: Name | None = None
    majority_of: Annotated[int, Meta(ge=1, le=MAX_COUNT)] | None = None
    output_a: Name | None = None
    output_b: Name | None = None
    extension: Name | None = None
    position: Annotated[int, Meta(ge=1, le=MAX_COUNT)] | None = None
    passed_over: bool | None = None
    stopping: Stopping | None = None


class Vote(Struct, kw_only=True, omit_defaults=True, gc=False):
    vote_id: Name
    battle_id: Name
    voter: Name | None = None
    winner: Winner
    weight: Annotated[float, Meta(ge=0, le=1)] = 1.0
    left: Side | None = None
    date: datetime.date | None = None
    reasons: Annotated[list[Name], Meta(max_length=MAX_REASONS)] | None = None


class Message(Struct):
    role: Literal["system", "user", "assistant"]
    content: str


class Media(Struct):
    """A picture, a sound or a video. `address` is a URL, or a path from the folder of a round's export."""

    digest: str
    type: str
    address: str


class Labels(Struct, omit_defaults=True):
    """How a prompt is classed. A line of prompts.jsonl reads as one too."""

    prompt_id: Name
    category: Name | None = None
    tags: list[Name] | None = None


class Prompt(Struct, omit_defaults=True):
    prompt_id: Name
    category: Name
    turns: list[str]
    prompt_set: Name | None = None
    context: list[Message] | None = None
    key: Name | None = None
    tags: list[Name] | None = None
    attachment: Media | None = None


class Output(Struct, omit_defaults=True):
    output_id: Name
    prompt_id: Name
    model: Name
    turns: list[str]
    media: Media | None = None


def write_records(path: Path, records: Iterable[Struct]) -> int:
    """Write one record a line, without holding them all, and return how many there were."""
    encoder = json.Encoder()
    remaining = iter(records)
    rows = 0
    with path.open("wb") as file:
        while batch := list(islice(remaining, 1000)):
            file.write(encoder.encode_lines(batch))
            rows += len(batch)
    return rows
