"""A text file's lines, numbered, checked as UTF-8 and limited in length."""

import io
from collections.abc import Generator
from pathlib import Path

from ..errors import InputError
from ..files import open_bytes
from .rows import MAX_ROW_LENGTH

NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8"


def text_lines(path: Path) -> Generator[str, None, None]:
    # Bad bytes are let through as surrogates, because a decoding error would not tell their line.
    with (
        open_bytes(path) as file,
        io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="") as text,
    ):
        for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_LENGTH + 1), ""), start=1):
            if len(line) > MAX_ROW_LENGTH:
                raise InputError.at(
                    path, number, f"the line is over the limit of {MAX_ROW_LENGTH:,} characters"
                )
            try:
                line.encode()
            except UnicodeEncodeError:
                raise InputError.at(path, number, NOT_UTF8) from None
            if "\0" in line:
                raise InputError.at(path, number, f"there is a NUL character, or {NOT_UTF8}")
            yield line
