"""Reading names and texts out of a table's rows, with errors that name the line."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from msgspec import DecodeError, json

from battles.importing.chats import (
    Chat,
    ChatError,
    Message,
    answers_in,
    as_chat,
    as_context,
    context_in,
    messages_in,
)
from battles.texts import text_problem
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.formulas import unguarded
from humaneval_ratings.records import MAX_NAME_LENGTH
from humaneval_ratings.tables import column_key, read_table

CHAT_COLUMNS = ("messages", "conversation", "conversations")
SYSTEM_COLUMNS = ("system", "system_prompt", "system_message")


@dataclass(frozen=True)
class Column:
    """A wanted column: the names it usually has, and the name that the user gave instead, if any."""

    meaning: str
    usual: Sequence[str]
    given: str | None = None

    @property
    def keys(self) -> Sequence[str]:
        return [column_key(self.given)] if self.given else self.usual


@dataclass(frozen=True)
class Cells:
    path: Path
    line: int
    values: dict[str, object]
    names: Collection[object] = ()  # of the columns, as they were written

    def error(self, cause: str) -> InputError:
        return InputError.at(self.path, self.line, cause)

    def key_of(self, column: Column) -> str | None:
        """The first of the column's names that this row has."""
        key = next((key for key in column.keys if key in self.values), None)
        if key is None and column.given:
            raise self.missing(column)
        return key

    def missing(self, column: Column) -> InputError:
        nested = any(isinstance(value, list | dict) for value in self.values.values())
        dots = ", and a nested field with dots, as in data.text" if nested else ""
        return self.error(
            f"no {column.meaning} column. Looked for {', '.join(column.keys)}; found "
            f"{quoted(', '.join(self.values))}. Name the right one with --{column.meaning}-column{dots}."
        )

    def name(self, column: Column) -> str:
        """A short label such as an id or a category; empty when absent."""
        key = self.key_of(column)
        return self.as_name(self.values[key], column.meaning) if key else ""

    def as_name(self, value: object, meaning: str) -> str:
        name = self.as_text(value, meaning).strip()
        if len(name) > MAX_NAME_LENGTH or re.search(r"[\x00-\x1f\x7f]", name):
            raise self.error(f"the {meaning} must be one line of at most {MAX_NAME_LENGTH} characters")
        return name

    def as_text(self, value: object, meaning: str) -> str:
        if isinstance(value, list | dict):
            raise self.error(
                f"the {meaning} must be text, not {quoted(value)}. Give each record a row of its own"
            )
        if isinstance(value, float) and value.is_integer():  # spreadsheets hold every number as a float
            return str(int(value))
        return "" if value is None else str(value)

    def messages(self, key: str | None) -> list[Message] | None:
        """None unless that cell holds chat messages."""
        value = self.values.get(key or "")
        try:
            messages = messages_in(value)
        except ChatError as error:
            raise self.error(str(error)) from None
        if (
            messages is None
            and key in CHAT_COLUMNS
            and isinstance(value, str)
            and re.match(r"\s*\[\s*\{", value)
        ):
            raise self.error(f'{key} is not JSON such as [{{"role": "user", "content": "Hi"}}]')
        return messages

    def has_messages(self, key: str) -> bool:
        return self.messages(key) is not None

    def _context(self, column: Column | None, *, beside_messages: bool) -> list[Message]:
        if column and column.given:
            return context_in(self.values[cast(str, self.key_of(column))])
        if beside_messages and (key := next((key for key in SYSTEM_COLUMNS if key in self.values), None)):
            return context_in(self.values[key])
        return as_context(self.messages("context") or [])

    def chat(self, column: Column, context: Column | None = None) -> Chat:
        """A prompt, from chat messages or as in `turns`, after any context from a column of its own."""
        try:
            messages = self.messages(self.key_of(column))
            chat = as_chat(messages) if messages else Chat(self.turns(column))
            opening = self._context(context, beside_messages=bool(messages))
            if chat.context[: len(opening)] != opening:
                chat = replace(chat, context=opening + chat.context)
        except ChatError as error:
            raise self.error(str(error)) from None
        earlier = "".join(message["content"] for message in chat.context)
        if problem := text_problem(chat.turns) or text_problem([earlier, *chat.turns[:1]]):
            raise self.error(f"the text {problem}")
        return chat

    def answers(self, column: Column, context: list[Message]) -> list[str]:
        """An output, from the assistant's part of chat messages or as in `turns`."""
        key = self.key_of(column)
        # Under another name, a text that looks like messages may well be the model's own.
        if key is None or not (isinstance(self.values[key], list) or key in CHAT_COLUMNS):
            return self.turns(column)
        messages = self.messages(key)
        return self.as_turns(answers_in(messages, context)) if messages else self.turns(column)

    def turns(self, column: Column) -> list[str]:
        """The text, from one column or from the columns turn_1, turn_2 and so on."""
        key = self.key_of(column)
        if key is not None:
            return self.as_turns(self._unpacked(key) if key == "turns" else self.whole(key))
        numbered: list[object] = []
        while (key := f"turn_{len(numbered) + 1}") in self.values:
            numbered.append(self.values[key])
        if not numbered:
            raise self.missing(column)
        while numbered and numbered[-1] in ("", None):
            numbered.pop()
        return self.as_turns(numbered)

    def whole(self, key: str) -> object:
        """In Alpaca's layout, an instruction is followed by the input that it is about."""
        value = self.values[key]
        if key.rpartition(".")[2] != "instruction":
            return value
        if (about := self.as_text(self.values.get(_input_beside(key)), "input")).strip():
            return f"{self.as_text(value, key)}\n\n{about}"
        return value

    def as_turns(self, value: object) -> list[str]:
        given = value if isinstance(value, list) else [value]
        turns = [self.as_text(_unwrapped(turn), "text") for turn in given]
        if problem := text_problem(turns):
            raise self.error(f"the text {problem}")
        return turns

    def _unpacked(self, key: str) -> object:
        """A CSV cell can hold a list only as JSON."""
        value = self.values[key]
        if not (isinstance(value, str) and re.match(r"""\s*\[\s*["']""", value)):
            return value
        try:
            return json.decode(value, type=list[str])
        except DecodeError:
            raise self.error(f'{key} looks like a list but is not JSON such as ["one", "two"]') from None


def _input_beside(instruction: str) -> str:
    return instruction.removesuffix("instruction") + "input"


def _unwrapped(turn: object) -> object:
    match turn:
        case {"content": {"answer": text}} | {"content": text}:
            return text
    return turn


def read_cells(path: Path, columns: Collection[Column], also: Collection[str] = ()) -> Iterator[Cells]:
    expected = {key for column in columns for key in column.keys} | {"turn_1", *also}
    expected |= {_input_beside(key) for key in expected if key.endswith(".instruction")}
    found, delimited = False, path.suffix.lower() in (".csv", ".tsv")
    for row in read_table(path, expected=expected):
        found = True
        exported = delimited and "turn_1" in row.cells  # as the admin writes them
        cells = {key: unguarded(cell) for key, cell in row.cells.items()} if exported else row.cells
        yield Cells(path, row.line, cells, row.names)
    if not found:
        raise InputError(f"{path} has no rows below its header")
