"""From a battles file and a votes file to a leaderboard."""

from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path

from msgspec.structs import asdict

from .arrays import Flags
from .bootstrap import draw_ratings, fit_controlled, fit_raw, interval
from .dataset import Dataset, load_dataset
from .errors import ConvergenceError, InputError, quoted
from .files import write_document
from .leaderboard import METHOD, Board, Leaderboard, Parameters, RatedModel, StyleCoefficients
from .observations import Observations, board_observations, count_boards
from .ranks import estimates, rounded
from .records import FORMAT, VOTES_FILE
from .resampling import UnitFinder, Units
from .scale import Scale
from .workers import thread_count, worker_pool

Progress = Callable[[float], None]
DEFAULTS = Parameters()


def compute_leaderboard(
    battles: Path | str,
    votes: Path | str,
    parameters: Parameters = DEFAULTS,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Leaderboard:
    """Rate every board in a pair of JSON Lines files, plain or gzipped.

    Args:
        battles: The path of battles.jsonl.
        votes: The path of votes.jsonl.
        parameters: The seed, the number of draws, what they resample, and the votes needed for a rank.
        threads: How many cores to use, by default all up to four. It never changes the result.
        progress: Called after each batch of draws with the share of the job, of 1, that the batch was.

    Raises:
        InputError: A file or a parameter is unusable. The message gives the file, line and cause.
        ConvergenceError: A fit did not reach its optimum.
    """
    threads = thread_count(threads)
    dataset = load_dataset(
        Path(battles), Path(votes), details=parameters.resample != "vote", parallel=threads > 1
    )
    return rate_dataset(dataset, parameters, threads=threads, progress=progress, origin=str(votes))


def rate_dataset(
    dataset: Dataset,
    parameters: Parameters = DEFAULTS,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    origin: str = VOTES_FILE,
) -> Leaderboard:
    """As `compute_leaderboard`, for files that are loaded already. Messages call the votes' file `origin`.

    The dataset needs its details, unless the draws resample votes.
    """
    finder, total = UnitFinder(dataset), count_boards(dataset)

    def advance(share_of_board: float) -> None:
        if progress:
            progress(share_of_board / total)

    boards = []
    with worker_pool(thread_count(threads)) as pool:
        for key, observations in board_observations(dataset):
            if observations is None:
                boards.append(Board(**asdict(key), votes=0, style_coefficients=None, models=[]))
                advance(1)
                continue
            units = finder.units(observations, parameters.resample)
            if units is None:
                cause = "counts majorities" if observations.majority else "has votes without a voter"
                raise InputError(f"{origin}: cannot resample by voter, as board {quoted(key.title)} {cause}")
            try:
                boards.append(_rate_board(observations, units, parameters, pool, advance))
            except ConvergenceError as error:
                raise ConvergenceError(f"board {quoted(key.title)}: {error}") from None
    return Leaderboard(FORMAT, METHOD, parameters, dataset.inputs, boards)


def compute_files(
    battles: Path,
    votes: Path,
    out: Path,
    parameters: Parameters = DEFAULTS,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Leaderboard:
    """As `compute_leaderboard`, and write the result to `out`. On an error, `out` is left as it was."""
    if out.resolve() in (battles.resolve(), votes.resolve()):
        raise InputError(f"{out}: the leaderboard would overwrite its own input")
    leaderboard = compute_leaderboard(battles, votes, parameters, threads=threads, progress=progress)
    write_document(out, leaderboard)
    return leaderboard


def _rate_board(
    observations: Observations, units: Units, parameters: Parameters, pool: Executor, advance: Progress
) -> Board:
    scale = Scale(observations, parameters.min_votes)
    fits = [fit_raw(observations, scale)]
    coefficients = None
    if observations.covariates is not None:
        fits.append(fit_controlled(observations, scale, observations.covariates, fits[0]))
        coefficients = StyleCoefficients(*(rounded(value, 4) for value in fits[1].coefficients))
    draws = draw_ratings(observations, scale, fits, units, parameters, pool, advance)
    raw, *controlled = (
        estimates(fit.ratings, interval(drawn, fit.ratings), scale.ranked)
        for fit, drawn in zip(fits, draws, strict=True)
    )
    separated = _separated(observations)
    models = [
        RatedModel(
            model=name,
            votes=int(observations.model_votes[model]),
            provisional=not scale.established[model],
            connected=bool(scale.connected[model]),
            separated=bool(separated[model]),
            raw=raw[model],
            style_controlled=controlled[0][model] if controlled else None,
        )
        for model, name in enumerate(observations.models)
    ]
    return Board(
        **asdict(observations.key),
        majority=observations.majority,
        votes=int(observations.votes.sum()),
        style_coefficients=coefficients,
        models=sorted(models, key=lambda model: (-model.raw.rating, model.model)),
    )


def _separated(observations: Observations) -> Flags:
    """The models that scored in none of their observations, or conceded in none."""
    scored, conceded = observations.by_pair(observations.score), observations.by_pair(1 - observations.score)
    by_model = observations.pairs.total_by_model
    separated: Flags = (by_model(scored, conceded) == 0) | (by_model(conceded, scored) == 0)
    return separated
