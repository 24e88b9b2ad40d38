"""How often the paired test gives a verdict, between equal models and between unequal ones.

python -m benchmarks.verdicts [--arenas N]

Every vote is simulated. Beside the test stands the rule of the rank bands: that two intervals do not overlap.
"""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from humaneval_ratings.compare import BoardComparison, compare_boards, folder_margins
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.records import BATTLES_FILE, VOTES_FILE, Battle, Vote, write_records
from rounds import power

MOST_FALSE_VERDICTS = 0.06
FEWEST_TRUE_VERDICTS = 0.9
BANDS_EVERY = 10  # the bootstrap is slow, so only every tenth arena gets one


@dataclass(frozen=True)
class Design:
    """Models 0 and 1 are compared. Each output's quality varies about its model's by `spread` log-odds."""

    prompts: int
    models: int
    battles: int  # on each prompt
    votes: int  # on each battle
    majority: bool = False
    spread: float = 1.0
    win_rate: float = 0.5  # of model 0 against model 1, in single votes
    field: float = 0.0  # how far the other models lie below these two, in log-odds
    apart: bool = False  # these two never meet, and the others meet only them

    @property
    def cells(self) -> str:
        counting = f"majority of {self.votes}" if self.majority else f"{self.votes} singly"
        models = f"{self.models}, sparse" if self.apart else self.models
        return f"{self.prompts:,} | {models} | {self.battles} | {counting} | {self.spread:g}"


def equal_designs() -> list[Design]:
    designs = []
    for prompts in (10, 80, 1500):
        battles = {10: 60, 80: 20, 1500: 3}[prompts]
        designs += [
            Design(prompts, 2, 1, 1),
            Design(prompts, 2, 1, 10 if prompts < 1500 else 3),
            Design(prompts, 2, 1, 5, majority=True),
            Design(prompts, 20, battles, 1),
            Design(prompts, 20, battles, 3, majority=True),
        ]
    hard = [Design(prompts, 2, 1, 30, spread=6) for prompts in (6, 10, 16, 80)]
    return [
        *designs,
        *hard,
        Design(10, 20, 10, 1),
        Design(80, 20, 5, 3, field=2),
        Design(80, 32, 1, 1, apart=True),
    ]


def unequal_designs() -> list[Design]:
    return [
        Design(400, 2, 1, 1, win_rate=0.6),
        Design(400, 2, 1, 5, win_rate=0.6),
        Design(400, 2, 1, 5, majority=True, win_rate=0.6),
    ]


def write_arena(folder: Path, design: Design, random: np.random.Generator) -> None:
    strength = np.full(design.models, -design.field)
    strength[:2] = _lead_for(design.win_rate, design.spread), 0
    quality = strength + random.normal(0, design.spread, (design.prompts, design.models))
    pairs = np.array(list(itertools.combinations(range(design.models), 2)))
    if design.apart:
        pairs = pairs[(pairs[:, 0] < 2) & (pairs[:, 1] >= 2)]
    chosen = random.random((design.prompts, len(pairs))).argsort()[:, : design.battles]
    prompt = np.repeat(np.arange(design.prompts), design.battles)
    a, b = pairs[chosen.ravel()].T
    a_wins = random.random((design.votes, len(a))) < expit(quality[prompt, a] - quality[prompt, b])
    battles = (
        Battle(
            battle_id=f"b{number}",
            category="simulated",
            prompt_id=f"p{on}",
            model_a=str(first),
            model_b=str(second),
            majority_of=design.votes if design.majority else None,
        )
        for number, (on, first, second) in enumerate(
            zip(prompt.tolist(), a.tolist(), b.tolist(), strict=True)
        )
    )
    votes = (
        Vote(vote_id=f"v{number}", battle_id=f"b{number % len(a)}", winner="model_a" if won else "model_b")
        for number, won in enumerate(a_wins.ravel().tolist())
    )
    write_records(folder / BATTLES_FILE, battles)
    write_records(folder / VOTES_FILE, votes)


