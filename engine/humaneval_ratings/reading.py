"""Reading a dump's lines one by one. Every message about a bad line is worded here."""

import codecs
from collections.abc import Container, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from .errors import InputError, quoted
from .files import open_bytes
from .records import (
    DEFAULT_MODALITY,
    LABELS_FILE,
    MAX_REASONS,
    PROMPTS_FILE,
    Battle,
    Labels,
    Output,
    Prompt,
    Vote,
)

MAX_LINE_BYTES = 1 << 20
MAX_TEXT_BYTES = 64 << 20
MAX_MODELS = 2000
ESCAPED_NUL = rb"\u0000"
JSON_SPACE = b" \t\r\n"

Record = TypeVar("Record", Battle, Vote)
Text = TypeVar("Text", Prompt, Output, Labels)

_FIELD_RULES = {
    "winner": "winner must be model_a, model_b, tie or both_bad",
    "weight": "weight must be a number from 0 to 1",
    "left": "left must be model_a or model_b",
    "date": "date must be a real day, written as YYYY-MM-DD",
    "reasons": f"reasons must be a list of at most {MAX_REASONS} names",
}


def existing_copies(folder: Path, name: str) -> list[Path]:
    """The dump's file of that name, plain and gzipped, as far as they are there."""
    return [path for path in (folder / name, folder / f"{name}.gz") if path.is_file()]


def find_file(folder: Path, name: str) -> Path:
    """The dump's file of that name, plain or gzipped."""
    if copies := existing_copies(folder, name):
        return copies[0]
    raise InputError(f"{folder}: there is no {name} or {name}.gz here")


def read_battles(path: Path) -> Iterator[Battle]:
    """Yield each battle, raising InputError at the first bad line."""
    seen: set[str] = set()
    models: set[str] = set()
    modalities: dict[tuple[str | None, str, str | None], str] = {}
    for line, battle in _numbered_records(path, Battle):
        if battle.battle_id in seen:
            raise InputError.at(path, line, f"battle_id {quoted(battle.battle_id)} is repeated")
        if battle.model_a == battle.model_b:
            raise InputError.at(path, line, f"model {quoted(battle.model_a)} is set against itself")
        models.update((battle.model_a, battle.model_b))
        if len(models) > MAX_MODELS:
            raise InputError.at(path, line, f"more than {MAX_MODELS:,} models, which is the limit")
        modality = battle.modality or DEFAULT_MODALITY
        earlier = modalities.setdefault((battle.round, battle.category, battle.dimension), modality)
        if earlier != modality:
            cause = f"modality {quoted(modality)} in category {quoted(battle.category)}"
            raise InputError.at(path, line, f"{cause}, whose earlier battles have {quoted(earlier)}")
        seen.add(battle.battle_id)
        yield battle


def read_votes(path: Path, battle_ids: Container[str]) -> Iterator[Vote]:
    """Yield each vote, raising InputError at the first bad line."""
    seen: set[str] = set()
    for line, vote in _numbered_records(path, Vote):
        if vote.vote_id in seen:
            raise InputError.at(path, line, f"vote_id {quoted(vote.vote_id)} is repeated")
        if vote.battle_id not in battle_ids:
            cause = f"unknown battle: battle_id {quoted(vote.battle_id)} is not in the battles file"
            raise InputError.at(path, line, cause)
        seen.add(vote.vote_id)
        yield vote


def read_labels(folder: Path) -> dict[str | None, Labels]:
    """By prompt: from the labels file or else from the prompts file. Empty if the folder has neither."""
    paths = existing_copies(folder, LABELS_FILE) or existing_copies(folder, PROMPTS_FILE)
    return {labels.prompt_id: labels for path in paths[:1] for labels in read_texts(path, Labels)}


def read_texts(path: Path, kind: type[Text]) -> Iterator[Text]:
    """Yield each prompt, output or set of labels, raising InputError at the first bad line."""
    decode = msgspec.json.Decoder(kind).decode
    with open_bytes(path) as file:
        for line, text in enumerate(iter(lambda: file.readline(MAX_TEXT_BYTES + 1), b""), start=1):
            if len(text) > MAX_TEXT_BYTES:
                raise InputError.at(path, line, f"the line is over the limit of {MAX_TEXT_BYTES:,} bytes")
            if content := text.removeprefix(codecs.BOM_UTF8).strip():
                try:
                    yield decode(content)
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    raise InputError.at(path, line, _cause(content, kind, error)) from None


def line_decoder(kind: type[Record]) -> msgspec.json.Decoder[Record]:
    # Not strict, because data frames write the count 812 as 812.0.
    return msgspec.json.Decoder(kind, strict=False)


def holds_nul(record: msgspec.Struct) -> bool:
    values = (*msgspec.structs.astuple(record), *(getattr(record, "reasons", None) or ()))
    return any(isinstance(value, str) and "\0" in value for value in values)


def _numbered_records(path: Path, kind: type[Record]) -> Iterator[tuple[int, Record]]:
    decode = line_decoder(kind).decode
    with open_bytes(path) as file:
        for line, text in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), start=1):
            if len(text) > MAX_LINE_BYTES:
                raise InputError.at(path, line, f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
            if line == 1:
                text = text.removeprefix(codecs.BOM_UTF8)
            if not text.strip(JSON_SPACE):
                continue
            try:
                record = decode(text)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise InputError.at(path, line, _cause(text, kind, error)) from None
            if ESCAPED_NUL in text and holds_nul(record):
                raise InputError.at(path, line, "a name or an id holds a NUL character")
            yield line, record


def _cause(text: bytes, kind: type[msgspec.Struct], error: Exception) -> str:
    try:
        if b"\0" in text:
            return "the text is not UTF-8, or holds NUL bytes; save the file as UTF-8"
        fields = msgspec.json.decode(text.decode().strip())
    except UnicodeDecodeError:
        return "the text is not UTF-8; save the file as UTF-8, and end its name in .gz if it is gzipped"
    except RecursionError:
        return "the JSON is nested too deeply"
    except msgspec.DecodeError as syntax:
        if "truncated" in str(syntax) and text.lstrip().startswith(b"{"):
            return "the line is cut off: each line must hold one whole JSON object"
        return (
            f"not a valid JSON object ({syntax}); each line must hold one, and `convert` reads other tables"
        )
    if not isinstance(fields, dict):
        return "each line must hold one JSON object; `convert` reads other kinds of table"
    if kind is Battle and "vote_id" in fields and "model_a" not in fields:
        return "this is a vote, not a battle; are the battles and votes files swapped?"
    if kind is Vote and "model_a" in fields and "winner" not in fields:
        return "this is a battle, not a vote; are the battles and votes files swapped?"
    for field, rule in _FIELD_RULES.items():
        if str(error).endswith(f"`$.{field}`"):
            return f"{rule}, not {quoted(fields[field])}"
    return str(error).replace("`$.", "`")
