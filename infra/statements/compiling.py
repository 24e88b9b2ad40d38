"""Compiling a queryset once, with placeholders for its values."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet
from django.db.models.base import ModelState
from django.db.models.query import FlatValuesListIterable
from django.db.models.sql import UpdateQuery

from infra.statements.running import run_statement

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")
Shape = tuple[int | None, ...]
SCALAR = -1


class Update(NamedTuple):
    rows: QuerySet[Any]
    values: dict[str, object]


def compiled(query: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that builds a queryset into one that returns its rows.

    The function runs once, on placeholders for its positional arguments, which must be numbers, strings,
    booleans or lists of them. It can only put them into lookups, or test them for None. Keyword arguments are
    passed as they are, and each value compiles anew. `select_related` can only follow foreign keys forward.
    """

    @lru_cache(maxsize=512)
    def prepare(shape: Shape, **constants: Any) -> tuple[str, Callable[[list[Any]], list[Row]]]:
        queryset = query(*_placeholders(shape), **constants)
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return _with_constants(*compiler.as_sql()), _reader(queryset, compiler)

    @wraps(query)
    def run(*values: Arguments.args, **constants: Arguments.kwargs) -> list[Row]:
        sql, read = prepare(_shape(values), **constants)  # type: ignore[arg-type]
        return read(run_statement(sql, _named(values)).rows)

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
        return run_statement(sql, _named(values)).written

    return run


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
        elif value is not None:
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
    instance = _builder(compiler.klass_info, compiler.select, compiler.annotation_col_map)
    return lambda rows: [instance(row) for row in converted(rows)]


def _builder(table: dict[str, Any], select: list[Any], annotations: dict[str, int]) -> Callable[[Any], Any]:
    """Makes an instance, and those of `select_related`, as unpickling does: without `__init__`."""
    model = table["model"]
    columns = {select[column][0].target.attname: column for column in table["select_fields"]} | annotations
    key = columns[model._meta.pk.attname]
    related = [
        (each["field"].name, _builder(each, select, {})) for each in table.get("related_klass_infos", ())
    ]

    def instance(row: tuple[Any, ...]) -> Any:
        if row[key] is None:
            return None
        made, state = model.__new__(model), ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        state.fields_cache = {name: build(row) for name, build in related}
        vars(made).update({name: row[column] for name, column in columns.items()}, _state=state)
        return made

    return instance
