"""Columns that are named with dots, such as data.model_id, choices.0.text or samples.input."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, quoted
from .rows import Row, column_key

Cells = dict[str, object]
_ABSENT = object()


def with_nested_fields(path: Path, rows: Iterable[Row], dotted: Collection[str]) -> Iterator[Row]:
    """Add a cell under each of these keys. Where one leads into a list of records, each record gets a row."""
    for row in rows:
        wanted = [key for key in dotted if key not in row.cells]  # a column may have a dot in its own name
        try:
            for cells in _filled(row.cells, wanted, {}):
                yield replace(row, cells=cells)
        except ValueError as error:
            raise InputError.at(path, row.line, str(error)) from None


def _filled(cells: Cells, wanted: list[str], chosen: Cells) -> Iterator[Cells]:
    """`chosen` has, for each list that has been met, the record that this row is about."""
    found = dict(cells)
    for record in chosen.values():  # so that its id is found without being named, unless the row has one
        found = _by_key(record) | found
    for key in wanted:
        place, value = _follow(cells, key, chosen)
        if place == key:
            found[key] = value
        elif isinstance(value, list):
            _check_records(place, value, chosen)
            for record in value:
                yield from _filled(cells, wanted, chosen | {place: record})
            return
    yield found


def _follow(cells: Cells, key: str, chosen: Cells) -> tuple[str, object]:
    """How far the key leads, and what is there. It stops at a list that it has no number for."""
    value: object = cells
    parts = key.split(".")
    for count, part in enumerate(parts):
        place = ".".join(parts[:count])
        value = _decoded(value)
        if isinstance(value, list) and part.isdecimal():
            value = value[int(part)] if int(part) < len(value) else None
            continue
        if isinstance(value, list) and place not in chosen:
            return place, value
        if isinstance(value, list):
            value = chosen[place]
        if value is None:
            return key, None
        value = _by_key(value).get(part, _ABSENT)
        if value is _ABSENT:
            return place, None
    return key, value


def _check_records(place: str, records: list[object], chosen: Cells) -> None:
    if other := next((each for each in chosen if not place.startswith(f"{each}.")), None):
        raise ValueError(f"{other} and {place} are two lists; choose from one by number, as in {place}.0")
    if any("role" in _by_key(record) for record in records):
        raise ValueError(f"{quoted(place)} holds chat messages; name the whole list, or one as in {place}.0")


def _by_key(record: object) -> Cells:
    return {column_key(name): value for name, value in record.items()} if isinstance(record, dict) else {}


def _decoded(value: object) -> object:
    """A spreadsheet's cell can hold a record only as JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
