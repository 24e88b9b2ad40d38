"""How often the 95% intervals hold a known truth, in simulated arenas.

python -m benchmarks.engine_coverage [--arenas N]
"""

import argparse
import itertools
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import root
from scipy.special import expit

from benchmarks.simulated_votes import STYLE_EFFECTS, WINNERS, draw_outcomes, style_covariates
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.leaderboard import Parameters, Resample
from humaneval_ratings.records import Battle, Style, Vote, write_records

MODELS = 8
PAIRS = np.array(list(itertools.combinations(range(MODELS), 2)))
INDEPENDENT_VOTES = 3000
PROMPTS, BATTLES_A_PROMPT, VOTES_A_BATTLE = 200, 7, 5
OUTPUT_SPREAD = 1.0  # of an output's quality about its model's strength, in log-odds

Floats = NDArray[np.float64]
Arena = tuple[list[Battle], list[Vote], Floats]


def independent_votes(random: np.random.Generator, *, styled: bool) -> Arena:
    strength = random.normal(0, 0.5, MODELS)
    a, b = PAIRS[random.integers(len(PAIRS), size=INDEPENDENT_VOTES)].T
    battles = [_battle(number, None, *models) for number, models in enumerate(zip(a, b, strict=True))]
    log_odds = strength[a] - strength[b]
    if styled:
        typical = random.uniform(0.5, 2, (MODELS, 1)) * [800, 6, 3, 1]
        counts_a, counts_b = (
            random.poisson(typical[side] * random.lognormal(0, 0.5, (len(a), 1))) for side in (a, b)
        )
        log_odds += style_covariates(counts_a, counts_b) @ STYLE_EFFECTS
        for battle, style_a, style_b in zip(battles, counts_a.tolist(), counts_b.tolist(), strict=True):
            battle.style_a, battle.style_b = Style(*style_a), Style(*style_b)
    return battles, _votes(random, log_odds, 1), strength


def reused_outputs(random: np.random.Generator) -> Arena:
    strength = random.normal(0, 0.5, MODELS)
    quality = strength + random.normal(0, OUTPUT_SPREAD, (PROMPTS, MODELS))
    prompt = np.repeat(np.arange(PROMPTS), BATTLES_A_PROMPT)
    a, b = np.concatenate([random.permutation(PAIRS)[:BATTLES_A_PROMPT] for _ in range(PROMPTS)]).T
    battles = [_battle(number, f"p{prompt[number]}", a[number], b[number]) for number in range(len(prompt))]
    votes = _votes(random, quality[prompt, a] - quality[prompt, b], VOTES_A_BATTLE)
    return battles, votes, _strength_over_all_prompts(strength)


def _strength_over_all_prompts(strength: Floats) -> Floats:
    """The Bradley-Terry fit to the exact win rates over endless prompts, found without the engine."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    gaps = strength[:, None, None] - strength[None, :, None] + nodes * OUTPUT_SPREAD * np.sqrt(2)
    wins = (expit(gaps) @ weights / weights.sum()).sum(axis=1)
    return root(lambda fit: expit(fit[:, None] - fit).sum(axis=1) - wins + fit.sum(), strength).x


def _battle(number: int, prompt: str | None, a: int, b: int) -> Battle:
    return Battle(
        battle_id=f"b{number}", category="simulated", prompt_id=prompt, model_a=f"{a}", model_b=f"{b}"
    )


def _votes(random: np.random.Generator, log_odds: Floats, each: int) -> list[Vote]:
    outcomes = draw_outcomes(random, np.repeat(log_odds, each))
    weights = random.choice([0.25, 0.5, 1.0], len(outcomes)).tolist()
    return [
        Vote(
            vote_id=f"v{number}",
            battle_id=f"b{number // each}",
            winner=WINNERS[outcome],
            weight=weights[number],
        )
        for number, outcome in enumerate(outcomes)
    ]


def covered_share(arena: Arena, resample: Resample, seed: int, folder: Path) -> float:
    battles, votes, strength = arena
    write_records(folder / "battles.jsonl", battles)
    write_records(folder / "votes.jsonl", votes)
    parameters = Parameters(seed=seed, resample=resample)
    board = compute_leaderboard(
        folder / "battles.jsonl", folder / "votes.jsonl", parameters, threads=1
    ).boards[0]
    truth = 1000 + (strength - strength.mean()) * 400 / np.log(10)
    estimates = {int(model.model): model.style_controlled or model.raw for model in board.models}
    return float(np.mean([found.lower <= truth[model] <= found.upper for model, found in estimates.items()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arenas", type=int, default=500)
    arenas = parser.parse_args().arenas
    cases = [
        ("independent votes", lambda random: independent_votes(random, styled=False), "vote", True),
        (
            "independent votes, style-controlled",
            lambda random: independent_votes(random, styled=True),
            "vote",
            True,
        ),
        ("reused outputs", reused_outputs, "prompt", True),
        ("reused outputs", reused_outputs, "battle", False),
        ("reused outputs", reused_outputs, "vote", False),
    ]
    missed = False
    print("| Simulated votes | Resampled by | Coverage | Standard error |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name, simulate, resample, promised in cases:
            shares = [
                covered_share(simulate(np.random.default_rng(seed)), resample, seed, Path(scratch))
                for seed in range(arenas)
            ]
            error = np.std(shares, ddof=1) / np.sqrt(arenas)
            print(f"| {name} | {resample} | {np.mean(shares):.1%} | {error:.1%} |", flush=True)
            missed |= promised and not 0.93 <= np.mean(shares) <= 0.97
    if missed:
        raise SystemExit("A coverage that should be from 93% to 97% is not.")


if __name__ == "__main__":
    main()
