"""A voter keeps to one question for a run of battles, as each change of criterion costs attention."""

from dataclasses import dataclass
from itertools import takewhile

from django.db.models import Q, QuerySet

from battles.models import Round
from infra.statements import compiled
from voting.models import Showing, Voter

BATTLES_IN_A_RUN = 10
# Someone who has had one question for longer than this is served from the whole queue again.
LOOKED_BACK = 5 * BATTLES_IN_A_RUN


@dataclass(frozen=True)
class Run:
    """The question that a voter was last asked in a round, and how many times in a row."""

    dimension_id: int | None
    length: int

    @property
    def goes_on(self) -> bool:
        return self.length % BATTLES_IN_A_RUN != 0

    def holds(self, via: str = "") -> Q:
        """For a query on battles, or on a table from which `via` leads to one."""
        return Q((f"{via}dimension", self.dimension_id))


def current_run(voter: Voter, round_: Round | None) -> Run | None:
    """None before their first battle, and in the open arena, which has one question."""
    return _run_of([dimension for _, dimension in _latest(voter.pk, round_.pk)]) if round_ else None


def last_question(showing: Showing) -> Run | None:
    """What the voter was asked just before this showing. None if it is their first in a round."""
    latest = _latest(showing.voter_id, showing.round_id) if showing.round_id else []
    return _run_of([dimension for pk, dimension in latest if pk != showing.pk])


def _run_of(asked: list[int | None]) -> Run | None:
    if not asked:
        return None
    return Run(asked[0], len(list(takewhile(lambda dimension: dimension == asked[0], asked))))


@compiled
def _latest(voter_id: int, round_id: int) -> QuerySet[Showing, tuple[int, int | None]]:
    shown = Showing.objects.filter(voter=voter_id, round=round_id).exclude(state=Showing.State.WITHDRAWN)
    return shown.order_by("-id").values_list("pk", "battle__dimension")[:LOOKED_BACK]
