"""A voter's own ranking of the models."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from humaneval_ratings import records
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.leaderboard import Parameters
from voting.casting import Choice, Reveal

VOTES_FOR_A_RANKING = 20
VOTES_FOR_A_MODEL = 3


@dataclass(frozen=True)
class Placing:
    model: str
    wins: int
    ties: int
    losses: int


def own_ranking(reveals: list[Reveal]) -> list[Placing]:
    """The models in the order that the leaderboard's method gives on one voter's votes alone."""
    results = [(r.left, r.right, _WINNERS[r.choice]) for r in reveals if r.left and r.right]
    if len(results) < VOTES_FOR_A_RANKING:
        return []
    with TemporaryDirectory() as scratch:
        battles, votes = Path(scratch, records.BATTLES_FILE), Path(scratch, records.VOTES_FILE)
        numbered = [(str(number), *result) for number, result in enumerate(results)]
        records.write_records(
            battles,
            (records.Battle(battle_id=n, category="own", model_a=a, model_b=b) for n, a, b, _ in numbered),
        )
        records.write_records(
            votes, (records.Vote(vote_id=n, battle_id=n, winner=won) for n, _, _, won in numbered)
        )
        (board,) = compute_leaderboard(battles, votes, Parameters(bootstrap=1), threads=1).boards
    tally: Counter[tuple[str, str]] = Counter()
    for a, b, winner in results:
        outcomes = {"model_a": ("win", "loss"), "model_b": ("loss", "win")}.get(winner, ("tie", "tie"))
        tally.update(zip((a, b), outcomes, strict=True))
    names = [model.model for model in board.models if model.votes >= VOTES_FOR_A_MODEL]
    return [Placing(name, tally[name, "win"], tally[name, "tie"], tally[name, "loss"]) for name in names]


_WINNERS: dict[Choice, records.Winner] = {
    Choice.LEFT: "model_a",
    Choice.RIGHT: "model_b",
    Choice.TIE: "tie",
    Choice.BOTH_BAD: "both_bad",
}
