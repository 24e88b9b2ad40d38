"""Tables of any layout, with a role for each column that a person can correct.

They are rewritten as plain rows for the usual importers, each on the line that it had, so that errors hold.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from msgspec import json

from battles.importing.archives import (
    REGROUPED,
    TABLE_ENDINGS,
    has_media_folders,
    media_by_folder,
    unpack,
    without_wrapping,
)
from battles.importing.cells import CHAT_COLUMNS, Cells, read_cells
from battles.importing.media import visible_entries
from battles.importing.outputs import NESTED_LAYOUTS
from battles.importing.prompts import ATTACHMENT_COLUMNS, ID_COLUMNS, TEXT_COLUMNS
from battles.importing.wide import OTHER_COLUMNS
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.tables import column_key

ROLES = {
    "prompt": "The prompt, or its next turn",
    "id": "The prompt's id",
    "category": "Its category",
    "tags": "Its tags",
    "attachment": "Its picture or sound",
    "answers": "Answers of the model that heads the column",
    "model": "The name of the row's model",
    "answer": "The answer of the row's, or the file's, model",
    "ignore": "Leave it out",
}
SINGLE_ROLES = ("id", "category", "tags", "attachment")
MODEL_COLUMNS = ("model_name", "model", "model_id", "generator")
ANSWER_COLUMNS = ("output", "response", "completion", "answer", "result", "choices")
NUMBERED = re.compile(r"(?P<name>.+)_(?P<number>[a-z]|\d+)")
ROWS_SAMPLED, MOST_COLUMNS, MOST_TABLES = 20, 300, 200

Roles = Mapping[str, str]


@dataclass(frozen=True)
class Sheet:
    """`names` and `examples` are by the columns' keys."""

    path: Path
    names: dict[str, str]
    examples: dict[str, object]


@contextmanager
def reading_upload(archive: Path) -> Iterator[Path]:
    """Yields the folder of a ZIP file's contents. Errors name the files as their sender knows them."""
    root = archive.parent / "unpacked"
    try:
        unpack(archive, root)
        yield without_wrapping(root)
    except InputError as error:
        raise InputError(
            as_sent(str(error).replace(f"{root}/", "").replace(str(root), archive.name))
        ) from None


def as_sent(message: str) -> str:
    message = re.sub(rf"{re.escape(REGROUPED)}\w+/([^/]+)/([^/:]+)(\.\w+)", r"\2/\1\3", message)
    return re.sub(r"\.rows-\d+\.jsonl", "", message)


def sheets_in(folder: Path) -> list[Sheet]:
    paths = [
        path for path in visible_entries(folder) if path.is_file() and path.suffix.lower() in TABLE_ENDINGS
    ]
    if len(paths) > MOST_TABLES:
        raise InputError(f"There are more than {MOST_TABLES} tables, which is the limit.")
    if not (paths or has_media_folders(folder)):
        raise InputError(
            "There is no table (CSV, TSV, XLSX, JSON, JSON Lines or Parquet), and no folder of media "
            "laid out as <prompt id>/<model>.<ext>."
        )
    return [_sheet(path) for path in paths]


def _rows(path: Path) -> Iterator[Cells]:
    return read_cells(
        path, (), (*ID_COLUMNS, *TEXT_COLUMNS, *MODEL_COLUMNS, *ANSWER_COLUMNS, "input", "category")
    )


def _sheet(path: Path) -> Sheet:
    names: dict[str, str] = {}
    examples: dict[str, object] = {}
    for cells in islice(_rows(path), ROWS_SAMPLED):
        written = {column_key(str(name)): str(name) for name in cells.names}
        for key, value in cells.values.items():
            names.setdefault(key, written.get(key, key).strip())
            if value not in (None, ""):
                examples.setdefault(key, value)
    names.pop("", None)
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{path} has more than {MOST_COLUMNS} columns, which is the limit.")
    return Sheet(path, names, examples)


def guess_roles(sheet: Sheet, *, answers_elsewhere: bool) -> dict[str, str]:
    """With `answers_elsewhere`, a column of unknown name is more likely a note than a model's."""
    roles: dict[str, str] = {}

    def give(role: str, keys: tuple[str, ...]) -> bool:
        key = next((key for key in keys if key in sheet.names and key not in roles), None)
        if key:
            roles[key] = role
        return bool(key)

    models, answers = _numbered(sheet, MODEL_COLUMNS), _numbered(sheet, ANSWER_COLUMNS)
    if models and list(models) == list(answers):  # model_a, response_a, model_b, response_b
        roles |= dict.fromkeys(models.values(), "model") | dict.fromkeys(answers.values(), "answer")
        has_models = has_answer = True
    elif has_models := give("model", MODEL_COLUMNS):
        has_answer = give("answer", (*ANSWER_COLUMNS, "messages", "text", "turns"))
    else:  # "response" beside "response 2" is one model's among several
        has_answer = not answers and give("answer", ANSWER_COLUMNS[:3])
    roles |= {key: "prompt" for key in sheet.names if re.fullmatch(r"turn_\d+", key)}
    has_prompt = "prompt" in roles.values() or give("prompt", TEXT_COLUMNS)
    has_id = give("id", ID_COLUMNS[:3] if has_models and has_prompt else ID_COLUMNS)
    give("category", ("category", "type"))
    give("tags", ("tags", "tag"))
    give("attachment", ATTACHMENT_COLUMNS)
    texts = [key for key in sheet.names if key not in roles and _may_be_answers(key, sheet.examples.get(key))]
    if texts and not (has_prompt or has_id):
        roles[texts.pop(0)] = "prompt"
    if not (has_models or has_answer or answers_elsewhere):
        roles |= dict.fromkeys(texts, "answers")
    return {key: roles.get(key, "ignore") for key in sheet.names}


