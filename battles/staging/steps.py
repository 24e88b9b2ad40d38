"""Changing many rows that are there already: all of the work is recorded at once, and then done in turns.

A *step* is a function of a module. It takes a list of items and further named arguments, all as JSON holds
them, and returns how many rows it changed. It may run after a restart, so it checks what it finds.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from battles.models.staged import StagedChange, StagedStep, hides_rows
from battles.staging.finishing import TEXTS_IN_A_TURN, finish_own, take_step
from battles.takedowns import hold_off_takedowns
from infra.database import batches
from infra.turns import ROWS_IN_A_TURN, turn

Step = Callable[..., int]


def in_steps(
    step: Step, items: Sequence[Any], afterwards: Callable[[int], object] | None = None, **arguments: Any
) -> int:
    """Returns how many rows changed, and tells `afterwards`.

    With `afterwards`, large work waits for the end of the caller's transaction, and 0 is returned.
    """
    tell = afterwards or unheeded
    if not afterwards:
        _take_earlier_steps(step, items)
    if fits_one_commit(items) or (connection.in_atomic_block and not afterwards):
        with turn():
            changed = all_at_once(step, items, arguments)
        tell(changed)
        return changed
    with turn():
        change = StagedChange.objects.create(hiding=False)
        StagedStep.objects.bulk_create(steps_of(change, step, items, arguments))
    if connection.in_atomic_block:
        transaction.on_commit(lambda: tell(finish_own(change)))
        return 0
    changed = finish_own(change)
    tell(changed)
    return changed


def _take_earlier_steps(step: Step, items: Sequence[Any]) -> None:
    """Those of the same kind on the same rows, which would otherwise undo what was decided after them."""
    chosen = set(items)
    for earlier in list(_steps_left().filter(function=_path_of(step)).order_by("id")):
        if not chosen.isdisjoint(earlier.arguments["items"]):
            take_step(earlier.pk)


def take_steps_left(*steps: Step) -> None:
    """All of these kinds, whether or not their process is alive. Call it outside any transaction."""
    left = _steps_left().filter(function__in=map(_path_of, steps))
    for pk in list(left.order_by("id").values_list("pk", flat=True)):
        take_step(pk)


def unheeded(changed: int) -> None:
    """As `afterwards`, for a caller that needs no count."""


def fits_one_commit(items: Sequence[Any]) -> bool:
    return len(items) <= ROWS_IN_A_TURN or not hides_rows()


def all_at_once(step: Step, items: Sequence[Any], arguments: dict[str, Any]) -> int:
    hold_off_takedowns()
    return sum(step(batch, **arguments) for batch in batches(items, ROWS_IN_A_TURN))


def steps_of(
    change: StagedChange, step: Step, items: Sequence[Any], arguments: dict[str, Any]
) -> Iterator[StagedStep]:
    for batch in batches(items, TEXTS_IN_A_TURN):
        yield StagedStep(change=change, function=_path_of(step), arguments={"items": batch, **arguments})


def steps_are_left() -> bool:
    """Whether some rows are as a change leaves them, and others as it found them."""
    return _steps_left().exists()


def _steps_left() -> QuerySet[StagedStep]:
    return StagedStep.objects.filter(change__hiding=False)


def _path_of(step: Step) -> str:
    return f"{step.__module__}.{step.__name__}"
