"""Queries that are compiled once, for the requests that every vote makes.

Django takes several times longer to turn a queryset into SQL than the database takes to run it. These helpers
keep the SQL, and PostgreSQL keeps its plan. Everything else should use the ORM as usual.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import FlatValuesListIterable, get_related_populators  # type: ignore[attr-defined]
from django.db.models.sql import UpdateQuery

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")
Stored = TypeVar("Stored", bound=Model)
Shape = tuple[int | None, ...]
SCALAR = -1


class Update(NamedTuple):
    rows: QuerySet[Any]
    values: dict[str, object]


def compiled(query: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that builds a queryset into one that returns its rows.

    The function runs once, on placeholders for its positional arguments, which must be numbers, strings,
    booleans or lists of them. It can only put them into lookups, or test them for None. Keyword arguments are
    passed as they are, and each value compiles anew.
    """

    @lru_cache(maxsize=512)
    def prepare(shape: Shape, **constants: Any) -> tuple[str, Callable[[list[Any]], list[Row]]]:
        queryset = query(*_placeholders(shape), **constants)
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return _with_constants(*compiler.as_sql()), _reader(queryset, compiler)

    @wraps(query)
    def run(*values: Arguments.args, **constants: Arguments.kwargs) -> list[Row]:
        sql, read = prepare(_shape(values), **constants)  # type: ignore[arg-type]
        return read(_execute(connections[DEFAULT_DB_ALIAS], sql, _named(values)).fetchall())

    return run


def compiled_update(update: Callable[Arguments, Update]) -> Callable[Arguments, int]:
    """As `compiled`, for an update of one table. It returns the number of rows matched."""

    @cache
    def prepare(shape: Shape, **constants: Any) -> str:
        rows, values = update(*_placeholders(shape), **constants)
        query = rows.query.chain(UpdateQuery)
        query.add_update_values(values)  # type: ignore[attr-defined]
        return _with_constants(*query.get_compiler(DEFAULT_DB_ALIAS).as_sql())

    @wraps(update)
    def run(*values: Arguments.args, **constants: Arguments.kwargs) -> int:
        sql = prepare(_shape(values), **constants)  # type: ignore[arg-type]
        return int(_execute(connections[DEFAULT_DB_ALIAS], sql, _named(values)).rowcount)

    return run


def insert(instance: Stored, *, unless_there: bool = False) -> Stored:
    """Store a new row, without `save()` or signals. `unless_there` leaves `pk` None where one conflicts."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insert_sql(type(instance), unless_there)
    values = [each.get_db_prep_save(each.pre_save(instance, True), connection) for each in fields]
    if (cursor := _execute(connection, sql, values)).rowcount:
        instance.pk = cursor.fetchone()[0] if connection.vendor == "postgresql" else cursor.lastrowid
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def store_fields(instance: Model, *names: str) -> None:
    """As `save(update_fields=names)`, without signals."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _store_sql(type(instance), names)
    values = [each.get_db_prep_save(getattr(instance, each.attname), connection) for each in fields]
    _execute(connection, sql, [*values, instance.pk])


def _execute(connection: Any, sql: str, values: Sequence[Any] | dict[str, Any]) -> Any:
    if connection.vendor != "postgresql" or connection.queries_logged:
        cursor = connection.cursor()
        cursor.execute(sql, values)
        return cursor
    # Django's cursors merge the values into the SQL, so the server cannot prepare their statements.
    connection.close_if_health_check_failed()
    if connection.connection is None:
        connection.ensure_connection()
    connection.validate_no_broken_transaction()
    # A cursor that runs the same statement again also keeps its converters.
    cursors = vars(connection.connection).setdefault("arena_cursors", {})
    with connection.wrap_database_errors:
        if sql not in cursors:
            cursors[sql] = psycopg.Cursor(connection.connection)
        return cursors[sql].execute(sql, values)


class _Placeholder(Expression):
    def __init__(self, sql: str) -> None:
        super().__init__(Field())
        self.sql = sql

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return self.sql, []


def _shape(values: Sequence[Any]) -> Shape:
    return tuple(None if each is None else len(each) if isinstance(each, list) else SCALAR for each in values)


def _placeholders(shape: Shape) -> list[Any]:
    def sql(position: int, length: int) -> str:
        if length == SCALAR:
            return f"%%(v{position})s"
        return f"({', '.join(f'%%(v{position}_{item})s' for item in range(length)) or 'NULL'})"

    return [None if length is None else _Placeholder(sql(n, length)) for n, length in enumerate(shape)]


def _named(values: Sequence[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for position, value in enumerate(values):
        if isinstance(value, list):
            named.update((f"v{position}_{number}", item) for number, item in enumerate(value))
        else:
            named[f"v{position}"] = value
    return named


def _with_constants(sql: str, constants: Sequence[Any]) -> str:
    """A plan made without knowing the query's constants could not use a partial index."""
    quote = connections[DEFAULT_DB_ALIAS].schema_editor().quote_value
    return sql % tuple(quote(constant).replace("%", "%%") for constant in constants)


def _reader(queryset: QuerySet[Any, Any], compiler: Any) -> Callable[[list[Any]], list[Any]]:
    """What the queryset's own iteration does, with the look-ups done beforehand."""
    converters = compiler.get_converters([column[0] for column in compiler.select])

    def converted(rows: list[Any]) -> list[Any]:
        return list(map(tuple, compiler.apply_converters(rows, converters))) if converters else rows

    if queryset._iterable_class is FlatValuesListIterable:
        return lambda rows: [row[0] for row in converted(rows)]
    if not queryset.query.default_cols:
        return converted
    own = compiler.klass_info["select_fields"]
    names = [compiler.select[column][0].target.attname for column in own]
    related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

    def instance(row: tuple[Any, ...]) -> Any:
        made = queryset.model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
        for populator in related:
            populator.populate(row, made)
        for name, column in compiler.annotation_col_map.items():
            setattr(made, name, row[column])
        return made

    return lambda rows: [instance(row) for row in converted(rows)]


@cache
def _insert_sql(model: Any, unless_there: bool) -> tuple[str, list[Any]]:
    connection = connections[DEFAULT_DB_ALIAS]
    quote, meta = connection.ops.quote_name, model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, values = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    conflict = " ON CONFLICT DO NOTHING" if unless_there else ""
    returning = f" RETURNING {quote(meta.pk.column)}" if connection.vendor == "postgresql" else ""
    return f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES ({values}){conflict}{returning}", fields


@cache
def _store_sql(model: Any, names: tuple[str, ...]) -> tuple[str, list[Any]]:
    quote, meta = connections[DEFAULT_DB_ALIAS].ops.quote_name, model._meta
    fields = [meta.get_field(name) for name in names]
    assignments = ", ".join(f"{quote(field.column)} = %s" for field in fields)
    return f"UPDATE {quote(meta.db_table)} SET {assignments} WHERE {quote(meta.pk.column)} = %s", fields
