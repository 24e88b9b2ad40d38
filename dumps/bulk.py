"""Inserting many rows without making a model instance for each."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The values must be as the database takes them. Defaults are not filled in, and no signal is sent."""
    quote = connection.ops.quote_name
    column_of = {field.name: field.column for field in model._meta.concrete_fields}
    table = f"{quote(model._meta.db_table)} ({', '.join(quote(column_of[name]) for name in fields)})"
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            sql = f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(fields))})"
            cursor.executemany(sql, rows)  # type: ignore[arg-type]
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
