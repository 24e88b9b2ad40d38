from collections.abc import Callable
from typing import Generic, TypeVar

from battles.models import Category, Contestant, Tag

Named = TypeVar("Named", Category, Contestant, Tag)


class Names(Generic[Named]):
    """Rows found by name in any letter case. New ones stay unsaved until the import is accepted."""

    def __init__(self, table: type[Named], make: Callable[[str], Named] | None = None) -> None:
        self._table: type[Named] = table
        self._make: Callable[[str], Named] = make or (lambda name: table(name=name))
        self._exact: dict[str, Named] = {row.name: row for row in table.objects.all()}
        self._folded: dict[str, Named] = {name.casefold(): row for name, row in self._exact.items()}

    def get(self, name: str) -> Named:
        if name in self._exact:
            return self._exact[name]
        return self._folded.setdefault(name.casefold(), self._make(name))

    def save_new(self) -> None:
        self._table.objects.bulk_create(row for row in self._folded.values() if row.pk is None)
