"""Importing models' answers to the prompts of a set."""

import re
from collections.abc import Sequence
from pathlib import Path

from django.contrib.auth.models import User

from battles.importing.batches import FailedRow, as_plain_row, is_batch_result
from battles.importing.cells import Cells, Column, read_cells
from battles.importing.pending import ClashError, OutputOptions, PendingOutputs
from battles.models import Modality, Output, Prompt
from battles.texts import fingerprint, is_blank
from humaneval_ratings.errors import quoted
from humaneval_ratings.reasoning import without_reasoning

NESTED_LAYOUTS = ("choices", "messages")


class TextOutputs(PendingOutputs):
    """What every table of texts shares, whatever its layout."""

    def _take(self, cells: Cells, prompt: Prompt, model: str, given: list[str]) -> None:
        try:
            reason = self._add_unless_skipped(cells, prompt, model, given)
        except ClashError as error:
            raise cells.error(str(error)) from None
        if reason:
            self.report.skip(cells, reason)

    def _add_unless_skipped(self, cells: Cells, prompt: Prompt, model: str, given: list[str]) -> str | None:
        if is_blank(given):
            return "blank"
        if prompt.status == Prompt.Status.TAKEN_DOWN:
            return "for a prompt that was taken down"
        if (modality := prompt.category.modality) != Modality.TEXT:
            raise cells.error(
                f"prompt {quoted(prompt.key)} is in the category {quoted(prompt.category.name)}, which takes "
                f"{modality} outputs. Import those from a folder, or give the prompt another category."
            )
        if len(given) != len(prompt.turns):
            raise cells.error(f"the output has {len(given)} turns, and its prompt {len(prompt.turns)}")
        turns = list(map(without_reasoning, given, prompt.told_to_model))
        if is_blank(turns):
            return "with reasoning and no answer"
        # An earlier release may have stored it, and taken it down, with its reasoning.
        if (prompt.fingerprint, fingerprint(given)) in self._taken_down:
            return "taken down"
        contestant = self._contestant_named(model)
        if reason := self._reason_to_skip(prompt, contestant, fingerprint(turns)):
            return reason
        reason = self._add(Output(prompt=prompt, contestant=contestant, turns=turns))
        self.report.without_reasoning += reason is None and turns != given
        return reason


class OutputImport(TextOutputs):
    """A row for each answer."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: OutputOptions,
        by: User | None = None,
        prompts: list[Prompt] | None = None,
    ) -> None:
        super().__init__(options, by, prompts)
        self._prompt = Column(
            "prompt",
            ("question_id", "prompt_id", "uid", "prompt", "question", "instruction", "id"),
            options.prompt_column,
        )
        self._model = Column(
            "model", ("model_name", "model", "model_id", "generator", "name"), options.model_column
        )
        self._text = Column(
            "text",
            ("turns", "text", "output", "answer", "response", "completion", "result"),
            options.text_column,
        )
        self._by_key = {prompt.key: prompt for prompt in self._prompts}
        self._by_text: dict[str, list[Prompt]] = {}
        for prompt in self._by_key.values():
            self._by_text.setdefault(fingerprint(prompt.turns[:1]), []).append(prompt)
        for path in paths:
            for cells in read_cells(path, [self._prompt, self._model, self._text], NESTED_LAYOUTS):
                self.report.read += 1
                try:
                    self._read(as_plain_row(cells) if is_batch_result(cells) else cells)
                except FailedRow as failure:
                    self.report.skip(cells, f"that failed in the batch ({failure})")

    def _read(self, cells: Cells) -> None:
        prompt = self._prompt_of(cells)
        self._take(cells, prompt, self._model_of(cells), self._turns_of(cells, prompt))

    def _prompt_of(self, cells: Cells) -> Prompt:
        """The cell holds the prompt's id, or its text."""
        key = cells.key_of(self._prompt)
        if key is None:
            raise cells.missing(self._prompt)
        if isinstance(cells.values[key], list):
            return self._prompt_saying(cells)
        given = cells.as_text(cells.whole(key), "prompt").strip()
        if not given:
            raise cells.error("the prompt is blank")
        if given not in self._by_key and re.fullmatch(r"\d+\.0+", given):  # an id that a program made a float
            given = given.partition(".")[0]
        matches = [self._by_key[given]] if given in self._by_key else self._by_text.get(fingerprint([given]))
        if not matches:
            raise cells.error(f"the set {quoted(self.options.set_name)} has no prompt {quoted(given)}")
        if len(matches) > 1:
            raise cells.error(f"several prompts have the text {quoted(given)}; refer to one by its id")
        return matches[0]

    def _prompt_saying(self, cells: Cells) -> Prompt:
        """The cell holds the whole prompt, as messages or turns."""
        chat = cells.chat(self._prompt)
        wanted = fingerprint(Prompt(turns=chat.turns, context=chat.context).content)
        alike = self._by_text.get(fingerprint(chat.turns[:1]), [])
        matches = [prompt for prompt in alike if fingerprint(prompt.content) == wanted]
        if len(matches) != 1:
            how_many = "several prompts" if matches else "no prompt"
            raise cells.error(f"the set has {how_many} with these messages; refer to one by its id")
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

    def _turns_of(self, cells: Cells, prompt: Prompt) -> list[str]:
        if cells.key_of(self._text) or not any(key in cells.values for key in NESTED_LAYOUTS):
            return cells.answers(self._text, prompt.context)
        match cells.values:
            case {"choices": [{"turns": list(turns)}, *_]}:
                return cells.as_turns(turns)
            case {"messages": list() | str()} if cells.has_messages("messages"):
                return cells.answers(Column("text", ["messages"]), prompt.context)
        raise cells.error("expected choices[0].turns, or messages with a role and a content")
