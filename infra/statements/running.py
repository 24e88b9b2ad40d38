"""Running a statement whose text never changes. On PostgreSQL it is prepared once for each connection."""

from typing import Any, NamedTuple

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections


class Result(NamedTuple):
    rows: list[Any]
    written: int
    last_row_id: int | None = None  # SQLite's


def run_statement(sql: str, values: dict[str, Any]) -> Result:
    """`sql` has a `%(name)s` for each value."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql" or connection.queries_logged:
            cursor.execute(sql, values)
            rows = cursor.fetchall() if cursor.description else []
            return Result(rows, cursor.rowcount, getattr(cursor, "lastrowid", None))
        # Django's cursors write the values into the text, which leaves nothing to prepare.
        connection.validate_no_broken_transaction()
        with connection.wrap_database_errors, psycopg.Cursor(cursor.connection) as preparing:
            preparing.execute(sql, values, prepare=True)
            has_rows = preparing.rownumber is not None  # `description` would make an object for each column
            return Result(preparing.fetchall() if has_rows else [], preparing.rowcount)
