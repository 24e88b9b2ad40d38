"""Whether the votes can tell two models apart."""

from rest_framework.exceptions import NotFound, ParseError

from humaneval_ratings.compare import Comparison, compare_boards, find_model
from humaneval_ratings.errors import InputError
from ratings.api import queries
from ratings.api.endpoint import Call, Endpoint
from ratings.api.errors import Unavailable
from ratings.api.ids import model_name
from ratings.api.snapshots import LATEST, published
from ratings.tallies import results_of


class SnapshotComparison(Comparison, frozen=True):
    """What `humaneval-ratings compare --json` prints for the snapshot's dump, with the snapshot's name."""

    snapshot: str


class Compare(Endpoint):
    """The verdict between two models on every board that rates both, with prompts as the unit."""

    returns, query = SnapshotComparison, queries.Compare

    def answer(self, call: Call) -> SnapshotComparison:
        snapshot = published(call.query.get("snapshot", LATEST))
        names = {model.model for board in snapshot.boards for model in board.models}
        a, b = (_model(call.query[side], names) for side in "ab")
        if a == b:
            raise ParseError("a and b must be two different models.")
        if not (margins := snapshot.margins):
            if snapshot.awaits_margins:
                raise Unavailable("This snapshot's verdicts are still being worked out. Try again shortly.")
            raise NotFound("This snapshot is older than the test of a difference, and its votes are gone.")
        comparison = compare_boards(margins.values(), a, b, results_of(snapshot, a))
        return SnapshotComparison(a, b, comparison.boards, snapshot.name)


def _model(given: str, names: set[str]) -> str:
    """By its name or its id."""
    if given not in names and model_name(given) in names:
        return model_name(given)
    try:
        return find_model(given, names)
    except InputError as error:
        raise NotFound(f"In this snapshot, {error}") from None
