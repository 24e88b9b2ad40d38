"""Millions of rows as arrays, one a column. Joining them by id is far quicker than a database's joins."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import Case, Expression, ExpressionWrapper, F, Field, Func, QuerySet, When
from django.db.models.functions import Coalesce
from numpy.typing import DTypeLike, NDArray

from humaneval_ratings.arrays import Flags, Integers
from infra.database import streamed

Column = NDArray[Any]
ROWS_AT_ONCE = 2000


def read_columns(rows: QuerySet[Any], **wanted: tuple[str | Expression, DTypeLike]) -> dict[str, Column]:
    """Each keyword gives a field or an expression, and the type of its array. NULL fits only a float."""
    record = np.dtype([(name, kind) for name, (_, kind) in wanted.items()])
    # As plain fields the values skip Django's converters, which would take most of the time.
    sources = (F(source) if isinstance(source, str) else source for source, _ in wanted.values())
    values = rows.values_list(*(ExpressionWrapper(source, Field()) for source in sources))
    buffers = {name: bytearray() for name in wanted}
    with streamed(values, ROWS_AT_ONCE) as remaining:
        while len(batch := np.fromiter(islice(remaining, ROWS_AT_ONCE), record)):
            for name, buffer in buffers.items():
                buffer += batch[name].tobytes()
    return {name: np.frombuffer(buffer, record[name]) for name, buffer in buffers.items()}


def or_zero(field: str) -> Expression:
    return Coalesce(field, 0, output_field=Field())


def coded(field: str, codes: Mapping[Any, int]) -> Expression:
    """A number in place of each of the field's choices, and 0 for any other."""
    return Case(*(When(**{field: choice}, then=code) for choice, code in codes.items()), default=0)


class Microseconds(Func):
    """A date, a moment or a duration as NumPy reads it into "M8[us]" or "m8[us]". NULL becomes NaT."""

    template = "(date_part('epoch', %(expressions)s) * 1000000)::bigint"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        # The plus sign keeps the driver from parsing the stored text in Python.
        return self.as_sql(compiler, connection, template="+%(expressions)s", **extra)


def places_of(wanted: Integers, ids: Integers) -> Integers:
    """Where each wanted id stands among the ids of a table. Each must be there."""
    place_of_id = np.full(ids.max(initial=0) + 1, -1, np.int32)
    place_of_id[ids] = np.arange(len(ids))
    places: Integers = place_of_id[wanted]
    if (places < 0).any():
        raise LookupError("A row refers to one that was not read.")
    return places


def find(in_order: Column, wanted: Column) -> tuple[Integers, Flags]:
    """Where each wanted value stands in a sorted array, and whether it is there at all."""
    if not len(in_order):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    places = np.searchsorted(in_order, wanted) % len(in_order)
    return places, in_order[places] == wanted


def objects(values: list[Any]) -> Column:
    """An array of any Python values, lists and tuples among them."""
    return np.fromiter(values, object, len(values))


def in_batches(places: Integers) -> Iterator[Integers]:
    for start in range(0, len(places), ROWS_AT_ONCE):
        yield places[start : start + ROWS_AT_ONCE]
