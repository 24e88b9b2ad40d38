"""Writing one row, without `save()` and its signals."""

from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

from infra.statements.running import run_statement

Stored = TypeVar("Stored", bound=Model)


def insert(instance: Stored, *, unless_there: bool = False) -> Stored:
    """With `unless_there`, a row that conflicts is not stored, and its `pk` stays None."""
    sql, fields = _insert_sql(type(instance), unless_there)
    if (result := run_statement(sql, _values(instance, fields, adding=True))).written:
        instance.pk = result.rows[0][0] if result.rows else result.last_row_id
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def store_fields(instance: Model, *names: str) -> None:
    sql, fields = _update_sql(type(instance), names)
    run_statement(sql, _values(instance, fields, adding=False))


def _values(instance: Model, fields: list[Any], *, adding: bool) -> dict[str, Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return {each.name: each.get_db_prep_save(each.pre_save(instance, adding), connection) for each in fields}


@cache
def _insert_sql(model: Any, unless_there: bool) -> tuple[str, list[Any]]:
    connection = connections[DEFAULT_DB_ALIAS]
    quote, meta = connection.ops.quote_name, model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(quote(field.column) for field in fields)
    values = ", ".join(f"%({field.name})s" for field in fields)
    conflict = " ON CONFLICT DO NOTHING" if unless_there else ""
    returning = f" RETURNING {quote(meta.pk.column)}" if connection.vendor == "postgresql" else ""
    return f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES ({values}){conflict}{returning}", fields


@cache
def _update_sql(model: Any, names: tuple[str, ...]) -> tuple[str, list[Any]]:
    quote, meta = connections[DEFAULT_DB_ALIAS].ops.quote_name, model._meta
    fields = [*map(meta.get_field, names), meta.pk]
    *changes, key = (f"{quote(field.column)} = %({field.name})s" for field in fields)
    return f"UPDATE {quote(meta.db_table)} SET {', '.join(changes)} WHERE {key}", fields
