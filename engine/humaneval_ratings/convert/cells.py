"""Reading one cell as a name, a truth value, a weight or a day."""

import datetime
import hashlib
import math
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from ..errors import quoted
from ..records import MAX_NAME_LENGTH

_TRUTH = {
    "true": True,
    "yes": True,
    "1": True,
    "1.0": True,
    "false": False,
    "no": False,
    "0": False,
    "0.0": False,
}
_DAY_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)
_TIME_OF_DAY = re.compile(r",? \d\d?:\d\d(:\d\d(\.\d{1,9})?)?( ?[AP]M)?( UTC)?$", re.IGNORECASE)
_EARLIEST_SECONDS, _EARLIEST_MILLISECONDS = 1e8, 1e11
_SPREADSHEET_EPOCH, _SPREADSHEET_DAYS = datetime.date(1899, 12, 30), range(30_000, 80_000)
_LONGEST_PLAIN_ID = 64
_NUMBERED_ID = re.compile(r"[\w.:/#-]*\d[\w.:/#-]*", re.ASCII)


class RowError(Exception):
    """What is wrong with a row. The caller adds the file and the line."""


def as_text(cell: object) -> str:
    """A cell's trimmed text, empty for a null. Whole numbers read alike in every format."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def as_name(cell: object, role: str) -> str | None:
    text = as_text(cell)
    if isinstance(cell, list | dict):
        raise RowError(f"{role} must be one value, not {quoted(cell)}")
    if len(text) > MAX_NAME_LENGTH:
        raise RowError(f"{role} is over the limit of {MAX_NAME_LENGTH} characters: {quoted(text)}")
    if "\0" in text:
        raise RowError(f"{role} holds a NUL character")
    return unicodedata.normalize("NFC", text) or None


def as_prompt_id(cell: object, *, is_id: bool = False) -> str | None:
    """An id as it is, and a prompt's text as its digest. Unless it `is_id`, only what has a digit may be."""
    text = " ".join(unicodedata.normalize("NFC", as_text(cell)).split())
    if not text:
        return None
    is_plain = len(text) <= _LONGEST_PLAIN_ID and text.isprintable() and " " not in text
    if is_plain and (is_id or _NUMBERED_ID.fullmatch(text)):
        return text
    return short_digest(text)


def as_score(cell: object, role: str) -> float | None:
    text = as_text(cell)
    if text.casefold() in ("", "nan", "na", "n/a", "null", "none"):
        return None
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise RowError(
            f"{role} is {quoted(text)}, whose comma may mark thousands or decimals; write it without"
        )
    with suppress(ValueError):
        if math.isfinite(score := float(text.removesuffix("%").replace(",", "."))):
            return score
    raise RowError(f"{role} must be a number, not {quoted(cell)}")


def short_digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def as_truth(cell: object, column: str) -> bool:
    text = as_text(cell).casefold()
    if text and text not in _TRUTH:
        raise RowError(f"{column} must be true or false, not {quoted(cell)}")
    return _TRUTH.get(text, False)


def as_weight(cell: object) -> float:
    text = as_text(cell).replace(",", ".") or "1"
    with suppress(ValueError):
        weight = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 <= weight <= 1:
            return weight
    raise RowError(f"weight must be a number from 0 to 1, not {quoted(cell)}")


def as_day(cell: object, date_format: str | None) -> datetime.date | None:
    """The day of a date, a time, a Unix timestamp or a spreadsheet's day number; in UTC if it has a zone."""
    text = as_text(cell)
    if not text:
        return None
    if date_format and not isinstance(cell, datetime.date):
        forms = (date_format,)
        days = _days_by_format(text, forms) or _days_by_format(_TIME_OF_DAY.sub("", text), forms)
    else:
        days = _standard_day(text) or _days_by_format(_TIME_OF_DAY.sub("", text), _DAY_FORMATS)
    if len(days) == 1:
        return min(days)
    problem = "could have the day or the month first" if days else "cannot be read"
    raise RowError(f"the date {quoted(text)} {problem}; give its form, as in --date-format %d/%m/%Y")


def _standard_day(text: str) -> set[datetime.date]:
    with suppress(ValueError, OverflowError, OSError):
        seconds = float(text)
        if int(seconds) in _SPREADSHEET_DAYS:
            return {_SPREADSHEET_EPOCH + datetime.timedelta(days=int(seconds))}
        if seconds >= _EARLIEST_SECONDS:
            seconds /= 1000 if seconds >= _EARLIEST_MILLISECONDS else 1
            return {datetime.datetime.fromtimestamp(seconds, datetime.UTC).date()}
    with suppress(ValueError, OverflowError):
        return {_day_of(datetime.datetime.fromisoformat(text))}
    return set()


@lru_cache(maxsize=4096)
def _days_by_format(text: str, formats: tuple[str, ...]) -> set[datetime.date]:
    days = set()
    for form in formats:
        with suppress(ValueError, re.error):
            days.add(_day_of(datetime.datetime.strptime(text, form)))  # noqa: DTZ007
    return days


def _day_of(moment: datetime.datetime) -> datetime.date:
    return (moment.astimezone(datetime.UTC) if moment.tzinfo else moment).date()
