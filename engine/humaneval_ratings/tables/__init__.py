"""The one reader of people's tables: CSV, TSV, Excel, JSON, JSON Lines and Parquet, plain or gzipped."""

from collections.abc import Collection, Iterator
from pathlib import Path

from ..errors import InputError
from .delimited import read_delimited
from .json_rows import read_json
from .nesting import with_nested_fields
from .parquet import read_parquet
from .rows import Row, column_key
from .unpacking import check_gzip
from .workbook import read_workbook

__all__ = ["Row", "column_key", "read_table"]


def read_table(path: Path, *, expected: Collection[str] = ()) -> Iterator[Row]:
    """Yield the rows that are not empty, with their text unchanged. The file's name gives its format.

    `expected` holds column keys that the header may have, by which it is told from a title above it.
    One with dots names a nested field, which becomes a cell under that key.
    """
    if path.suffix.lower() == ".gz":
        check_gzip(path)
    dotted = sorted(key for key in expected if "." in key)
    if dotted:
        outermost = [key.partition(".")[0] for key in dotted]
        yield from with_nested_fields(path, _rows(path, {*expected, *outermost}), dotted)
    else:
        yield from _rows(path, expected)


def _rows(path: Path, expected: Collection[str]) -> Iterator[Row]:
    match Path(path.name.lower().removesuffix(".gz")).suffix:
        case ".csv" | ".tsv" | ".tab" | ".txt":
            yield from read_delimited(path, expected)
        case ".json" | ".jsonl" | ".ndjson":
            yield from read_json(path)
        case ".xlsx" | ".xlsm":
            yield from read_workbook(path, expected)
        case ".parquet":
            yield from read_parquet(path)
        case _:
            raise InputError(f"{path}: the name must end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet")
