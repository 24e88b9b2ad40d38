"""Sizes, lengths and prices as people type them: 7B, 128k, $0.50, 0,50 €."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal

from battles.models.cards import PRICE_PLACES
from humaneval_ratings.convert.cells import RowError
from humaneval_ratings.errors import quoted

FACTORS = {
    **dict.fromkeys(("k", "thousand", "thousands"), 10**3),
    **dict.fromkeys(("m", "mio", "million", "millions"), 10**6),
    **dict.fromkeys(("b", "bn", "md", "mrd", "billion", "billions"), 10**9),
    **dict.fromkeys(("t", "trillion", "trillions"), 10**12),
}
# A sign may stand for any of its currencies.
SIGNS = {
    "us$": ("USD",),
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"),
    "€": ("EUR",),
    "£": ("GBP",),
    "¥": ("JPY", "CNY"),
    "₹": ("INR",),
    "₩": ("KRW",),
}
# Below these, the writer has surely left out a unit, or meant another.
SMALLEST_SIZE = 100_000
LOWEST_PRICE = Decimal("0.0005")
SHORTEST_BARE_CONTEXT = 257

_AMOUNT = re.compile(
    r"(?P<before>[^\d.,]*)(?P<number>[.,]?\d(?:[\d.,'’_ ]*\d)?(?:e[+-]?\d{1,2})?)(?P<after>.*)"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,'’_ ])\d{3}(?:(?P=mark)\d{3})*")
_DECIMAL = re.compile(r"(?P<whole>.*)(?P<mark>[.,])(?P<fraction>\d+(?:e[+-]?\d+)?)")
_COUNTED = re.compile(r"\b(?:in|tokens?|parameters?|params?)\b|[. ]")
_PER_MILLION = re.compile(r"(?:/|\bper\b) ?(?:1 ?)?(?:million|mtok|m)\b(?: tokens?)?")


def decimal_marks(cells: Iterable[object]) -> set[str]:
    """Those that these cells use beyond doubt. They settle a number such as 1,875 in the same file."""
    marks = set()
    for cell in cells:
        amount = _AMOUNT.fullmatch(_plain(cell)) if isinstance(cell, str) else None
        if amount is None or _GROUPED.fullmatch(amount["number"]):
            continue
        if decimal := _DECIMAL.fullmatch(amount["number"]):
            marks.add(decimal["mark"])
    return marks


def as_size(cell: object, unit: str = "", marks: Collection[str] = ()) -> int:
    """`unit` is the column's, as in "size (B)". A cell's own comes first."""
    size = _count(cell, unit, marks, "7B or 7000000000")
    if size < SMALLEST_SIZE:
        raise RowError(f"{quoted(cell)} is too few parameters; write the unit too, as in 7B or 350M")
    return size


def as_context_length(cell: object, unit: str = "", marks: Collection[str] = ()) -> int:
    length = _count(cell, unit, marks, "128k or 131072")
    if length < SHORTEST_BARE_CONTEXT and not _plain(cell).endswith("tokens"):
        raise RowError(f"{quoted(cell)} may mean thousands; write the unit too, as in 128k or 128 tokens")
    return length


def as_price(cell: object, currency: str, unit: str = "", marks: Collection[str] = ()) -> Decimal:
    """For a million tokens. A cell or a column that names another currency or unit is refused."""
    _check_price_unit(unit, currency)
    if _plain(cell) == "free":
        return Decimal(0)
    amount = _amount(cell, "0.50 or free")
    if set(amount["before"]) & set("-−("):
        raise RowError(f"{quoted(cell)} is below 0")
    _check_price_unit(f"{amount['before']} {amount['after']}", currency)
    price = _number(cell, amount["number"], marks)
    if 0 < price < LOWEST_PRICE:
        raise RowError(f"{quoted(cell)} looks like the price of one token; give that of a million")
    # A spreadsheet's sums leave digits such as 0.30000000000000004.
    return Decimal(f"{price:.{PRICE_PLACES}f}")


def _check_price_unit(unit: str, currency: str) -> None:
    named = _PER_MILLION.sub("", _plain(unit)).strip(" ,")
    for word in named.split():
        if word != currency.casefold() and currency not in SIGNS.get(word, ()):
            raise RowError(
                f"{quoted(unit.strip())} is not this arena's unit; "
                f"give prices in {currency} per million tokens"
            )


def _count(cell: object, unit: str, marks: Collection[str], example: str) -> int:
    amount = _amount(cell, example)
    word = _COUNTED.sub("", amount["after"] or _plain(unit))
    if amount["before"] or (word and word not in FACTORS):
        under = f" under {quoted(unit)}" if unit else ""
        raise RowError(f"{quoted(cell)}{under} cannot be read; write one number, such as {example}")
    # A count is whole, so with no factor 8.192 can only be eight thousand and some.
    if not word and isinstance(cell, str) and _GROUPED.fullmatch(amount["number"]):
        return _digits(amount["number"])
    count = _number(cell, amount["number"], marks) * FACTORS.get(word, 1)
    if not word and count != int(count):
        raise RowError(f"{quoted(cell)} is not a whole number; write the unit too, as in {example}")
    return round(count)


def _amount(cell: object, example: str) -> re.Match[str]:
    amount = _AMOUNT.fullmatch(_plain(cell))
    if amount is None or len(amount["number"]) > 40:
        raise RowError(f"{quoted(cell)} cannot be read; write one number, such as {example}")
    return amount


def _number(cell: object, text: str, marks: Collection[str]) -> Decimal:
    if not isinstance(cell, str) or re.fullmatch(r"\d+(e[+-]?\d+)?", text):
        return Decimal(text)
    decimal = _DECIMAL.fullmatch(text)
    if _GROUPED.fullmatch(text):
        if decimal is None or not decimal["whole"].isdigit():
            return Decimal(_digits(text))
        if decimal["mark"] not in (marks or {"."}):
            raise RowError(
                f"in {quoted(cell)}, {quoted(decimal['mark'])} may mark thousands or decimals; "
                f"write {_digits(text)} or {text}0"
            )
    if decimal is None or not _is_whole_part(decimal["whole"], decimal["mark"]):
        raise RowError(f"{quoted(cell)} is not a number")
    return Decimal(f"{_digits(decimal['whole'])}.{decimal['fraction']}")


def _is_whole_part(text: str, decimal_mark: str) -> bool:
    return decimal_mark not in text and bool(re.fullmatch(r"\d*", text) or _GROUPED.fullmatch(text))


def _digits(text: str) -> int:
    return int(re.sub(r"\D", "", text) or 0)


def _plain(cell: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().split())
