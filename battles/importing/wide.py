"""Importing a table with a column of prompts, and a column of answers for each model."""

import re
from collections.abc import Collection
from pathlib import Path

from django.contrib.auth.models import User

from battles.importing.cells import Cells, Column
from battles.importing.outputs import TextOutputs
from battles.importing.pending import OutputOptions
from battles.importing.prompts import PromptImport, PromptOptions
from battles.staging.adding import Stage
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.tables import column_key

# Columns that such tables have beside the answers, and that are no model's.
OTHER_COLUMNS = re.compile(
    r"#|no\.?|n|nr|number|index|row|unnamed:_\d+|turn_\d+|context|system|system_prompt|status|topic|subject"
    r"|source|language|difficulty|date|author|winner|best|answer"
    r"|(.*_)?(notes?|comments?|remarks?|score|rating|rank|tokens|latency|time|seconds|cost)"
    r"|(reference|expected|correct|ideal|gold)(_answer|_output|_response)?|ground_truth"
)
NAMING_MODELS = {"model", "model_name", "model_id", "generator", "model_a", "model_b"}


class WideImport(TextOutputs):
    """It makes the prompts too. Both are stored, or neither."""

    def __init__(
        self,
        path: Path,
        options: OutputOptions,
        *,
        approve: bool = False,
        ignore: Collection[str] = (),
        by: User | None = None,
        with_files: bool = False,
    ) -> None:
        """Someone's upload has no pictures or sounds beside it, unless it came `with_files`."""
        if options.model or options.model_column or options.text_column:
            raise InputError("In a wide table the columns' names are the models, and each holds its answers.")
        self._by = by
        self._ignored = set(map(column_key, ignore))
        asked = PromptOptions(
            options.set_name,
            approve=approve,
            replace=options.replace,
            text_column=options.prompt_column,
            lists="conversation",
        )
        try:
            self.prompts = PromptImport(path, asked, folder=None if by and not with_files else path.parent)
        except InputError as error:
            raise InputError(str(error).replace("--text-column", "--prompt-column")) from None
        super().__init__(options, by, prompts=[])
        self.files.append(self.prompts.files)
        self._replaced_prompts = self.prompts.replaced
        self._models: dict[str, None] = {}
        self._left_out: dict[str, None] = {}
        for cells, prompt in zip(self.prompts.rows(path), self.prompts.of_each_row, strict=True):
            for column, model in self._answer_columns(cells):
                self.report.read += 1
                if prompt is None:
                    self.report.skip(cells, "for a prompt that was taken down")
                else:
                    self._take(cells, prompt, model, cells.answers(column, prompt.context))
        if not self._models:
            raise InputError(f"{path} has no column of answers beside its prompts.")
        if unseen := self._ignored - set(map(column_key, self._left_out)):
            raise InputError(f"{path} has no column {quoted(min(unseen))} to ignore.")
        self._describe()

    def _answer_columns(self, cells: Cells) -> list[tuple[Column, str]]:
        of_prompt = {cells.key_of(column) for column in self.prompts.columns}
        if "instruction" in of_prompt:
            of_prompt.add("input")
        named_like_prompts = {key for column in self.prompts.columns for key in column.usual}
        columns = []
        for name in cells.names:
            key = column_key(str(name))
            if not key or key in of_prompt:
                continue
            if key in self._ignored or key in named_like_prompts or OTHER_COLUMNS.fullmatch(key):
                self._left_out[str(name)] = None
            elif key in NAMING_MODELS:
                raise cells.error(f"there is a column {quoted(name)}, so this table is not a wide one")
            else:
                model = cells.as_name(name, "model")
                self._models[model] = None
                columns.append((Column("text", [key]), model))
        return columns

    def _describe(self) -> None:
        self.report.unit = "answers"
        self.report.remarks.append(f"Columns read as models: {', '.join(self._models)}.")
        if self._left_out:
            self.report.remarks.append(f"Columns left out: {', '.join(self._left_out)}.")
        self.report.of_prompts = self.prompts.report

    def write(self, stage: Stage) -> None:
        self.prompts.write(stage, self._by)
        super().write(stage)