def _numbered(sheet: Sheet, names: tuple[str, ...]) -> dict[str, str]:
    """The keys that are one of these names and a number or letter, by that number."""
    matches = (NUMBERED.fullmatch(key) for key in sheet.names)
    return {match["number"]: match[0] for match in matches if match and match["name"] in names}


def folders_seem_models(folder: Path, ids: Collection[str]) -> bool:
    """Whether media is laid out as <model>/<prompt id>.<ext>. Failing the `ids`, prompts outnumber models."""
    media = media_by_folder(folder)
    stems = {path.stem for paths in media.values() for path in paths}
    if set(ids) & {*media, *stems}:
        return not set(ids) & set(media)
    return 1 < len(media) < len(stems) and not any(folder.glob("*/prompt.txt"))


def ids_in(sheet: Sheet, roles: Roles) -> list[str]:
    """Those of its first rows."""
    rows = islice(_rows(sheet.path), ROWS_SAMPLED)
    return [str(cells.values.get(key)).strip() for cells in rows for key in _keys(roles, "id")]


def _may_be_answers(key: str, example: object) -> bool:
    return (
        example is not None and not OTHER_COLUMNS.fullmatch(key) and key not in (*ID_COLUMNS, *TEXT_COLUMNS)
    )


def check_roles(sheet: Sheet, roles: Roles) -> None:
    given = list(roles.values())
    if twice := next((role for role in SINGLE_ROLES if given.count(role) > 1), None):
        raise InputError(f"{sheet.path}: only one column can be {quoted(ROLES[twice])}.")
    models, answers = given.count("model"), given.count("answer")
    if max(models, answers) > 1 and models != answers:
        raise InputError(
            f"{sheet.path}: as many columns must be {quoted(ROLES['model'])} as are "
            f"{quoted(ROLES['answer'])}. They are paired in order."
        )
    if {"answer", "answers"} & set(given) and not {"prompt", "id"} & set(given):
        raise InputError(f"{sheet.path}: choose the column that holds the prompt, or its id.")


def write_prompts(sheet: Sheet, roles: Roles) -> Path:
    labels = {role: key for key, role in roles.items() if role in ("id", "category", "tags", "attachment")}
    rows = (
        (
            cells.line,
            dict([_prompt(cells, roles)]) | {role: cells.values.get(key) for role, key in labels.items()},
        )
        for cells in _rows(sheet.path)
    )
    return _write(sheet.path, 0, rows)


def write_outputs(sheet: Sheet, roles: Roles, *, by_text: bool) -> list[Path]:
    """A file for each column of answers. They name their prompt by its id, unless `by_text`."""
    column = {role: key for key, role in roles.items()}
    use_id = "id" in column and not (by_text and "prompt" in column)
    named_by = dict(zip(_keys(roles, "answer"), _keys(roles, "model"), strict=False))

    def rows(key: str) -> Iterator[tuple[int, dict[str, object]]]:
        model = (
            sheet.names[key]
            if roles[key] == "answers"
            else sheet.path.name.removesuffix(".gz").rpartition(".")[0]
        )
        for cells in _rows(sheet.path):
            row = (
                {"prompt_id": cells.values.get(column["id"])}
                if use_id
                else {"prompt": _prompt(cells, roles)[1]}
            )
            row["model"] = cells.values.get(named_by[key]) if key in named_by else model
            row[key if key in (*NESTED_LAYOUTS, "turns") else "text"] = cells.values.get(key)
            yield cells.line, row

    answers = [key for key, role in roles.items() if role in ("answer", "answers")]
    return [_write(sheet.path, number, rows(key)) for number, key in enumerate(answers, 1)]


def write_folder_prompts(folder: Path) -> Path:
    """For media without a table: each folder's prompt.txt, or else its name."""

    def text(inner: Path) -> str:
        note = inner / "prompt.txt"
        return note.read_text("utf-8-sig", errors="replace") if note.is_file() else inner.name

    rows = [{"id": inner.name, "prompt": text(inner)} for inner in visible_entries(folder) if inner.is_dir()]
    return _write(folder / "folders", 0, enumerate(rows, 1))


def _keys(roles: Roles, wanted: str) -> list[str]:
    return [key for key, role in roles.items() if role == wanted]


def _prompt(cells: Cells, roles: Roles) -> tuple[str, object]:
    """The name that the importer reads it under, and its value."""
    keys = _keys(roles, "prompt")
    if len(keys) > 1:
        return "turns", [cells.values[key] for key in keys if cells.values.get(key) not in (None, "")]
    value = cells.whole(keys[0]) if keys[0] in cells.values else None
    return keys[0] if keys[0] in ("turns", *CHAT_COLUMNS) else "prompt", value


def _write(source: Path, number: int, rows: Iterable[tuple[int, Mapping[str, object]]]) -> Path:
    path, written = source.with_name(f"{source.name}.rows-{number}.jsonl"), 0
    with path.open("wb") as file:
        for line, row in rows:
            file.write(b"\n" * (line - written - 1) + json.encode(row, enc_hook=str) + b"\n")
            written = max(line, written + 1)
    return path
