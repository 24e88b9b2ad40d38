"""A round's two public documents: its protocol, fixed at the opening, and its record, fixed at the close."""

import hashlib
from datetime import date, datetime

from msgspec import Struct, json

from battles.models import Round
from humaneval_ratings.audit.findings import Interval
from humaneval_ratings.compare.sequential import Outcome
from humaneval_ratings.records import Stopping


class ProtocolModel(Struct):
    name: str
    exceptions: list[str]


class ProtocolSettings(Struct):
    system_prompt: str
    temperature: float
    max_tokens: int
    image_size: str


class ProtocolPart(Struct, omit_defaults=True):
    """`dimension` and `criterion` are None for overall preference, whose battles keep their categories."""

    dimension: str | None
    criterion: str | None
    category: str | None
    modality: str
    prompt_set: str
    prompts: int
    battles_per_model: int
    battles: int
    battles_sha256: str
    guidance: str | None = None
    examples: list[str] = []
    hide_prompt: bool = False
    reasons: list[str] | None = None  # in place of the round's


class Protocol(Struct, omit_defaults=True):
    """An extension names its first round in `extends`, its newcomers in `models`, and no other extension."""

    format: int
    round: str
    description: str
    opened: date
    models: list[ProtocolModel]
    parts: list[ProtocolPart]
    battles_per_model: int
    votes_per_battle: int
    counting: str
    qualification: bool
    generation: ProtocolSettings | None
    seed: int
    voters: str
    reveal: str
    extends: str | None = None
    opponents: list[ProtocolModel] = []
    baseline: str | None = None
    stop: str | None = None
    margin: float | None = None
    contests: int | None = None
    close: str | None = None
    close_at: datetime | None = None
    ask_why: str = "never"
    reasons: list[str] = []


class Progress(Struct):
    """One model in one part. A battle is complete once it has all its votes."""

    model: str
    dimension: str | None
    battles: int
    complete: int


class ContestVerdict(Struct):
    """One challenger against the baseline, in one dimension. `passed_over` lists positions."""

    model: str
    dimension: str | None
    verdict: Outcome
    win_rate: Interval
    votes: int
    passed_over: list[int]


class Closing(Struct, omit_defaults=True):
    format: int
    round: str
    closed: date
    protocol_sha256: str
    battles: int
    complete: int
    votes_wanted: int
    votes_counted: int
    shortfall: list[Progress]
    verdicts: list[ContestVerdict] = []


def protocol_of(round_: Round) -> Protocol:
    return json.decode(round_.protocol_bytes or b"", type=Protocol)


def stopping_rule(protocol: Protocol) -> Stopping | None:
    if not (protocol.baseline and protocol.margin and protocol.contests):
        return None
    return Stopping(protocol.baseline, protocol.margin, protocol.contests, protocol.votes_per_battle)


def protocol_digest(round_: Round) -> str:
    return hashlib.sha256(round_.protocol_bytes or b"").hexdigest()


def closing_of(round_: Round) -> Closing | None:
    return json.decode(round_.closing_bytes, type=Closing) if round_.closing_bytes else None


def documents(round_: Round) -> dict[str, bytes]:
    """By their names in a dump."""
    stored = {"protocol": round_.protocol_bytes, "closing": round_.closing_bytes}
    return {document_name(kind, round_.token): bytes(data) for kind, data in stored.items() if data}


def document_name(kind: str, round_token: str) -> str:
    return f"{kind}-{round_token}.json"
