"""The failures that a user can cause and mend. Their text is the whole message."""

from pathlib import Path
from typing import Self


class EngineError(Exception):
    """An expected failure, to be shown without a traceback."""


class InputError(EngineError):
    """A file or a parameter that cannot be used."""

    @classmethod
    def at(cls, path: Path, line: int, cause: str) -> Self:
        return cls(f"{path}, line {line}: {cause}")


class ConvergenceError(EngineError):
    """A fit that did not reach its optimum."""


def quoted(value: object) -> str:
    """A value from a file, short and with control characters escaped, for use in a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
