"""Importing models' answers to the prompts of a set."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from battles.importing.cells import Cells, Column, read_cells
from battles.importing.names import Names
from battles.importing.report import Report
from battles.models import Contestant, GenerationSettings, Modality, Output, Prompt
from battles.texts import fingerprint
from humaneval_ratings.errors import InputError, quoted

NESTED_LAYOUTS = ("choices", "messages")


@dataclass(frozen=True)
class OutputOptions:
    set_name: str
    model: str | None = None
    replace: bool = False
    settings: str | None = None
    prompt_column: str | None = None
    model_column: str | None = None
    text_column: str | None = None


def find_settings(name: str | None) -> GenerationSettings | None:
    """The settings under which imported outputs are said to have been made; None when unknown."""
    found = GenerationSettings.objects.filter(name=name).first()
    if name and found is None:
        raise InputError(f"There are no generation settings named {quoted(name)}. Add them in the admin.")
    return found


class OutputImport:
    """Reads and checks all the files at once; `save` then stores all of them or nothing."""

    def __init__(self, paths: Sequence[Path], options: OutputOptions) -> None:
        self.options = options
        self.report = Report()
        self.new: list[Output] = []
        self._outdated: list[int] = []
        self._contestants = Names(Contestant, Contestant.named)
        self._prompt = Column(
            "prompt",
            ("question_id", "prompt_id", "uid", "prompt", "question", "instruction", "id"),
            options.prompt_column,
        )
        self._model = Column("model", ("model_name", "model", "model_id", "name"), options.model_column)
        self._text = Column(
            "text",
            ("turns", "text", "output", "answer", "response", "completion", "result"),
            options.text_column,
        )
        prompts = Prompt.objects.filter(prompt_set__name=options.set_name, replaced_at=None)
        self._by_key = {prompt.key: prompt for prompt in prompts.select_related("category").defer("html")}
        if not self._by_key:
            raise InputError(
                f"There is no prompt set named {quoted(options.set_name)}. Import its prompts first."
            )
        self._by_text: dict[str, list[Prompt]] = {}
        for prompt in self._by_key.values():
            self._by_text.setdefault(fingerprint(prompt.turns[:1]), []).append(prompt)
        self._settings = find_settings(options.settings)
        stored = Output.objects.filter(prompt__in=prompts, settings=self._settings)
        stored = stored.exclude(status=Output.Status.REPLACED)
        self._stored = {
            (prompt_id, model): (output_id, text)
            for prompt_id, model, output_id, text in stored.values_list(
                "prompt", "contestant__name", "id", "fingerprint"
            )
        }
        self._read_before: dict[tuple[int, str], str] = {}
        for path in paths:
            for cells in read_cells(path, [self._prompt, self._model, self._text], NESTED_LAYOUTS):
                self.report.read += 1
                self._read(cells)

    def _read(self, cells: Cells) -> None:
        prompt, model, turns = self._prompt_of(cells), self._model_of(cells), self._turns_of(cells)
        if not turns or not all(turn.strip() for turn in turns):
            self.report.skip(cells, "blank")
            return
        if prompt.status == Prompt.Status.TAKEN_DOWN:
            self.report.skip(cells, "for a prompt that was taken down")
            return
        if (modality := prompt.category.modality) != Modality.TEXT:
            raise cells.error(
                f"prompt {quoted(prompt.key)} takes {modality} outputs; import those from a folder"
            )
        if len(turns) != len(prompt.turns):
            raise cells.error(f"the output has {len(turns)} turns, and its prompt {len(prompt.turns)}")
        contestant = self._contestants.get(model)
        place, text = (prompt.pk, contestant.name), fingerprint(turns)
        whose = f"{quoted(contestant.name)} already has another output for prompt {quoted(prompt.key)}"
        if place in self._read_before:
            if self._read_before[place] != text:
                raise cells.error(f"{whose}, earlier in this import")
            self.report.skip(cells, "repeated in the files")
            return
        self._read_before[place] = text
        if place in self._stored:
            older_id, older_text = self._stored[place]
            if older_text == text:
                self.report.skip(cells, "already stored")
                return
            if not self.options.replace:
                raise cells.error(f"{whose}. Use --replace to put this one in its place.")
            self._outdated.append(older_id)
            self.report.replaced += 1
        output = Output(prompt=prompt, contestant=contestant, settings=self._settings, turns=turns)
        output.derive()
        self.new.append(output)
        self.report.added += 1
        self.report.held += output.status == Output.Status.HELD

    def _prompt_of(self, cells: Cells) -> Prompt:
        """The cell holds the prompt's id, or its text."""
        key = cells.key_of(self._prompt)
        if key is None:
            raise cells.missing(self._prompt)
        given = cells.as_text(cells.values[key], "prompt").strip()
        if given not in self._by_key and re.fullmatch(r"\d+\.0+", given):  # an id that a program made a float
            given = given.partition(".")[0]
        matches = [self._by_key[given]] if given in self._by_key else self._by_text.get(fingerprint([given]))
        if not matches:
            raise cells.error(f"the set {quoted(self.options.set_name)} has no prompt {quoted(given)}")
        if len(matches) > 1:
            raise cells.error(f"several prompts have the text {quoted(given)}; refer to one by its id")
        return matches[0]

    def _model_of(self, cells: Cells) -> str:
        if self.options.model:
            return self.options.model
        if cells.key_of(self._model) is None:
            raise cells.missing(self._model)
        names = [cells.as_name(cells.values.get(key), "model") for key in self._model.keys]
        # Some tables number their models in one column and name them in another.
        name = min(names, key=lambda name: (not name, name.isdigit()))
        if not name:
            raise cells.error("the model's name is blank")
        return name

    def _turns_of(self, cells: Cells) -> list[str]:
        if cells.key_of(self._text) or not any(key in cells.values for key in NESTED_LAYOUTS):
            return cells.turns(self._text)
        match cells.values:
            case {"choices": [{"turns": list(turns)}, *_]}:
                return cells.as_turns([_unwrapped(turn) for turn in turns])
            case {"messages": list(messages)} if all(isinstance(message, dict) for message in messages):
                answers = [message for message in messages if message.get("role") == "assistant"]
                return cells.as_turns([_unwrapped(answer) for answer in answers])
        raise cells.error("expected choices[0].turns, or messages with a role and a content")

    @transaction.atomic
    def save(self) -> Report:
        self._contestants.save_new()
        Output.objects.filter(pk__in=self._outdated).update(status=Output.Status.REPLACED)
        Output.objects.bulk_create(self.new, batch_size=200)
        return self.report


def _unwrapped(turn: object) -> object:
    match turn:
        case {"content": {"answer": text}} | {"content": text}:
            return text
    return turn
