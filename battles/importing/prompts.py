"""Importing a table of prompts into a prompt set."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import cast

from django.contrib.auth.models import User

from battles.importing.cells import CHAT_COLUMNS, SYSTEM_COLUMNS, Cells, Column, read_cells
from battles.importing.chats import Chat
from battles.importing.names import Names
from battles.importing.replacing import (
    UNDECIDED,
    approve_undecided,
    can_change_at_once,
    move_prompts,
    replace_prompts,
    replacing_alone,
)
from battles.importing.report import COST_OF_REPLACING, Report
from battles.media import Staging
from battles.media.files import read_attachment
from battles.media.records import MediaError, digest
from battles.models import Category, Prompt, PromptSet, Tag
from battles.models.pool_changes import note_any_change
from battles.models.staged import up_to_date
from battles.pool import current_prompts
from battles.review import approve_unsaved
from battles.staging.adding import Stage, staged_import
from battles.staging.finishing import finish_abandoned_changes
from battles.takedowns import taken_down_fingerprints
from battles.texts import fingerprint, is_blank
from humaneval_ratings.errors import InputError, quoted
from infra.database import insert_rows
from infra.new_rows import NewRows

DEFAULT_CATEGORY = "general"
ID_COLUMNS = ("question_id", "prompt_id", "uid", "id", "key")
TEXT_COLUMNS = (
    "turns",
    "prompt",
    "prompt_text",
    "text",
    "question",
    "instruction",
    "input",
    "prompts",
    *CHAT_COLUMNS,
)
# A list of texts under one of these is a conversation. Under a singular name it is taken for one.
CONVERSATION_COLUMNS = ("turns", "dialogue", "dialog", *CHAT_COLUMNS)
SINGULAR_COLUMNS = ("prompt", "prompt_text", "text", "question", "instruction", "input")
LIST_READINGS = ("conversation", "prompts")
ATTACHMENT_COLUMNS = tuple(
    f"{kind}{ending}"
    for kind in ("attachment", "image", "picture", "audio", "sound")
    for ending in ("", "_file", "_path")
)


@dataclass(frozen=True)
class PromptOptions:
    set_name: str
    category: str | None = None
    approve: bool = False
    replace: bool = False
    id_column: str | None = None
    text_column: str | None = None
    category_column: str | None = None
    tags_column: str | None = None
    attachment_column: str | None = None
    lists: str | None = None  # one of LIST_READINGS
    context_column: str | None = None


class PromptImport:
    """Reads and checks the whole file at once; `save` then stores all of it or nothing."""

    def __init__(self, path: Path, options: PromptOptions, folder: Path | None = None) -> None:
        """`folder` is where the table's pictures and sounds may be read from. An upload has none."""
        finish_abandoned_changes()
        self.options = options
        self.files = Staging()
        self.report = Report()
        self.new: list[Prompt] = []
        self._rows = NewRows(Prompt)
        self.of_each_row: list[Prompt | None] = []  # new or stored; None if it was taken down
        self._tags_of: dict[str, list[Tag]] = {}  # by a new prompt's token
        self._undecided: dict[int, Prompt] = {}
        self._moved: list[Prompt] = []
        self.categories = Names(Category)
        self._tags = Names(Tag)
        self._id = Column("id", ID_COLUMNS, options.id_column)
        self._text = Column("text", TEXT_COLUMNS, options.text_column)
        self._category = Column("category", ("category", "type"), options.category_column)
        self._tag_list = Column("tags", ("tags", "tag"), options.tags_column)
        self._attachment = Column("attachment", ATTACHMENT_COLUMNS, options.attachment_column)
        self._context = Column("context", (), options.context_column)
        self.columns = [self._context, self._id, self._text, self._category, self._tag_list, self._attachment]
        stored = up_to_date(Prompt.objects.filter(prompt_set__name=options.set_name, replaced_at=None))
        self._by_key = {prompt.key: prompt for prompt in stored.select_related("category").defer("html")}
        self._keys_read: set[str] = set()
        self._taken_down = set(taken_down_fingerprints())
        elsewhere = current_prompts()
        self._elsewhere = set(
            elsewhere.exclude(prompt_set__name=options.set_name).values_list("fingerprint", flat=True)
        )
        for row in self.rows(path):
            for cells in self._one_for_each_prompt(row):
                self.report.read += 1
                file = self._attachment_name(cells)
                try:
                    self.of_each_row.append(
                        self._read(cells, read_attachment(folder, file) if file else None)
                    )
                except MediaError as error:
                    raise cells.error(f"{quoted(file)}: {error}") from error

    def rows(self, path: Path) -> Iterator[Cells]:
        # The usual names of an attachment's column are too common in titles to find a header by.
        attachment = self._attachment.keys if self._attachment.given else ()
        return read_cells(
            path, [self._id, self._text, self._category, self._tag_list, self._context], attachment
        )

    def _one_for_each_prompt(self, cells: Cells) -> list[Cells]:
        """A list of texts may be the turns of a conversation, or separate prompts."""
        key = self._key_of_list(cells)
        if key is None or self.options.lists == "conversation":
            return [cells]
        if self.options.lists == "prompts":
            return self._split(cells, key)
        if key.rpartition(".")[2] not in CONVERSATION_COLUMNS + SINGULAR_COLUMNS:
            raise cells.error(
                f"{key} holds a list of texts. Use --lists prompts to make a prompt of each, or "
                "--lists conversation to make them the turns of one."
            )
        return [cells]

    def _key_of_list(self, cells: Cells) -> str | None:
        key = cells.key_of(self._text)
        value = cells.values[key] if key else None
        is_list = isinstance(value, list) and len(value) > 1 and all(isinstance(each, str) for each in value)
        return key if is_list else None

    def _split(self, cells: Cells, key: str) -> list[Cells]:
        """Their ids are the row's, numbered."""
        id_key = cells.key_of(self._id)
        shared_id = cells.name(self._id)
        parts = []
        for number, text in enumerate(cast(list[str], cells.values[key]), 1):
            values = cells.values | {key: text}
            if id_key and shared_id:
                values[id_key] = f"{shared_id}-{number}"
            parts.append(replace(cells, values=values))
        return parts

    def _read(self, cells: Cells, file: tuple[bytes, str] | None) -> Prompt | None:
        chat = cells.chat(self._text, self._context)
        if not chat.context:
            self._note_unread_context(cells)
        self.report.without_closing_answer += chat.had_closing_answer
        if is_blank(chat.turns):
            raise cells.error("the prompt is blank, or has a blank turn")
        prompt = Prompt(key=cells.name(self._id), turns=chat.turns, context=chat.context)
        # Enough to compare by. Only the file of a prompt that turns out to be new is re-encoded.
        prompt.attachment = {"source_digest": digest(file[0])} if file else None
        prompt.derive()
        older = self._by_key.get(prompt.key)
        repeated = prompt.key in self._keys_read
        self._keys_read.add(prompt.key)
        category = self.options.category or cells.name(self._category)
        if self._was_taken_down(prompt, chat) or (older and older.status == Prompt.Status.TAKEN_DOWN):
            self.report.skip(cells, "taken down")
            return None
        if older and fingerprint(older.content) == fingerprint(prompt.content):
            if older.pk and older.status in UNDECIDED:
                self._undecided[older.pk] = older
            self.report.skip(cells, "repeated in the file" if repeated else self._keep(older, category))
            return older
        if older and repeated:
            raise cells.error(
                f"the id {quoted(prompt.key)} was used for another prompt earlier in the file. "
                "If the ids are in another column, name it with --id-column."
            )
        if older and not self.options.replace:
            raise cells.error(
                f"the set already has the id {quoted(prompt.key)} with another text or file. Import into "
                "another set, or use --replace to retire the old version."
            )
        if older:
            prompt.replacing = older.pk
            prompt.labels_public, prompt.rounds_only = older.labels_public, older.rounds_only
            self.report.replaced += 1
            self.report.remark(COST_OF_REPLACING)
        if file:
            prompt.attachment = self.files.add(*file, for_prompt=True).as_json()
        prompt.category = self.categories.get(category or DEFAULT_CATEGORY)
        self._tags_of[prompt.token] = [self._tags.get(name) for name in self._tag_names(cells)]
        self._by_key[prompt.key] = prompt
        self.new.append(prompt)
        self._rows.prepare(prompt)
        self.report.added += 1
        self.report.in_other_sets += prompt.fingerprint in self._elsewhere
        self.report.with_context += bool(prompt.context)
        if self.options.lists is None and (key := self._key_of_list(cells)):
            self.report.lists_as_turns += key.rpartition(".")[2] in SINGULAR_COLUMNS
        return prompt

    def _was_taken_down(self, prompt: Prompt, chat: Chat) -> bool:
        if prompt.fingerprint in self._taken_down:
            return True
        if not (chat.every_message and self._taken_down):
            return False
        # An earlier release read every message as a turn.
        as_turns = Prompt(turns=chat.every_message, attachment=prompt.attachment)
        as_turns.derive()
        return as_turns.fingerprint in self._taken_down

    def _note_unread_context(self, cells: Cells) -> None:
        for key in (*SYSTEM_COLUMNS, "context", "history"):
            remark = f"The column {key} was not read. To make it the context, use --context-column {key}."
            if cells.values.get(key) and key != cells.key_of(self._text):
                self.report.remark(remark)

    def _keep(self, stored: Prompt, category: str) -> str:
        """With --replace, a prompt that nothing has answered yet follows the file to another category."""
        wanted = self.categories.get(category) if category and self.options.replace else None
        if wanted is None or wanted.pk == stored.category_id:
            return "already in the set"
        if stored.outputs.exists():
            return "already in the set, and kept in their category as they have outputs"
        stored.category = wanted
        self._moved.append(stored)
        return "already in the set, and moved to another category"

    def _attachment_name(self, cells: Cells) -> str | None:
        if cells.key_of(self._attachment) is None:
            return None
        values = (cells.as_text(cells.values.get(key), "attachment") for key in self._attachment.keys)
        names = sorted({value.strip() for value in values} - {""})
        if len(names) > 1:
            raise cells.error(f"a prompt can have one picture or sound, and this has {quoted(names)}")
        return names[0] if names else None

    def _tag_names(self, cells: Cells) -> list[str]:
        key = cells.key_of(self._tag_list)
        value = cells.values[key] if key else []
        parts = value if isinstance(value, list) else _split_tags(cells.as_text(value, "tag"))
        return [name for part in parts if (name := cells.as_name(part, "tag"))]

    @property
    def replaced(self) -> list[int]:
        return [prompt.replacing for prompt in self.new if prompt.replacing]

    def save(self, by: User | None = None) -> Report:
        with replacing_alone(self.replaced), staged_import([self.files]) as stage:
            self.write(stage, by)
            stage.show()
        return self.report

    def write(self, stage: Stage, by: User | None) -> None:
        prompt_set = PromptSet.objects.filter(name=self.options.set_name).first()
        if prompt_set is None:
            prompt_set = PromptSet(name=self.options.set_name)
            stage.add([prompt_set])
        for prompt in self.new:
            prompt.prompt_set = prompt_set
        if self.options.approve:
            approve_unsaved(self.new, by)
            self.report.approved = len(self.new) + len(self._undecided)
        stage.add(self.categories.unsaved)
        stage.add(self._tags.unsaved)
        stage.add(self.new, self._insert)
        stage.on_showing(self._refuse_if_taken_down)
        self._change_stored(stage, by.pk if by else None)

    def _insert(self, prompts: list[Prompt]) -> None:
        self._rows.insert_and_find(prompts)
        tagged = dict.fromkeys((each.pk, tag.pk) for each in prompts for tag in self._tags_of[each.token])
        insert_rows(Prompt.tags.through, ("prompt", "tag"), tagged)

    def _refuse_if_taken_down(self) -> None:
        """A new text, or the version that it would replace."""
        erased = Prompt.objects.filter(status=Prompt.Status.TAKEN_DOWN).values_list("pk", flat=True)
        texts = {prompt.fingerprint for prompt in self.new}
        if texts.intersection(taken_down_fingerprints()) or set(self.replaced).intersection(erased):
            raise InputError("One of these prompts was taken down just now. Import the file again.")

    def _change_stored(self, stage: Stage, by: int | None) -> None:
        if pairs := [(prompt.replacing, prompt.pk) for prompt in self.new if prompt.replacing]:
            stage.on_showing(note_any_change)
            stage.then(replace_prompts, pairs, by=by)
        to_approve = self._undecided if self.options.approve else {}
        at_once = can_change_at_once(self._moved, to_approve.values())
        moves = [(prompt.pk, prompt.category.pk) for prompt in self._moved]
        stage.then(move_prompts, sorted(moves, key=itemgetter(1)), at_once=at_once)
        stage.then(approve_undecided, sorted(to_approve), at_once=at_once, by=by)


def _split_tags(cell: str) -> list[str]:
    if listed := re.fullmatch(r"\s*\[(.*)\]\s*", cell, re.DOTALL):  # a list, as JSON or pandas writes it
        return [part.strip().strip("'\"") for part in listed[1].split(",")]
    return re.split(r"[,;|\n]", cell)
