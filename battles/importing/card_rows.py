"""Reading a table of model cards: which column is which, and what each cell says."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from battles.importing.amounts import as_context_length, as_price, as_size, decimal_marks
from battles.importing.cells import Cells, Column, read_cells
from humaneval_ratings.convert.cells import RowError, as_day, as_text
from humaneval_ratings.errors import quoted
from humaneval_ratings.formulas import unguarded
from humaneval_ratings.tables import column_key

MODEL_COLUMNS = ("model", "model_name", "name", "model_id")
# The names that each field's column may have, apart from a unit in brackets.
COLUMNS = {
    "size": ("size", "parameters", "params", "model_size", "parameter_count"),
    "context_length": ("context_length", "context", "context_window", "context_size", "max_context"),
    "release_date": ("release_date", "released", "release", "released_on"),
    "open_weights": ("open_weights", "open_weight", "weights", "open"),
    "input_price": ("input_price", "price_input", "price_in", "input_cost", "prompt_price", "input"),
    "output_price": (
        "output_price",
        "price_output",
        "price_out",
        "output_cost",
        "completion_price",
        "output",
    ),
    "link": ("link", "url", "website", "homepage"),
    "description": ("description", "about", "summary"),
    "maker": ("maker", "organisation", "organization", "developer", "creator"),
    "licence": ("licence", "license"),
}
AMOUNTS = ("size", "context_length", "input_price", "output_price")
UNKNOWN = {
    "",
    "-",
    "–",
    "—",
    "?",
    "n/a",
    "#n/a",
    "na",
    "n.a",
    "nan",
    "null",
    "none",
    "unknown",
    "undisclosed",
}
OPEN_WEIGHTS = {
    **dict.fromkeys(
        ("yes", "y", "true", "t", "1", "open", "x", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí"), True
    ),
    **dict.fromkeys(
        ("no", "n", "false", "f", "0", "closed", "proprietary", "nein", "falsch", "non", "faux"), False
    ),
}

# Without underscores, so that ReleaseDate is found too.
_FIELDS = {name.replace("_", ""): field for field, names in COLUMNS.items() for name in names}
_HEADING = re.compile(r"(?P<name>.*?)(?:[(\[](?P<unit>.*)[)\]])?[_:?*]*", re.DOTALL)


@dataclass(frozen=True)
class Given:
    """A cell, and the unit that its column's heading names."""

    cell: object
    heading: str
    unit: str


@dataclass(frozen=True)
class CardRow:
    """`values` holds, by field, only what the row knows."""

    cells: Cells
    model: str
    values: dict[str, object]
    unread: list[str]


def read_cards(path: Path, model_column: str | None, date_format: str | None) -> Iterator[CardRow]:
    model = Column("model", (*MODEL_COLUMNS, "modelname"), model_column)
    table = list(read_cells(path, [model], [name for names in COLUMNS.values() for name in names]))
    rows = [(cells, *_sort_out(cells, model)) for cells in table]
    if not any(given for _, given, _ in rows):
        raise table[0].error(f"no column of a card. Looked for {', '.join(COLUMNS)}")
    marks = decimal_marks(given[field].cell for _, given, _ in rows for field in AMOUNTS if field in given)
    for cells, given, unread in rows:
        values = {}
        for field, each in given.items():
            if as_text(each.cell).casefold().removesuffix(".") in UNKNOWN:
                continue
            try:
                values[field] = _value(field, each, marks, date_format)
            except RowError as error:
                raise cells.error(f"{each.heading}: {error}") from None
        if not (name := cells.name(model)):
            raise cells.error("the model's name is missing")
        yield CardRow(cells, name, values, unread)


def _sort_out(cells: Cells, model: Column) -> tuple[dict[str, Given], list[str]]:
    """The row's cells by field, and the headings of the others."""
    model_key = cells.key_of(model)
    if model_key is None:
        raise cells.missing(model)
    written = {column_key(str(name)): str(name).strip() for name in cells.names}
    given: dict[str, Given] = {}
    unread = []
    for key, cell in cells.values.items():
        if key == model_key:
            continue
        heading = written.get(key, key)
        parts = _HEADING.fullmatch(key)
        field = _FIELDS.get(parts["name"].replace("_", "")) if parts else None
        if parts is None or field is None:
            unread.append(heading)
        elif field in given:
            raise cells.error(f"both {quoted(given[field].heading)} and {quoted(heading)} give the {field}")
        else:
            given[field] = Given(cell, heading, (parts["unit"] or "").replace("_", " "))
    return given, unread


def _value(field: str, given: Given, marks: set[str], date_format: str | None) -> object:
    cell = given.cell
    if isinstance(cell, list | dict):
        raise RowError(f"it must be one value, not {quoted(cell)}")
    match field:
        case "size":
            return as_size(cell, given.unit, marks)
        case "context_length":
            return as_context_length(cell, given.unit, marks)
        case "input_price" | "output_price":
            return as_price(cell, settings.ARENA_CURRENCY, given.unit, marks)
        case "release_date":
            return as_day(cell, date_format)
        case "open_weights":
            return _as_open(cell)
    return _as_words(cell, lines=field == "description")


def _as_open(cell: object) -> bool:
    word = as_text(cell).casefold().removesuffix(".").removesuffix(".0")
    if word not in OPEN_WEIGHTS:
        raise RowError(f"{quoted(cell)} is neither yes nor no")
    return OPEN_WEIGHTS[word]


def _as_words(cell: object, *, lines: bool) -> str:
    """The ledger's own CSV file guards what looks like a formula, and can be imported again."""
    text = unicodedata.normalize("NFC", as_text(unguarded(cell)))
    if re.search(r"[\x00-\x08\x0e-\x1f\x7f]", text):
        raise RowError(f"{quoted(text)} holds a control character")
    return "\n".join(text.splitlines()) if lines else " ".join(text.split())
