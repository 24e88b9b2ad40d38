"""Who beat whom, and whose answers were longer. Counted once from a dump's files, so no page reads a vote."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
from msgspec import Struct, msgpack

from humaneval_ratings.arrays import Flags, Floats
from humaneval_ratings.compare.results import Results, decode_results, encode_results, model_results
from humaneval_ratings.dataset import Dataset
from humaneval_ratings.leaderboard import BoardKey
from humaneval_ratings.observations import Observations, board_observations
from humaneval_ratings.records import Labels
from ratings.models import ModelTally, Snapshot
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


class StyleContrast(Struct, array_like=True, gc=False):
    """How often a model's answer had more, as much, or less of something than its opponent's."""

    more: int
    same: int
    less: int


class Tally(Struct, array_like=True):
    """One model on one board. `contrasts` is in the style coefficients' order, or empty without counts."""

    board: Key
    records: dict[str, Record]
    contrasts: list[StyleContrast]


_decoder = msgpack.Decoder(list[Tally])


def tallies_on(published: Published, board: BoardKey, models: Collection[str]) -> dict[str, Tally]:
    """By model, in one query. Empty for an old snapshot whose votes went before they were counted."""
    return {
        model: tally
        for model, boards, compressed in published.packed_tallies(models)
        for tally in _decoder.decode(zlib.decompress(boards) if compressed else boards)
        if tally.board == key_of(board)
    }


def count_tallies(dataset: Dataset) -> dict[str, list[Tally]]:
    """By model, from a dump's files."""
    by_model: dict[str, list[Tally]] = defaultdict(list)
    for key, observations in board_observations(dataset):
        if observations:
            contrasts = _contrasts(observations, dataset.battles.styled[observations.battle])
            for model, records, own in zip(
                observations.models, _records(observations), contrasts, strict=True
            ):
                by_model[model].append(Tally(key_of(key), records, own))
    return by_model


def pack_tallies(by_model: dict[str, list[Tally]]) -> dict[str, bytes]:
    return {model: zlib.compress(msgpack.encode(tallies)) for model, tallies in by_model.items()}


def pack_results(dataset: Dataset, labels: Mapping[str | None, Labels]) -> dict[str, bytes]:
    """By model: what its slices and its reasons are worked out from."""
    return {model: zlib.compress(encode_results(each), 1) for model, each in model_results(dataset, labels)}


def results_of(published: Published, model: str) -> Results | None:
    """None once the dump's votes have expired or been withdrawn."""
    packed = published.packed_results(model)
    return decode_results(zlib.decompress(packed)) if packed else None


def record_tallies(snapshot: Snapshot, packed: dict[str, bytes]) -> None:
    """Call it within the transaction that shows the snapshot."""
    rows = [
        ModelTally(snapshot=snapshot, model=model, boards=boards, compressed=True)
        for model, boards in packed.items()
    ]
    ModelTally.objects.bulk_create(rows, batch_size=50, ignore_conflicts=True)


def _records(observations: Observations) -> list[dict[str, Record]]:
    """For each model, by opponent."""
    names, pairs, weight = observations.models, observations.pairs, observations.weight
    outcomes = _by_sign(observations, observations.score - 0.5).astype(int)
    scores = observations.by_pair(observations.score * weight) / observations.by_pair(weight)
    records: list[dict[str, Record]] = [{} for _ in names]
    for first, second, (wins, ties, losses), score in zip(
        pairs.first.tolist(), pairs.second.tolist(), outcomes.T.tolist(), scores.tolist(), strict=True
    ):
        records[first][names[second]] = Record(wins, ties, losses, score)
        records[second][names[first]] = Record(losses, ties, wins, 1 - score)
    return records


def _contrasts(observations: Observations, styled: Flags) -> list[list[StyleContrast]]:
    """For each model, one for each style covariate."""
    contrasts: list[list[StyleContrast]] = [[] for _ in observations.models]
    for covariate in () if observations.covariates is None else observations.covariates:
        counts = _by_sign(observations, np.where(styled, covariate, np.nan))
        totals = observations.pairs.total_by_model(counts, counts[::-1]).astype(int)
        for own, (more, same, less) in zip(contrasts, totals.T.tolist(), strict=True):
            if more + same + less:
                own.append(StyleContrast(more, same, less))
    return contrasts


def _by_sign(observations: Observations, values: Floats) -> Floats:
    """(3, pairs): how many of each pair's values are above, at and below 0."""
    return np.stack(
        [observations.by_pair(flags.view(np.int8)) for flags in (values > 0, values == 0, values < 0)]
    )
