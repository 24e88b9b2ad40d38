"""Finding a row by the name or the id that someone typed."""

from typing import TypeVar

from django.db.models import Model, QuerySet

from humaneval_ratings.errors import InputError, quoted

Row = TypeVar("Row", bound=Model)
NAMES_LISTED = 20


def named(rows: QuerySet[Row], name: str, what: str = "", *, field: str = "name", hint: bool = True) -> Row:
    """In any letter case. With `hint`, the error lists the names that there are."""
    found = rows.filter(**{field: name}).first() or rows.filter(**{f"{field}__iexact": name.strip()}).first()
    if found is None:
        problem = f"There is no {what or rows.model._meta.verbose_name} named {quoted(name)}."
        known = f" Known: {', '.join(map(str, rows[:NAMES_LISTED])) or 'none'}." if hint else ""
        raise InputError(problem + known)
    return found


def as_id(given: str) -> int:
    """0, which no row has, for anything but digits that every database takes as a number."""
    return int(given) if given.isascii() and given.isdigit() and len(given) < 18 else 0
