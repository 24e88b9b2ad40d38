"""One list of verdicts for any round, for a program that has to decide something by it."""

from itertools import permutations, product

from msgspec import Struct

from battles.models import Round
from humaneval_ratings.audit.findings import Interval
from humaneval_ratings.compare.sequential import Outcome
from humaneval_ratings.compare.verdicts import compare_on
from ratings.round_results import own_results
from ratings.snapshots import key_of, main_board
from rounds.contests import verdicts_of
from rounds.protocol import protocol_of

_OUTCOMES: dict[str, Outcome] = {"a": "better", "b": "worse", "unclear": "unclear"}


class RoundVerdict(Struct):
    """Of `model` against `opponent`. Only an early stop can say `equal`. Overall preference has no dimension.

    Until it is `final` the votes are not weighed, and only an early stop's test allows for a look at it.
    """

    model: str
    opponent: str
    dimension: str | None
    verdict: Outcome
    win_rate: Interval | None
    final: bool


def round_verdicts(round_: Round) -> list[RoundVerdict]:
    """Where all its models meet each other, every pair is there both ways round."""
    protocol, final = protocol_of(round_), round_.state == Round.State.CLOSED
    if round_.stops_early:
        return [
            RoundVerdict(
                each.model,
                protocol.baseline or "",
                each.dimension,
                each.verdict,
                each.win_rate if each.votes else None,
                final,
            )
            for each in verdicts_of(round_)
        ]
    opponents = [protocol.baseline] if protocol.baseline else [model.name for model in protocol.opponents]
    own = [model.name for model in protocol.models if model.name not in opponents]
    pairs = list(product(own, opponents) if opponents else permutations(own, 2))
    results, verdicts = own_results(round_), []
    for part in protocol.parts:
        board = main_board([each for each in results.boards if each.dimension == part.dimension])
        margins = results.margins.get(key_of(board)) if board else None
        for model, opponent in pairs:
            found = compare_on(margins, model, opponent) if margins else None
            outcome = _OUTCOMES[found.verdict if found else "unclear"]
            verdicts.append(
                RoundVerdict(
                    model, opponent, part.dimension, outcome, found.win_rate if found else None, final
                )
            )
    return verdicts
