"""Writing rows as JSON Lines, CSV or Parquet, a few at a time."""

import csv
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, inspect

from ..errors import InputError
from ..formulas import guarded
from ..records import write_records

Writer = Callable[[Path, type[Struct], Iterable[Struct]], object]
ROWS_IN_A_GROUP = 2000


def writer_for(path: Path) -> Writer:
    writers: dict[str, Writer] = {".jsonl": _json_lines, ".csv": _csv, ".parquet": _parquet}
    if (writer := writers.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: the name must end in .jsonl, .csv or .parquet, which chooses the format")
    return writer


def _json_lines(path: Path, kind: type[Struct], rows: Iterable[Struct]) -> None:
    write_records(path, rows)


def _csv(path: Path, kind: type[Struct], rows: Iterable[Struct]) -> None:
    """A list or an object is a cell of JSON."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(kind.__struct_fields__)
        for row in rows:
            writer.writerow(
                msgspec.json.encode(value).decode() if isinstance(value, list | Struct) else guarded(value)
                for value in msgspec.structs.astuple(row)
            )


def _parquet(path: Path, kind: type[Struct], rows: Iterable[Struct]) -> None:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError("writing Parquet needs pyarrow; install it with: pip install pyarrow") from None
    schema = pyarrow.schema(_arrow_type(pyarrow, inspect.type_info(kind)))
    remaining = iter(rows)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := list(islice(remaining, ROWS_IN_A_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(msgspec.to_builtins(group), schema))


def _arrow_type(pyarrow: Any, kind: inspect.Type) -> Any:
    """Stated, since a column that is null in the first rows would be guessed wrong."""
    match kind:
        case inspect.StructType():
            return pyarrow.struct([(each.name, _arrow_type(pyarrow, each.type)) for each in kind.fields])
        case inspect.ListType():
            return pyarrow.list_(_arrow_type(pyarrow, kind.item_type))
        case inspect.UnionType():
            return _arrow_type(pyarrow, kind.types[0])
        case inspect.IntType():
            return pyarrow.int64()
        case inspect.FloatType():
            return pyarrow.float64()
    return pyarrow.string()
