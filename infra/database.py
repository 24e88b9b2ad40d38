"""What the ORM does not offer: a consistent cut, streams, plain inserts and deletes, pending migrations."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import ManyToOneRel, Model, QuerySet

Item = TypeVar("Item")

NOT_MIGRATED = "The database is not up to date. Run `arena migrate` first."


@contextmanager
def consistent_cut() -> Iterator[None]:
    """Every query inside sees the database as of one moment, and voting goes on meanwhile."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # Cursors are otherwise planned for their first rows, which costs a look-up for every row.
            cursor.execute("SET LOCAL cursor_tuple_fraction = 1; SET LOCAL work_mem = '64MB'")
            # Parallel joins would take that memory from /dev/shm, which is small in a container.
            cursor.execute("SET LOCAL max_parallel_workers_per_gather = 0")
            cursor.execute("SET LOCAL statement_timeout = 0")  # one statement streams a whole table
            yield
    else:
        # atomic() would begin IMMEDIATE, which blocks every writer.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
                # The log has grown throughout the cut. Otherwise the next vote's commit would copy it all.
                with suppress(OperationalError):
                    cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")


@contextmanager
def streamed(values: QuerySet[Any, Any], rows_at_once: int) -> Iterator[Iterator[tuple[Any, ...]]]:
    """The rows of a `values_list` that needs no converters. No other query can run inside.

    PostgreSQL goes on finding rows while they are read, where behind a cursor it waits for each fetch.
    """
    if connection.vendor != "postgresql":
        yield values.iterator(rows_at_once)
        return
    try:
        sql, parameters = values.query.sql_with_params()
    except EmptyResultSet:
        yield iter(())
        return
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        # A stream that is left half read keeps the connection locked.
        closing(cursor.stream(sql, parameters, size=rows_at_once)) as rows,
    ):
        yield rows


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Without a model instance for each.

    The values must be as the database takes them. Defaults are not filled in, and no signal is sent.
    """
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


def delete_row(model: type[Model], pk: int) -> None:
    """Without looking for what refers to it."""
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)} WHERE id = %s", [pk])


def fields_referring_to(model: type[Model], on_delete: object) -> Iterator[Any]:
    """The foreign keys, those of many-to-many tables too."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and relation.on_delete is on_delete:
            yield relation.field


def migrations_are_pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def escape_unstorable(text: str) -> str:
    """For an error's words, which may quote anything. No database stores NUL or half a surrogate pair."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


def batches(items: Iterable[Item], size: int = 5000) -> Iterator[list[Item]]:
    """By default, few enough for one statement: SQLite takes 32,766 values, and PostgreSQL twice that."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
