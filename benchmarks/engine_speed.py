"""Time `humaneval-ratings` on simulated votes, from the files to leaderboard.json.

python -m benchmarks.engine_speed peer     1,000,000 votes, in turns with arena-rank
python -m benchmarks.engine_speed shapes   1,000 models, 200 boards and the audit, beside that job
python -m benchmarks.engine_speed growth   5,000,000 and 10,000,000 votes beside that job (6 GB of files)
"""

import argparse
import json
import statistics
from pathlib import Path

import numpy as np

from benchmarks.engine_runs import ROOT, Run, environment, measure, simulated_dump, wait_for_quiet
from benchmarks.simulated_votes import Shape
from humaneval_ratings.leaderboard import decode_leaderboard

STANDARD = Shape(votes=1_000_000, models=100)
PEER = ("arena-rank==0.1.1", "pyarrow")

Job = tuple[list[str | Path], Path]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", choices=["peer", "shapes", "growth"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--attempts", type=int, default=3, help="tries at an undisturbed run")
    options = parser.parse_args()

    engine = environment("engine", str(ROOT / "engine")) / "humaneval-ratings"
    standard = simulated_dump(STANDARD)
    jobs: dict[str, Job] = {"1,000,000 votes, 100 models": ([engine, "compute"], standard)}
    if options.suite == "peer":
        peer = environment("arena-rank", *PEER) / "python"
        jobs["arena-rank, the same files"] = (
            [peer, ROOT / "benchmarks/arena_rank_peer.py", ".", "peer.json"],
            standard,
        )
    elif options.suite == "shapes":
        jobs["1,000,000 votes, 1,000 models"] = ([engine, "compute"], simulated_dump(Shape(1_000_000, 1000)))
        jobs["200 boards of 1,000 votes, 20 models"] = (
            [engine, "compute"],
            simulated_dump(Shape(200_000, 20, 200)),
        )
        jobs["audit of 1,000,000 votes"] = ([engine, "audit", "."], standard)
    else:
        for votes in (5_000_000, 10_000_000):
            jobs[f"{votes:,} votes, 100 models"] = ([engine, "compute"], simulated_dump(Shape(votes, 100)))

    runs: dict[str, list[Run]] = {name: [] for name in jobs}
    for _ in range(options.repeats):
        for name, job in jobs.items():
            runs[name].append(_quietest_run(name, job, options.attempts))
    _report(runs)
    if options.suite == "peer":
        _compare_answers(standard)


def _quietest_run(name: str, job: Job, most: int) -> Run:
    """Try again if something else used the machine meanwhile."""
    attempts: list[Run] = []
    while len(attempts) < most and all(run.disturbed for run in attempts):
        wait_for_quiet(5)
        attempts.append(run := measure(*job))
        note = f", DISTURBED: {run.other_cores:.2f} cores were busy elsewhere" if run.disturbed else ""
        print(f"{name}: {run.seconds:.2f} s, {run.megabytes:,.0f} MB{note}", flush=True)
    return min(attempts, key=lambda run: run.other_cores)


def _report(runs: dict[str, list[Run]]) -> None:
    medians = {name: statistics.median(run.seconds for run in repeats) for name, repeats in runs.items()}
    peaks = {name: max(run.megabytes for run in repeats) for name, repeats in runs.items()}
    first = next(iter(runs))
    print("\n| Job | Median time | Peak memory | Against the first row |\n|---|---|---|---|")
    for name in runs:
        ratios = (
            f"{medians[name] / medians[first]:.1f}x the time, {peaks[name] / peaks[first]:.1f}x the memory"
        )
        print(f"| {name} | {medians[name]:.1f} s | {peaks[name]:,.0f} MB | {ratios} |")


def _compare_answers(folder: Path) -> None:
    """A race means little unless both tools reach much the same answer."""
    peer = json.loads((folder / "peer.json").read_text())
    board = decode_leaderboard((folder / "leaderboard.json").read_bytes()).boards[0]
    for kind, theirs in peer.items():
        ours = {model.model: getattr(model, kind).rating for model in board.models}
        ratings = np.array([[ours[name] for name in theirs["competitors"]], theirs["ratings"]])
        gaps = (ratings[0] - ratings[0].mean()) - (ratings[1] - ratings[1].mean())
        correlation, widest = np.corrcoef(ratings)[0, 1], np.abs(gaps).max()
        print(f"{kind}: correlation {correlation:.5f}, largest gap {widest:.1f} points")


if __name__ == "__main__":
    main()
