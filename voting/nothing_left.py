"""Remembering that a voter has nothing left to judge, which takes a look at everything to find out.

A voter's own past only ever rules battles out. So whatever they can be given later is among the changes to
the pool since then, and no more than those have to be searched.
"""

from collections.abc import Callable
from typing import TypeVar

from django.db import connection

from battles.pool_changes import Changes, Mark, changes_since, current_mark
from infra.statements import store_fields
from voting.models import Voter

Found = TypeVar("Found")
Search = Callable[[Changes | None], Found | None]  # among those changes or, given None, everywhere


def has_run_out(voter: Voter, round_id: int | None) -> bool:
    """At some time. There may be more for them by now."""
    return _key(round_id) in _marks(voter)


def search_what_is_left(voter: Voter, round_id: int | None, search: Search[Found]) -> Found | None:
    """For a voter who has not run out, this is `search(None)` and no query more."""
    where = _key(round_id)
    if not has_run_out(voter, round_id):
        return search(None) or _confirm(voter, where, search)
    ran_out_at = Mark(*_marks(voter)[where])
    mark = current_mark()
    if mark == ran_out_at:
        return None
    changes = changes_since(ran_out_at)
    found = search(changes)
    if found is None:
        _remember(voter, where, mark)
    elif changes is None:
        _remember(voter, where, None)
    return found


def _confirm(voter: Voter, where: str, search: Search[Found]) -> Found | None:
    """A mark only vouches for a search that began after it, unless no one else could write meanwhile."""
    mark = current_mark()
    wrote_alone = connection.vendor == "sqlite" and connection.in_atomic_block
    if not wrote_alone and (found := search(None)):
        return found
    _remember(voter, where, mark)
    return None


def _remember(voter: Voter, where: str, mark: Mark | None) -> None:
    marks = _marks(voter)
    if mark is None:
        del marks[where]
    else:
        marks[where] = list(mark)
    voter.nothing_left = marks or None
    store_fields(voter, "nothing_left")


def _marks(voter: Voter) -> dict[str, list[int]]:
    return dict(voter.nothing_left or {})


def _key(round_id: int | None) -> str:
    return str(round_id or "open arena")
