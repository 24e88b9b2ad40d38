"""Running the paired test on a dump's boards."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from ..compute import Progress
from ..dataset import Dataset
from ..errors import ConvergenceError, quoted
from ..leaderboard import METHOD
from ..observations import Observations, board_observations, count_boards
from ..records import FORMAT
from ..resampling import UnitFinder
from ..workers import one_blas_thread
from .early_stops import early_stops
from .margins import BoardMargins, Margins
from .paired import board_margins


def compute_margins(
    dataset: Dataset, holding: Collection[str] = (), progress: Progress | None = None
) -> Margins:
    """Of the boards that have votes on all the models in `holding`. The dataset needs its details."""
    finder, total = UnitFinder(dataset), count_boards(dataset)
    stops = early_stops(dataset)
    boards = []
    # One thread of BLAS, as in the ratings, so that the number of cores cannot reach the last bits.
    with one_blas_thread:
        for key, observations in board_observations(dataset):
            if observations and set(holding) <= set(observations.models):
                tested = _test_board(dataset, observations, finder)
                boards.append(replace(tested, early_stops=stops.get(key, [])))
            if progress:
                progress(1 / total)
    return Margins(FORMAT, METHOD, dataset.inputs, boards)


def _test_board(dataset: Dataset, observations: Observations, finder: UnitFinder) -> BoardMargins:
    battles = dataset.battles
    unnamed = 0
    if None in battles.prompts:
        without_id = battles.prompt[observations.battle] == battles.prompts.index(None)
        unnamed = len(np.unique(observations.battle[without_id]))
    try:
        return board_margins(observations, finder.prompts(observations), unnamed)
    except ConvergenceError as error:
        raise ConvergenceError(f"board {quoted(observations.key.title)}: {error}") from None
