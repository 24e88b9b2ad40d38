"""Storing many new model instances in one transaction that is short, as SQLite has one write lock."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any, Generic, TypeVar

from django.db import connections
from django.db.models import DateTimeField, Field, JSONField, Model

from infra.database import insert_rows

Row = TypeVar("Row", bound=Model)


class NewRows(Generic[Row]):
    """`bulk_create` converts every value under the lock. This encodes JSON ahead, and skips plain values.

    It knows texts, numbers, flags, moments, JSON and foreign keys.
    """

    def __init__(self, model: type[Row]) -> None:
        self._model = model
        self._database = connections["default"]
        self._fields = [field for field in model._meta.concrete_fields if field != model._meta.auto_field]
        self._json: dict[str, dict[int, object]] = {
            field.name: {} for field in self._fields if isinstance(field, JSONField)
        }

    def prepare(self, row: Row) -> None:
        """Again if its JSON changes. Any other field is read when it is inserted."""
        for field in self._fields:
            if field.name in self._json:
                self._json[field.name][id(row)] = self._converted(field, getattr(row, field.name))

    def insert(self, rows: Sequence[Row]) -> None:
        if rows:
            columns = [self._column(field, rows) for field in self._fields]
            insert_rows(self._model, [field.name for field in self._fields], zip(*columns, strict=True))

    def insert_and_find(self, rows: Sequence[Row]) -> None:
        """Unlike `insert`, it gives the rows their ids. It finds them by `token`, in one statement."""
        self.insert(rows)
        by_token = {row.serializable_value("token"): row for row in rows}
        for token, pk in self._model._base_manager.filter(token__in=by_token).values_list("token", "pk"):
            by_token[token].pk = pk

    def _column(self, field: "Field[Any, Any]", rows: Sequence[Row]) -> Iterable[object]:
        if field.name in self._json:
            return [self._json[field.name][id(row)] for row in rows]
        if field.is_relation:
            return [getattr(row, field.attname) or _id_of(getattr(row, field.name)) for row in rows]
        values = map(attrgetter(field.name), rows)
        if not isinstance(field, DateTimeField):
            return values
        if field.auto_now_add:
            return [self._converted(field, field.pre_save(rows[0], add=True))] * len(rows)
        return map(cache(partial(self._converted, field)), values)

    def _converted(self, field: "Field[Any, Any]", value: object) -> object:
        return field.get_db_prep_save(value, self._database)


def _id_of(related: Model | None) -> object:
    """It may have been saved only after it was assigned."""
    return related.pk if related else None
