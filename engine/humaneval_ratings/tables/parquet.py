"""Parquet, through the optional pyarrow. A row's number stands for its line."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..files import open_bytes
from .rows import Row, keyed_row


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs pyarrow; run `pip install pyarrow`") from None

    with open_bytes(path) as file:
        try:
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
