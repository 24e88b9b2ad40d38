"""A table as JSON Lines, one array a row, in a spelling that is the same for SQLite and PostgreSQL."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any
from uuid import UUID

from django.db import connection, connections
from django.db.models import Field, JSONField, Model, TextField
from django.db.models.functions import Cast
from msgspec import json

from arena.backup.archive import Table
from infra.database import batches, insert_rows

BATCH_BYTES = 2**21
# The columns that JSON holds as strings, and what they are read back as.
SPELLED_OUT = {
    "BinaryField": bytes,
    "DateField": date,
    "DateTimeField": datetime,
    "DecimalField": Decimal,
    "DurationField": timedelta,
    "TimeField": time,
    "UUIDField": UUID,
}


def columns_of(model: type[Model]) -> dict[str, "Field[Any, Any]"]:
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def write_rows(model: type[Model], file: IO[bytes]) -> Table:
    columns = columns_of(model)
    kinds = [_kind(field) for field in columns.values()]
    # As text, a JSON null stays apart from a missing value.
    selected = [
        Cast(f.attname, TextField()) if isinstance(f, JSONField) else f.attname for f in columns.values()
    ]
    at_once = 20 if "BinaryField" in kinds else 1000  # a snapshot's row can hold megabytes
    rows = model._base_manager.order_by("pk").values_list(*selected).iterator(at_once)
    if floats := [place for place, kind in enumerate(kinds) if kind == "FloatField"]:
        rows = (row if all(math.isfinite(row[n] or 0) for n in floats) else _spelled(row) for row in rows)
    encoder, count = json.Encoder(), 0
    for batch in batches(rows, at_once):
        file.write(encoder.encode_lines(batch))
        count += len(batch)
    return Table(list(columns), count)


def load_rows(model: type[Model], columns: list[str], file: IO[bytes]) -> None:
    fields = [columns_of(model)[column] for column in columns]
    types = tuple((SPELLED_OUT | {"FloatField": float}).get(_kind(field), Any) | None for field in fields)
    decoder = json.Decoder(tuple[types], strict=False)  # type: ignore[valid-type]
    while lines := file.read(BATCH_BYTES) + file.readline():
        rows: Iterable[Sequence[Any]] = decoder.decode_lines(lines)
        if connection.vendor == "sqlite":
            rows = _for_sqlite(fields, rows)
        insert_rows(model, [field.name for field in fields], rows)


def _kind(field: "Field[Any, Any]") -> str:
    return _kind(field.target_field) if field.is_relation else field.get_internal_type()  # type: ignore[attr-defined]


def _spelled(row: tuple[Any, ...]) -> tuple[Any, ...]:
    """JSON has no number for infinity."""
    return tuple(str(value) if isinstance(value, float) else value for value in row)


def _for_sqlite(fields: "list[Field[Any, Any]]", rows: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    database = connections["default"]
    adapted = [(place, field) for place, field in enumerate(fields) if _kind(field) in SPELLED_OUT]
    for row in map(list, rows):
        for place, field in adapted:
            row[place] = field.get_db_prep_value(row[place], database, prepared=True)
        yield row
