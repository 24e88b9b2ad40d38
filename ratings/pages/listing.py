"""Searching, filtering and sorting a list of models, by what the address says."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.http import HttpRequest

from humaneval_ratings.spellings import holds_part
from ratings.ledger import LedgerEntry
from ratings.pages.addresses import choice

Item = TypeVar("Item")


@dataclass(frozen=True)
class Order(Generic[Item]):
    key: Callable[[Item], Any]
    descending: bool = True


@dataclass(frozen=True)
class Heading:
    """The link in a column's heading. `sorted` is its aria-sort."""

    url: str
    sorted: str


@dataclass(frozen=True)
class Filters:
    q: str
    maker: str
    licence: str

    @classmethod
    def asked(cls, request: HttpRequest) -> "Filters":
        return cls(
            request.GET.get("q", "").strip(), request.GET.get("maker", ""), request.GET.get("licence", "")
        )

    @property
    def query(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}

    def admit(self, name: str, entry: LedgerEntry | None) -> bool:
        maker, licence = (entry.maker, entry.licence) if entry else ("", "")
        return (
            self.maker in ("", maker)
            and self.licence in ("", licence)
            and any(holds_part(text, self.q) for text in (name, maker))
        )

    def form(self, entries: Iterable[LedgerEntry | None]) -> dict[str, object]:
        known = [entry for entry in entries if entry]
        return {
            "filters": self,
            "makers": sorted({self.maker, *(each.maker for each in known)} - {""}, key=str.casefold),
            "licences": sorted({self.licence, *(each.licence for each in known)} - {""}, key=str.casefold),
        }


@dataclass(frozen=True)
class Sorting(Generic[Item]):
    """`sort=votes` gives that order's natural direction, and `sort=-votes` the reverse."""

    orders: Mapping[str, Order[Item]]
    asked_for: str

    @classmethod
    def asked(cls, request: HttpRequest, orders: Mapping[str, Order[Item]]) -> "Sorting[Item]":
        allowed = [sign + name for name in orders for sign in ("", "-")]
        return cls(orders, choice(request, "sort", allowed, allowed[0]))

    @property
    def name(self) -> str:
        return self.asked_for.removeprefix("-")

    @property
    def descending(self) -> bool:
        return self.orders[self.name].descending != self.asked_for.startswith("-")

    @property
    def query(self) -> dict[str, str]:
        return {} if self.asked_for == next(iter(self.orders)) else {"sort": self.asked_for}

    def apply(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=self.orders[self.name].key, reverse=self.descending)

    def form(self, url: Callable[..., str]) -> dict[str, object]:
        direction = "descending" if self.descending else "ascending"
        headings = {}
        for name in self.orders:
            next_order = f"-{name}" if name == self.asked_for else name
            headings[name] = Heading(url(sort=next_order), direction if name == self.name else "")
        return {**self.query, "headings": headings}
