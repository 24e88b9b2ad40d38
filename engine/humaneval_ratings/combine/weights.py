"""A reader's weights, from what they typed to shares that add up to 1."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping

from ..errors import InputError, quoted
from .dimensions import match_name

MAX_WEIGHT = 1e9


def parse_weights(typed: Iterable[tuple[str, str]]) -> dict[str, float]:
    """From (dimension, text) pairs. The text may be 2, 0.5, 0,5 or 40%; a blank is 0."""
    weights: dict[str, float] = {}
    marked = set()
    for name, given in typed:
        text = unicodedata.normalize("NFKC", given).strip()
        if name in weights:
            raise InputError(f"{quoted(name)} is given two weights")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise InputError(f"the comma in {quoted(given)} could mark decimals or thousands; use a point")
        try:
            weights[name] = float(text.removesuffix("%").replace(",", ".") if text else 0)
        except ValueError:
            raise InputError(f"the weight of {quoted(name)} must be a number, not {quoted(given)}") from None
        if weights[name]:
            marked.add(text.endswith("%"))
    if len(marked) > 1:
        raise InputError("give all the weights as percentages, or none of them")
    return weights


def shares_of(weights: Mapping[str, float] | None, dimensions: list[str]) -> dict[str, float]:
    named: dict[str, float] = {}
    for typed, weight in (weights or dict.fromkeys(dimensions, 1.0)).items():
        name = match_name(typed, dimensions, "dimension")
        if name in named:
            raise InputError(f"{quoted(name)} is given two weights")
        if not 0 <= weight <= MAX_WEIGHT:
            raise InputError(
                f"the weight of {quoted(name)} must be from 0 to {MAX_WEIGHT:,.0f}, not {weight:g}"
            )
        named[name] = weight
    total = math.fsum(named.values())
    if not total:
        raise InputError("at least one weight must be above 0")
    return {name: named.get(name, 0) / total + 0.0 for name in dimensions}