def _lead_for(win_rate: float, spread: float) -> float:
    """The difference in strength that gives this win rate over endless prompts."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    noise = nodes * spread * np.sqrt(2)
    return float(brentq(lambda lead: np.average(expit(lead + noise), weights=weights) - win_rate, -20, 20))


def compared(folder: Path) -> BoardComparison | None:
    """None if either model happens to have had no battle."""
    return next(iter(compare_boards(folder_margins(folder).boards, "0", "1").boards), None)


def bands_differ(folder: Path) -> bool:
    (board,) = compute_leaderboard(folder / BATTLES_FILE, folder / VOTES_FILE, threads=1).boards
    two = [model.raw for model in board.models if model.model in ("0", "1")]
    return len(two) == 2 and two[0].lower > two[1].upper


def verdict_shares(numbered: tuple[int, Design], arenas: int) -> tuple[float, float]:
    """Of the test, and of the bands. Between unequal models, only the right verdict counts."""
    number, design = numbered
    counted = ("a", "b") if design.win_rate == 0.5 else ("a",)
    verdicts, bands = [], []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for seed in range(arenas):
            write_arena(folder, design, np.random.default_rng([number, seed]))
            found = compared(folder)
            verdicts.append(found is not None and found.verdict in counted)
            if seed % BANDS_EVERY == 0:
                bands.append(bands_differ(folder))
    return float(np.mean(verdicts)), float(np.mean(bands))


def settled_share(design: Design, arenas: int) -> tuple[float, int]:
    """Where the verdict is unclear, add the prompts that it asks for, at the win rate seen."""
    settled = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for seed in range(arenas):
            random = np.random.default_rng([design.prompts, seed])
            write_arena(folder, design, random)
            found = compared(folder)
            if not (found and found.win_rate and found.more_prompts and found.more_prompts <= 5000):
                continue
            prompts = design.prompts + found.more_prompts
            write_arena(folder, replace(design, prompts=prompts, win_rate=found.win_rate.value), random)
            again = compared(folder)
            settled.append(again is not None and again.verdict != "unclear")
    return float(np.mean(settled)), len(settled)


def planned_share(design: Design, arenas: int) -> tuple[float, float]:
    """The win rate that a round's plan says this design detects, and how often the test then finds it."""
    battles = design.prompts * design.battles * 2 // design.models
    planned = power.Design(design.prompts, battles, design.votes, design.majority, rivals=design.models - 1)
    win_rate = 0.5 + (power.detectable_lead(planned) or 0)
    return win_rate, verdict_shares((0, replace(design, win_rate=win_rate)), arenas)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arenas", type=int, default=2000)
    arenas = parser.parse_args().arenas
    designs = equal_designs() + unequal_designs()
    print("| Wins | Prompts | Models | Battles a prompt | Votes a battle | Spread | Verdicts | Bands apart |")
    print("|---|---|---|---|---|---|---|---|")
    missed = False
    with ProcessPoolExecutor() as processes:
        results = processes.map(partial(verdict_shares, arenas=arenas), enumerate(designs))
        for design, (verdicts, bands) in zip(designs, results, strict=True):
            print(f"| {design.win_rate:.0%} | {design.cells} | {verdicts:.1%} | {bands:.1%} |", flush=True)
            missed |= (
                verdicts > MOST_FALSE_VERDICTS if design.win_rate == 0.5 else verdicts < FEWEST_TRUE_VERDICTS
            )
    for prompts in (10, 80):
        share, count = settled_share(Design(prompts, 2, 1, 5, win_rate=0.57), arenas // 4)
        print(f"From {prompts} prompts, those asked for settled {share:.0%} of {count} unclear verdicts.")
    for design in (Design(80, 2, 1, 5, majority=True), Design(80, 6, 15, 3), Design(300, 8, 4, 1)):
        win_rate, share = planned_share(design, arenas // 4)
        print(
            f"{design.cells}: a plan promises {win_rate:.1%} four times in five. It was found in {share:.0%}."
        )
    if missed:
        raise SystemExit("Equal models got over 6 verdicts in 100, or unequal ones under 90.")


if __name__ == "__main__":
    main()
