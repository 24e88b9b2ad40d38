"""Who beat whom, and whose answers were longer. Counted once from a dump's files, so no page reads a vote."""

from collections.abc import Collection

from msgspec import Struct, msgpack

from humaneval_ratings.leaderboard import BoardKey
from ratings.models import ModelTally
from ratings.snapshots import Key, Published, key_of


class Record(Struct, array_like=True, gc=False):
    """Against one opponent, in votes or majorities. `score` is weighted, with ties as halves."""

    wins: int
    ties: int
    losses: int
    score: float

    @property
    def total(self) -> int:
        return self.wins + self.ties + self.losses


class Habit(Struct, array_like=True, gc=False):
    """How often a model's answer had more, as much, or less of something than its opponent's."""

    more: int
    same: int
    less: int


class Tally(Struct, array_like=True):
    """One model on one board. `habits` follows the style coefficients' order, and is empty without counts."""

    board: Key
    records: dict[str, Record]
    habits: list[Habit]


_decoder = msgpack.Decoder(list[Tally])


def tallies_on(published: Published, board: BoardKey, models: Collection[str]) -> dict[str, Tally]:
    """By model, in one query. Empty once a newer snapshot is shown."""
    stored = ModelTally.objects.filter(snapshot=published.id, model__in=models)
    return {
        model: tally
        for model, boards in stored.values_list("model", "boards")
        for tally in _decoder.decode(boards)
        if tally.board == key_of(board)
    }
