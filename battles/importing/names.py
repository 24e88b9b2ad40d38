from collections.abc import Callable
from typing import Generic, TypeVar

from battles.models import Category, Contestant, Tag
from humaneval_ratings.spellings import plain_form

Named = TypeVar("Named", Category, Contestant, Tag)


class Names(Generic[Named]):
    """Rows found by name, however it was typed. New ones stay unsaved until the import is accepted."""

    def __init__(self, table: type[Named], make: Callable[[str], Named] | None = None) -> None:
        self._table: type[Named] = table
        self._make: Callable[[str], Named] = make or (lambda name: table(name=name))
        self._exact: dict[str, Named] = {row.name: row for row in table.objects.order_by("-id")}
        self._plain: dict[str, Named] = {plain_form(name): row for name, row in self._exact.items()}

    def get(self, name: str) -> Named:
        if name in self._exact:
            return self._exact[name]
        if plain_form(name) not in self._plain:
            self._plain[plain_form(name)] = self._make(name)
        return self._plain[plain_form(name)]

    @property
    def unsaved(self) -> list[Named]:
        return [row for row in self._plain.values() if row.pk is None]
