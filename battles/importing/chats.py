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
    **dict.fromkeys(("assistant", "gpt", "model", "bot"), "assistant"),
}
MAX_MESSAGES = 200
_WRITTEN_OUT = re.compile(r"""\s*\[\s*\{\s*["'](?:role|content|from)["']\s*:""")


class ChatError(Exception):
    """What is wrong with a list of messages. The caller knows the line."""


@dataclass(frozen=True)
class Chat:
    turns: list[str]
    context: list[Message] = field(default_factory=list)
    had_closing_answer: bool = False


def messages_in(cell: object) -> list[Message] | None:
    """None if the cell holds something else. A spreadsheet's has them as JSON, or as Python prints them."""
    if isinstance(cell, str) and _WRITTEN_OUT.match(cell) and cell.rstrip().endswith("]"):
        cell = _parsed(cell)
    if not (isinstance(cell, list) and any(_role_of(item) for item in cell)):
        return None
    if len(cell) > MAX_MESSAGES:
        raise ChatError(f"there are {len(cell):,} messages; the limit is {MAX_MESSAGES}")
    return [_message(item) for item in cell]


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
    return Chat(turns, as_context(messages[:start]), had_closing_answer=end < len(messages))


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
    return said[len(given) :] if said[: len(given)] == given and len(said) > len(given) else said


def _parsed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if len(text) <= MAX_CHARACTERS:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return ast.literal_eval(text.strip())
    raise ChatError(
        'this looks like chat messages, but is not JSON such as [{"role": "user", "content": "Hi"}]'
    )


def _role_of(item: object) -> object:
    return item.get("role") or item.get("from") if isinstance(item, dict) else None


def _message(item: object) -> Message:
    role = _role_of(item)
    if not isinstance(item, dict) or plain_form(str(role)) not in ROLES:
        raise ChatError(f"a message's role is {quoted(role)}; it must be system, user or assistant")
    text = _text_of(item.get("content", item.get("value")))
    # Python's own parser lets half a surrogate pair through, which no database stores.
    return {"role": ROLES[plain_form(str(role))], "content": text.encode(errors="replace").decode()}


def _text_of(content: object) -> str:
    match content:
        case None:
            return ""
        case str(text) | {"answer": str(text)} | {"text": str(text)}:
            return text
        case int() | float():
            return str(content)
        case list(parts) if not any(isinstance(part, list) for part in parts):
            return "\n\n".join(map(_text_of, parts))
    raise ChatError(f"a message must hold only text, not {quoted(content)}")
