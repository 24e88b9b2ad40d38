"""An import writes its rows in turns, hidden, and one small commit shows them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

from django.db import IntegrityError
from django.db.models import Model

from battles.media import Staging
from battles.models.staged import StagedChange, StagedRow, hides_rows
from battles.staging.finishing import TEXTS_IN_A_TURN, mark, staged_change
from battles.staging.steps import Step, all_at_once, fits_one_commit, steps_of
from battles.takedowns import hold_off_takedowns
from humaneval_ratings.errors import InputError
from infra.database import batches
from infra.turns import turn

Row = TypeVar("Row", bound=Model)
CLASH = "Something that these files name was added or deleted just now. Nothing was stored. Import again."


class Stage:
    def __init__(self, change: StagedChange) -> None:
        self._change = change
        self._on_showing: list[Callable[[], object]] = []

    def add(self, rows: Sequence[Row], insert: Callable[[list[Row]], object] | None = None) -> None:
        """`insert` stores some of them and gives them their ids, as `bulk_create` otherwise does."""
        for batch in batches(rows, TEXTS_IN_A_TURN):
            table = type(batch[0])
            with turn():
                (insert or table._base_manager.bulk_create)(batch)
                if hides_rows():
                    mark(self._change, table, [row.pk for row in batch])

    def on_showing(self, work: Callable[[], object]) -> None:
        """Something short, for the commit that shows the rows. It may refuse by raising InputError."""
        self._on_showing.append(work)

    def then(self, step: Step, items: Sequence[Any], at_once: bool = False, **arguments: Any) -> None:
        """Change rows that were there before: in the commit that shows the new ones, or right after it."""
        if at_once or fits_one_commit(items):
            self.on_showing(partial(all_at_once, step, items, arguments))
            return
        for recorded in steps_of(self._change, step, items, arguments):
            with turn():
                recorded.save()

    @contextmanager
    def showing(self) -> Iterator[None]:
        """The block is the end of that commit."""
        with turn():
            StagedChange.objects.filter(pk=self._change.pk).update(hiding=False)
            for work in self._on_showing:
                work()
            yield

    def show(self) -> None:
        with self.showing():
            pass


@contextmanager
def staged_import(files: Iterable[Staging] = ()) -> Iterator[Stage]:
    """Unless the block shows its stage, it leaves nothing, not even the files."""
    try:
        with ExitStack() as stack:
            for staging in files:
                stack.enter_context(staging.stored())
            change = stack.enter_context(staged_change(hiding=True))
            hold_off_takedowns()
            yield Stage(change)
    except IntegrityError as error:
        raise InputError(CLASH) from error


def row_named(table: type[Row], name: str) -> Row:
    """As `get_or_create`, for those who cannot wait for an import. A hidden one is shown early."""
    if shown := table._default_manager.filter(name=name).first():
        return shown
    row = table._base_manager.get_or_create(name=name)[0]
    StagedRow.objects.filter(table=table._meta.model_name, row=row.pk).delete()
    return row
