"""Running a statement whose text never changes. On PostgreSQL it is prepared once for each connection."""

from contextlib import suppress
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, OperationalError, connections
from psycopg import Connection, errors
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult


class Result(NamedTuple):
    rows: list[Any]
    written: int
    last_row_id: int | None = None  # SQLite's


def run_statement(sql: str, values: dict[str, Any]) -> Result:
    """`sql` has a `%(name)s` for each value, and always gets them in the same order."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "postgresql" or connection.queries_logged:
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            rows = cursor.fetchall() if cursor.description else []
            return Result(rows, cursor.rowcount, getattr(cursor.cursor, "lastrowid", None))
    unchecked = connection.connection and not (connection.health_check_done or connection.in_atomic_block)
    if unchecked and sql.startswith("SELECT"):
        # A read that succeeds spares Django's check of the connection. One that fails is safe to repeat.
        with suppress(OperationalError), connection.wrap_database_errors:
            result = _run_prepared(connection.connection, sql, values)
            connection.health_check_done = True
            return result
    connection.close_if_health_check_failed()
    if connection.connection is None:
        connection.ensure_connection()
    connection.validate_no_broken_transaction()
    with connection.wrap_database_errors:
        return _run_prepared(connection.connection, sql, values)


def _run_prepared(connection: Connection[Any], sql: str, values: dict[str, Any]) -> Result:
    """Straight through libpq. A cursor gives up the GIL several times a query, at twice the cost."""
    server = connection.pgconn
    if not connection.autocommit and server.transaction_status == TransactionStatus.IDLE:
        _checked(server.exec_(b"BEGIN"))
    prepared: dict[str, tuple[bytes, Any]] = vars(connection).setdefault("arena_statements", {})
    if sql not in prepared:
        name = f"arena_{len(prepared)}".encode()
        numbered = sql % {key: f"${number}" for number, key in enumerate(values, 1)}
        _checked(server.prepare(name, numbered.encode()))
        prepared[sql] = name, Transformer(connection)
    name, converter = prepared[sql]
    dumped = converter.dump_sequence(list(values.values()), [PyFormat.TEXT] * len(values))
    result = _checked(server.exec_prepared(name, dumped))
    converter.set_pgresult(result, set_loaders=converter.pgresult is None)
    return Result(converter.load_rows(0, result.ntuples, tuple), result.command_tuples or 0)


def _checked(result: PGresult) -> PGresult:
    if result.status not in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
        error = errors.error_from_result(result)
        raise error if error.sqlstate else errors.OperationalError(str(error))  # the connection is lost
    return result
