"""Parquet, through the optional pyarrow. A row's number stands for its line."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import open_bytes
from .rows import Row, keyed_row
from .unpacking import FREE_REPEATED_BYTES, check_items, most_unpacked, too_large

MEASURED_AT_ONCE = 20_000


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{path}: reading Parquet needs pyarrow, which the extra humaneval-ratings[parquet] installs. "
            f"To add it here, run `{_installer()} pyarrow`"
        ) from None

    with open_bytes(path) as file:
        try:
            _check_size(path, file)
            table = pyarrow.parquet.ParquetFile(file)
            # Python's datetime stops at microseconds.
            schema = pyarrow.schema(
                field.with_type(pyarrow.timestamp("us", field.type.tz))
                if pyarrow.types.is_timestamp(field.type)
                else field
                for field in table.schema_arrow
            )
            batches = (batch.cast(schema, safe=False) for batch in table.iter_batches(batch_size=1000))
            for line, fields in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
                yield from keyed_row(path, line, fields)
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise InputError(f"{path}: not a Parquet file, or a damaged one ({error})") from None


def _installer() -> str:
    if find_spec("pip"):
        return f"{sys.executable} -m pip install"
    return f"uv pip install --python {sys.executable}"  # its environments have no pip


def _check_size(path: Path, file: object) -> None:
    """Parquet stores a run of equal values in a few bytes, and each different text once."""
    from pyarrow.parquet import ParquetFile

    metadata = ParquetFile(file).metadata
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    limit = most_unpacked(path, FREE_REPEATED_BYTES)
    check_items(path, sum(chunk.num_values for chunk in chunks), "values", "save it as CSV or JSON Lines")
    pages = sum(chunk.total_uncompressed_size for chunk in chunks)
    if pages > limit:
        raise too_large(path, limit)
    coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    batch_size = MEASURED_AT_ONCE
    if any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in chunks):  # which cannot stay coded
        coded = set()
        batch_size = 50
    unpacked = 0
    for batch in ParquetFile(file, read_dictionary=sorted(coded)).iter_batches(batch_size):
        unpacked += sum(map(_unpacked_size, batch.columns))
        if unpacked > limit:
            raise too_large(path, limit)


def _unpacked_size(column: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(column.type):
        values = column.dictionary
        if not (types.is_string(values.type) or types.is_binary(values.type)):
            return int(column.nbytes)
        return compute.sum(compute.binary_length(values).take(column.indices)).as_py() or 0
    if types.is_struct(column.type):
        return sum(map(_unpacked_size, column.flatten()))
    if types.is_nested(column.type):
        return _unpacked_size(column.values)
    return int(column.nbytes)
