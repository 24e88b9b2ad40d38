"""Style counts from a row's texts, or from LMArena's `conv_metadata`."""

import json

from ..errors import quoted
from ..reasoning import without_reasoning
from ..records import MAX_COUNT, Style
from ..style import count_style
from .cells import RowError, as_text

_METADATA_FIELDS = ("sum_assistant_{}_tokens", "bold_count_{}", "list_count_{}", "header_count_{}")


def style_of_texts(cell: object, *, is_json: bool, turns: int | None, prompt: str = "") -> Style | None:
    """Count a text, a list of turns, or the assistant's part of a conversation, up to `turns`.

    Reasoning is left out, as voters do not judge it.
    """
    if cell is None:
        return None
    if isinstance(cell, str) and is_json:
        if not cell.strip():
            return None
        cell = _parsed(cell, "the texts")
    answers = []
    for item in cell if isinstance(cell, list) else [cell]:
        if not isinstance(item, dict):
            answers.append(_content(item))
        elif "role" not in item:
            raise RowError(f"a message must have a role and content: {quoted(item)}")
        elif item["role"] == "assistant":
            answers.append(_content(item.get("content")))
        else:
            prompt += _content(item.get("content"))
    return count_style([without_reasoning(answer, prompt) for answer in answers[:turns]])


def style_of_metadata(cell: object, side: str) -> Style | None:
    """Length here is in tokens, and bold is the only mark."""
    if not isinstance(cell, dict) and not as_text(cell):
        return None
    metadata = _parsed(cell, "conv_metadata") if isinstance(cell, str) else cell
    if not isinstance(metadata, dict):
        raise RowError(f"conv_metadata must be an object, not {quoted(metadata)}")
    counts = {name: metadata.get(name) for name in (field.format(side) for field in _METADATA_FIELDS)}
    if next(iter(counts.values())) is None:
        return None
    return Style(*(_total(count, name) for name, count in counts.items()))


def _content(content: object) -> str:
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "".join(part for part in parts if isinstance(part, str))
    return "" if content is None else str(content).replace("\r\n", "\n")


def _parsed(text: str, what: str) -> object:
    # Unlike msgspec, json takes the halves of emoji that are left where an answer was cut short.
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise RowError(f"{what} must be JSON, not {quoted(text)}; --style none does without them") from None


def _total(count: object, name: str) -> int:
    total = 0
    for part in count.values() if isinstance(count, dict) else [count]:
        if part is None:
            continue
        if not isinstance(part, int | float) or not 0 <= total + part <= MAX_COUNT or part < 0:
            raise RowError(f"{name} in conv_metadata must be a count, not {quoted(count)}")
        total += round(part)
    return total
