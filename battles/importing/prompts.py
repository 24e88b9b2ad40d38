"""Importing a table of prompts into a prompt set."""

import re
from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from battles.importing.cells import Cells, Column, read_cells
from battles.importing.names import Names
from battles.importing.report import Report
from battles.models import Category, Prompt, PromptSet, Tag
from battles.review import decide_prompts
from battles.texts import fingerprint
from humaneval_ratings.errors import quoted

DEFAULT_CATEGORY = "general"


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


class PromptImport:
    """Reads and checks the whole file at once; `save` then stores all of it or nothing."""

    def __init__(self, path: Path, options: PromptOptions) -> None:
        self.options = options
        self.report = Report()
        self.new: list[Prompt] = []
        self._tags_of: list[tuple[Prompt, list[Tag]]] = []
        self._outdated: list[int] = []
        self._kept: list[int] = []
        self._categories, self._tags = Names(Category), Names(Tag)
        self._id = Column("id", ("question_id", "prompt_id", "uid", "id", "key"), options.id_column)
        self._text = Column(
            "text",
            ("turns", "prompt", "prompt_text", "text", "question", "instruction", "input", "prompts"),
            options.text_column,
        )
        self._category = Column("category", ("category", "type"), options.category_column)
        self._tag_list = Column("tags", ("tags", "tag"), options.tags_column)
        stored = Prompt.objects.filter(prompt_set__name=options.set_name, replaced_at=None).defer("html")
        self._by_key = {prompt.key: prompt for prompt in stored}
        self._keys_read: set[str] = set()
        for cells in read_cells(path, [self._id, self._text, self._category, self._tag_list]):
            self.report.read += 1
            self._read(cells)

    def _read(self, cells: Cells) -> None:
        turns = cells.turns(self._text)
        if not turns or not all(turn.strip() for turn in turns):
            raise cells.error("the prompt is blank, or has a blank turn")
        prompt = Prompt(key=cells.name(self._id), turns=turns)
        prompt.derive()
        older, repeated = self._by_key.get(prompt.key), prompt.key in self._keys_read
        self._keys_read.add(prompt.key)
        if older and fingerprint(older.turns) == fingerprint(turns):
            self._kept += [older.pk] if older.pk else []
            self.report.skip(cells, "repeated in the file" if repeated else "already in the set")
            return
        if older and repeated:
            raise cells.error(f"the id {quoted(prompt.key)} was used for another prompt earlier in the file")
        if older and not self.options.replace:
            raise cells.error(
                f"the set already has the id {quoted(prompt.key)} with another text. Import into another "
                "set, or use --replace to retire the old version."
            )
        if older:
            self._outdated.append(older.pk)
            self.report.replaced += 1
        category = self.options.category or cells.name(self._category) or DEFAULT_CATEGORY
        prompt.category = self._categories.get(category)
        self._tags_of.append((prompt, [self._tags.get(name) for name in self._tag_names(cells)]))
        self._by_key[prompt.key] = prompt
        self.new.append(prompt)
        self.report.added += 1

    def _tag_names(self, cells: Cells) -> list[str]:
        key = cells.key_of(self._tag_list)
        value = cells.values[key] if key else []
        parts = value if isinstance(value, list) else re.split(r"[,;|\n]", cells.as_text(value, "tag"))
        return [name for part in parts if (name := cells.as_name(part, "tag"))]

    @transaction.atomic
    def save(self, by: User | None = None) -> Report:
        prompt_set, _ = PromptSet.objects.get_or_create(name=self.options.set_name)
        self._categories.save_new()
        self._tags.save_new()
        outdated = Prompt.objects.filter(pk__in=self._outdated)
        decide_prompts(outdated, Prompt.Status.RETIRED, by)
        outdated.update(replaced_at=timezone.now())
        for prompt in self.new:
            prompt.prompt_set = prompt_set
        Prompt.objects.bulk_create(self.new, batch_size=500)
        Prompt.tags.through.objects.bulk_create(
            (Prompt.tags.through(prompt=prompt, tag=tag) for prompt, tags in self._tags_of for tag in tags),
            ignore_conflicts=True,
        )
        if self.options.approve:
            # A rejection or a retirement was someone's decision, and a repeated import leaves it standing.
            undecided = prompt_set.prompts.filter(
                pk__in=self._kept + [prompt.pk for prompt in self.new],
                status__in=[Prompt.Status.DRAFT, Prompt.Status.SUBMITTED],
            )
            self.report.approved = decide_prompts(undecided, Prompt.Status.APPROVED, by)
        return self.report
