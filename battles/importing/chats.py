"""Reading a list of chat messages: as a prompt with its context, or as a model's answers."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from battles.texts import MAX_CHARACTERS
from humaneval_ratings.errors import quoted
from humaneval_ratings.spellings import plain_form

Message = dict[str, str]

ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "model", "bot"), "assistant"),
}
MAX_MESSAGES = 200
ROLE_KEYS = ("role", "from", "author", "speaker", "type")
TEXT_KEYS = ("content", "value", "text", "parts")
_WRITTEN_OUT = re.compile(r"""\s*\[\s*\{\s*["']""")


class ChatError(Exception):
    """What is wrong with a list of messages. The caller knows the line."""


@dataclass(frozen=True)
class Chat:
    turns: list[str]
    context: list[Message] = field(default_factory=list)
    had_closing_answer: bool = False
    every_message: list[str] = field(default_factory=list)


def messages_in(cell: object) -> list[Message] | None:
    """None if the cell holds something else. A spreadsheet's has them as JSON, or as Python prints them."""
    is_text = isinstance(cell, str)
    if isinstance(cell, str) and _WRITTEN_OUT.match(cell):
        cell = _parsed(cell)
    items = cell if isinstance(cell, list) else [cell]
    records = [item for item in items if isinstance(item, dict) and item.keys() & set(TEXT_KEYS)]
    # A prompt may be about any JSON, so a text counts as messages only if it has a role that is known.
    if not any(_known_role(record) or ("role" in record and not is_text) for record in records):
        return None
    if len(items) > MAX_MESSAGES:
        raise ChatError(f"there are {len(items):,} messages; the limit is {MAX_MESSAGES}")
    return [_message(item) for item in items]


def context_in(cell: object) -> list[Message]:
    """From messages, from pairs of a question and its answer, or from a text, which is a system message."""
    if messages := messages_in(cell):
        return as_context(messages)
    if not isinstance(cell, list):
        return as_context([{"role": "system", "content": text_of(cell)}])
    if len(cell) > MAX_MESSAGES // 2 or not all(isinstance(pair, list) and len(pair) == 2 for pair in cell):
        raise ChatError(f"the context must be a text, messages, or up to {MAX_MESSAGES // 2} pairs of texts")
    said = [each for pair in cell for each in zip(("user", "assistant"), pair, strict=True)]
    return as_context([{"role": role, "content": text_of(text)} for role, text in said])


def as_chat(messages: list[Message]) -> Chat:
    """The user's last messages are the turns. Before them is the context, and an answer after them goes."""
    end = len(messages)
    while end and messages[end - 1]["role"] == "assistant":
        end -= 1
    start = end
    while start and messages[start - 1]["role"] == "user":
        start -= 1
    if start == end:
        raise ChatError("the messages must end with one from the user, or with the answer to it")
    turns = [message["content"] for message in messages[start:end]]
    return Chat(
        turns, as_context(messages[:start]), end < len(messages), [each["content"] for each in messages]
    )


def as_context(messages: list[Message]) -> list[Message]:
    """Data sets often have a system message that is blank."""
    context = [each for each in messages if each["role"] != "system" or each["content"].strip()]
    if not all(message["content"].strip() for message in context):
        raise ChatError("a message of the context is blank")
    return context


def answers_in(messages: list[Message], context: list[Message]) -> list[str]:
    """What the assistant said, without the answers that were part of the prompt's context."""
    said = [message["content"] for message in messages if message["role"] == "assistant"]
    given = [message["content"] for message in context if message["role"] == "assistant"]
    repeats_context = said[: len(given)] == given and (said != given or messages[-1]["role"] == "user")
    return said[len(given) :] if repeats_context else said


def _parsed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if len(text) <= MAX_CHARACTERS:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return ast.literal_eval(text.strip().replace("}\n {", "}, {"))  # NumPy prints no commas
    return None


def _known_role(record: dict[str, object]) -> str | None:
    given = next((record[key] for key in ROLE_KEYS if key in record), None)
    return ROLES.get(plain_form(str(given)))


def _message(item: object) -> Message:
    role = _known_role(item) if isinstance(item, dict) else None
    if role is None or not isinstance(item, dict):
        given = item.get("role", item) if isinstance(item, dict) else item
        raise ChatError(f"a message's role is {quoted(given)}; it must be system, user or assistant")
    text = text_of(next((item[key] for key in TEXT_KEYS if key in item), None))
    # Python's own parser lets half a surrogate pair through, which no database stores.
    return {"role": role, "content": text.encode(errors="replace").decode()}


def text_of(content: object) -> str:
    """Of a message's content, which may come in parts. Raises ChatError."""
    match content:
        case None | {"type": "reasoning" | "thinking" | "redacted_thinking"} | {"thought": True}:
            return ""
        case str(text) | {"answer": str(text)} | {"text": str(text)}:
            return text
        case int() | float():
            return str(content)
        case list(parts) if not any(isinstance(part, list) for part in parts):
            return "\n\n".join(filter(None, map(text_of, parts)))
    raise ChatError(f"a message must hold only text, not {quoted(content)}")
