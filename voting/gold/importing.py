"""Importing a table of gold tasks."""

from functools import cache
from pathlib import Path

from battles.importing.cells import Cells, Column, read_cells
from battles.importing.report import Report
from battles.models import Contestant, Dimension
from battles.visibility import released_models
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.tables import column_key
from voting.gold.making import GoldTexts, NewTasks
from voting.models import GoldTask

ALREADY_STORED = "already stored"
USUAL_COLUMNS = {
    "text": ("turns", "text", "prompt", "question"),
    "first": ("output_a", "answer_a", "response_a", "result_x", "left", "first"),
    "second": ("output_b", "answer_b", "response_b", "result_y", "right", "second"),
    "answer": ("answer", "golden", "gold", "winner", "correct"),
}
AUTHORS = (Column("model", ("model_a", "model_x")), Column("model", ("model_b", "model_y")))
ANSWERS = {
    **dict.fromkeys(("a", "left", "first", "model_a"), GoldTask.Answer.A),
    **dict.fromkeys(("b", "right", "second", "model_b"), GoldTask.Answer.B),
    **dict.fromkeys(("tie", "both_bad"), GoldTask.Answer.TIE),
}


def import_gold(
    path: Path,
    named_columns: dict[str, str | None],
    dimension: Dimension | None = None,
    *,
    dry_run: bool = False,
) -> Report:
    columns = {role: Column(role, usual, named_columns.get(role)) for role, usual in USUAL_COLUMNS.items()}
    report = Report()
    new = NewTasks()
    author_named = cache(_author)
    added = []
    for cells in read_cells(path, columns.values()):
        report.read += 1
        for role in ("first", "second", "answer"):  # the columns turn_1 and so on are the prompt's alone
            if cells.key_of(columns[role]) is None:
                raise cells.missing(columns[role])
        chat = cells.chat(columns["text"])
        report.without_closing_answer += chat.had_closing_answer
        texts = GoldTexts(
            prompt=chat.turns,
            context=chat.context,
            outputs=(
                cells.answers(columns["first"], chat.context),
                cells.answers(columns["second"], chat.context),
            ),
            answer=_answer(cells, columns["answer"]),
            authors=(author_named(cells.name(AUTHORS[0])), author_named(cells.name(AUTHORS[1]))),
            dimension=dimension,
        )
        if task := _add(new, texts, cells):
            added.append((cells, task))
        else:
            report.skip(cells, ALREADY_STORED)
    if not dry_run:
        new.store()
    for cells, task in added:
        if dry_run or task.pk:
            report.added += 1
        else:
            report.skip(cells, ALREADY_STORED)
    return report


def _add(new: NewTasks, texts: GoldTexts, cells: Cells) -> GoldTask | None:
    try:
        return new.add(texts)
    except InputError as error:
        raise cells.error(str(error)) from None


def _answer(cells: Cells, column: Column) -> GoldTask.Answer:
    given = cells.name(column)
    if column_key(given) not in ANSWERS:
        raise cells.error(f"the answer is {quoted(given)}; it must be one of {', '.join(ANSWERS)}")
    return ANSWERS[column_key(given)]


def _author(name: str) -> Contestant | None:
    """A model that this arena does not have would give the task away at the reveal."""
    return released_models().filter(name__iexact=name).first()
