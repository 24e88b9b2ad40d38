"""Keeping a spreadsheet from running a CSV file's text as a formula."""

import re

# A cell that only looks guarded is guarded too, so that one apostrophe can always be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")


def guarded(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(cell: object) -> object:
    """A cell of such a file, as it was before."""
    return cell.removeprefix("'") if isinstance(cell, str) and _FORMULA.match(cell) else cell
