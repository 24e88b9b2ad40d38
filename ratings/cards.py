"""Models' cards as the public reads them, and choosing models by them."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from battles.models import Contestant
from battles.visibility import public_models

# The usual blend of two prices, so that one figure can order models.
INPUT_SHARE = 0.75


@dataclass(frozen=True)
class Card:
    """None, or an empty text, is unknown. Prices are in ARENA_CURRENCY per million tokens."""

    size: int | None = None
    context_length: int | None = None
    release_date: datetime.date | None = None
    open_weights: bool | None = None
    input_price: float | None = None
    output_price: float | None = None
    link: str = ""
    description: str = ""

    @classmethod
    def of(cls, model: Contestant) -> "Card":
        return cls(
            size=model.size,
            context_length=model.context_length,
            release_date=model.release_date,
            open_weights=model.open_weights,
            input_price=None if model.input_price is None else float(model.input_price),
            output_price=None if model.output_price is None else float(model.output_price),
            link=model.link,
            description=model.description,
        )

    def __bool__(self) -> bool:
        return self != NO_CARD

    @property
    def price(self) -> float | None:
        """Of three input tokens to each output token. Rounded, so that equal blends compare as equal."""
        if self.input_price is None or self.output_price is None:
            return None
        return round(INPUT_SHARE * self.input_price + (1 - INPUT_SHARE) * self.output_price, 8)

    @property
    def has_cost(self) -> bool:
        """Whether it gives anything to chart a rating against."""
        return (self.size, self.input_price, self.output_price) != (None, None, None)


NO_CARD = Card()


def any_has_cost(names: Iterable[str]) -> bool:
    with_cost = public_models().exclude(size=None, input_price=None, output_price=None)
    return not set(with_cost.values_list("name", flat=True)).isdisjoint(names)


@dataclass(frozen=True)
class CardFilter:
    """A model passes a condition only if its card is known to meet it."""

    open_weights: bool | None = None
    max_size: int | None = None
    min_context: int | None = None
    max_price: float | None = None
    released_since: datetime.date | None = None

    @classmethod
    def among(cls, parameters: dict[str, Any]) -> "CardFilter":
        return cls(**{field.name: parameters.get(field.name) for field in fields(cls)})

    def __bool__(self) -> bool:
        return self != CardFilter()

    def admits(self, card: Card) -> bool:
        return (
            self.open_weights in (None, card.open_weights)
            and _at_most(card.size, self.max_size)
            and _at_most(card.price, self.max_price)
            and _at_least(card.context_length, self.min_context)
            and _at_least(card.release_date, self.released_since)
        )


def _at_most(value: Any, limit: Any) -> bool:
    return limit is None or (value is not None and value <= limit)


def _at_least(value: Any, limit: Any) -> bool:
    return limit is None or (value is not None and value >= limit)
