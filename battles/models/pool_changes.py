"""The log of all that may have put a battle within a voter's reach. `battles.pool_changes` reads it.

Prompts, outputs and models write to it by themselves, so that no new way of changing them can forget to.
"""

from collections.abc import Collection
from typing import Any, ClassVar, Self, TypeVar

from django.db import models, transaction

from battles.models.staged import ShownRows, Stageable

Row = TypeVar("Row", bound=models.Model)
MOST_LISTED = 500  # beyond this many, looking at everything costs little more


class PoolChange(models.Model):
    """With neither a prompt nor a battle, anything may have changed. Entries are only ever inserted."""

    prompt = models.BigIntegerField(null=True, help_text="It got an output, for the open arena.")
    battle = models.BigIntegerField(null=True, help_text="It wants a vote again, in its round.")

    def __str__(self) -> str:
        return f"Change {self.pk}"


def note_any_change() -> None:
    PoolChange.objects.create()


def note_changes(*, prompts: Collection[int] = (), battles: Collection[int] = ()) -> None:
    """Call it in the transaction that makes them."""
    if len(prompts) + len(battles) > MOST_LISTED:
        note_any_change()
        return
    entries = [PoolChange(prompt=pk) for pk in prompts] + [PoolChange(battle=pk) for pk in battles]
    PoolChange.objects.bulk_create(entries)


class PoolRows(models.QuerySet[Row]):
    @property
    def _table(self) -> Any:
        """A `PartOfPool`, which mypy cannot take as the bound of `Row`."""
        return self.model

    def update(self, **values: Any) -> int:
        fields = {self.model._meta.get_field(name).name for name in values}
        if fields.isdisjoint(self._table.POOL_FIELDS):
            return super().update(**values)
        with transaction.atomic(savepoint=False):
            if updated := super().update(**values):
                note_any_change()
        return updated

    def bulk_create(self, *args: Any, **kwargs: Any) -> list[Row]:
        with transaction.atomic(savepoint=False):
            rows = super().bulk_create(*args, **kwargs)
            self._table.note_new(rows)
        return rows


PoolManager = ShownRows.from_queryset(PoolRows)


class PartOfPool(Stageable):
    POOL_FIELDS: ClassVar[tuple[str, ...]]  # those that decide who can be shown it

    objects: ClassVar[PoolManager[Self]] = PoolManager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        is_new = self.pk is None
        with transaction.atomic(savepoint=False):
            super().save(*args, **kwargs)
            if is_new:
                self.note_new([self])
            else:
                note_any_change()

    @classmethod
    def note_new(cls, rows: list[Self]) -> None:
        """A new prompt or model offers nothing until it has outputs."""
