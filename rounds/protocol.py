"""A round's two public documents: its protocol, fixed at the opening, and its record, fixed at the close."""

import hashlib
from datetime import date

from msgspec import Struct, json

from battles.models import Round


class ProtocolModel(Struct):
    name: str
    exceptions: list[str]


class ProtocolSettings(Struct):
    system_prompt: str
    temperature: float
    max_tokens: int
    image_size: str


class ProtocolPart(Struct):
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


class Protocol(Struct):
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


class Progress(Struct):
    """One model in one part. A battle is complete once it has all its votes."""

    model: str
    dimension: str | None
    battles: int
    complete: int


class Closing(Struct):
    format: int
    round: str
    closed: date
    protocol_sha256: str
    battles: int
    complete: int
    votes_wanted: int
    votes_counted: int
    shortfall: list[Progress]


def protocol_of(round_: Round) -> Protocol:
    return json.decode(round_.protocol_bytes or b"", type=Protocol)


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
