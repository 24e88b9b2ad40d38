"""JSON Lines, one JSON array of objects, or one object. The first line tells which."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from ..errors import InputError
from ..files import open_bytes
from .rows import Row, keyed_row
from .text import NOT_UTF8, text_lines

# An array is held in memory whole. JSON Lines has no such limit.
MAX_ARRAY_BYTES = 1 << 32
_SHAPE = "the file must be one object, an array of objects, or hold one whole object on each line"
_OBJECT_OVER_LINES = re.compile(rb"\{(?:[^\r\n]*[\[{,])?[ \t]*[\r\n]")


def read_json(path: Path) -> Iterator[Row]:
    for line, text in _records(path):
        if not text.strip():
            continue
        try:
            fields = msgspec.json.decode(text)
        except UnicodeDecodeError:
            raise InputError.at(path, line, NOT_UTF8) from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError.at(path, line, _cause(error)) from None
        if not isinstance(fields, dict):
            raise InputError.at(path, line, f"this is not an object; {_SHAPE}")
        yield from keyed_row(path, line, fields)


def _records(path: Path) -> Iterable[tuple[int, str | bytes | bytearray]]:
    with open_bytes(path) as file:
        opening = file.read(1 << 16).removeprefix(codecs.BOM_UTF8).lstrip()
    if opening.startswith(b"["):
        return _array_items(path)
    if _OBJECT_OVER_LINES.match(opening):
        return [(1, _whole(path))]
    return enumerate(text_lines(path), start=1)


def _whole(path: Path) -> bytearray:
    data = bytearray()
    with open_bytes(path) as file:
        while block := file.read(1 << 20):
            data += block if data else block.removeprefix(codecs.BOM_UTF8)
            if len(data) > MAX_ARRAY_BYTES:
                raise InputError(
                    f"{path}: the JSON is over the limit of {MAX_ARRAY_BYTES:,} bytes; use JSON Lines"
                )
    return data


def _array_items(path: Path) -> Iterator[tuple[int, bytes]]:
    data = _whole(path)
    try:
        items = msgspec.json.decode(data, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        at_byte = re.search(r"\(byte (\d+)\)", str(error))
        line = 1 + data.count(b"\n", 0, int(at_byte[1]) if at_byte else len(data) - 1)
        raise InputError.at(path, line, NOT_UTF8 if b"\0" in data else _cause(error)) from None
    line, end = 1, data.index(b"[") + 1
    line += data.count(b"\n", 0, end)
    for item in map(bytes, items):
        start = data.index(item, end)
        line += data.count(b"\n", end, start)
        yield line, item
        line, end = line + item.count(b"\n"), start + len(item)


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if "truncated" in str(error):
        return f"the JSON is cut off; {_SHAPE}"
    return f"{error}; {_SHAPE}"
