"""Limits on the texts of prompts and outputs, and telling when two are the same."""

import hashlib
from collections.abc import Sequence

from humaneval_ratings.records import MAX_NAME_LENGTH

MAX_TURNS = 20
MAX_CHARACTERS = 200_000


def fingerprint(turns: Sequence[str]) -> str:
    """Equal for texts that differ only in line endings and in white space around a turn."""
    trimmed = "\0".join(turn.strip().replace("\r\n", "\n") for turn in turns)
    return hashlib.sha256(trimmed.encode()).hexdigest()[:32]


def is_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()


def is_blank(turns: Sequence[str]) -> bool:
    """Whether any turn lacks a text."""
    return not turns or not all(turn.strip() for turn in turns)


def text_problem(turns: Sequence[str]) -> str | None:
    """Why these turns cannot be stored, as the end of a sentence about them."""
    if len(turns) > MAX_TURNS:
        return f"has {len(turns)} turns; the limit is {MAX_TURNS}"
    if (length := sum(map(len, turns))) > MAX_CHARACTERS:
        return f"has {length:,} characters; the limit is {MAX_CHARACTERS:,}"
    if any("\0" in turn for turn in turns):
        return "contains a NUL character"
    return None
