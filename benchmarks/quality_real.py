"""Real people's votes, with simulated attackers planted among them. They have no times and no gold tasks."""

import csv
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.quality_trials import CARELESS, RIGGERS, mean_weights, rate, weights_of
from benchmarks.quality_voters import NO_SKIPS, careless, only, rigging, together
from voting.quality.appearances import Appearances
from voting.quality.ballots import Ballots

CHOICES = {"left": 1, "model_a": 1, "right": -1, "model_b": -1}
PLANTED_VOTES = 200


@dataclass(frozen=True)
class Planting:
    unweighted: float  # the distortion from the real votes' plain fit, in points
    weighted: float  # and from the real votes' own weighted fit, which is what the planted votes still do
    careless_found: int  # with a mean weight below a half
    riggers_found: int
    real_weight: float
    meetings: float  # how many of a rigger's battles had their model in them


def llmfao(data: Path) -> Ballots:
    with (data / "llmfao" / "crowd-comparisons.csv").open(encoding="utf-8") as file:
        rows = [(r["worker"], r["prompt"], r["left"], r["right"], r["winner"]) for r in csv.DictReader(file)]
    return _ballots(rows, a_is_left=True)


def mt_bench(data: Path) -> Ballots:
    votes = map(json.loads, (data / "mt-bench" / "human" / "human.jsonl").read_text("utf-8").splitlines())
    rows = [
        (v["judge"], f"{v['question_id']}/{v['turn']}", v["model_a"], v["model_b"], v["winner"])
        for v in votes
    ]
    return _ballots(rows, a_is_left=False)


def plant(real: Ballots, seed: int, direction: int, exposure: float | None = None) -> Planting:
    """Planted voters copy real votes drawn at random, except where they misbehave.

    With an `exposure`, that share of a rigger's battles has their model in it, whatever its real share.
    """
    random = np.random.default_rng(seed)
    plain = rate(real)
    target = np.argsort(-plain.points)[round(len(real.models) * (0.5 if direction > 0 else 0.2))]

    meets = (real.model_a == target) | (real.model_b == target)
    chances = np.where(meets, exposure / meets.sum(), (1 - exposure) / (~meets).sum()) if exposure else None

    def copies(voters: int, chances: np.ndarray | None = None) -> Ballots:
        drawn = only(real, random.choice(len(real), voters * PLANTED_VOTES, p=chances))
        return replace(
            drawn, voter=np.arange(voters).repeat(PLANTED_VOTES), joined_at=np.full(voters, np.nan)
        )

    idle = copies(CARELESS)
    # Where the data do not say who was on the left, a planted voter's left is model_a, and stays unknown.
    idle = replace(careless(random, replace(idle, left=np.ones(len(idle), int))), left=idle.left)
    riggers = rigging(copies(RIGGERS, chances), int(target), direction)
    everyone = together(real, idle, riggers)
    weights = weights_of(everyone)
    found = mean_weights(everyone, weights)[real.voters :] < 0.5
    return Planting(
        unweighted=rate(everyone).distortion(plain),
        weighted=rate(everyone, weights).distortion(rate(real, weights_of(real))),
        careless_found=int(found[:CARELESS].sum()),
        riggers_found=int(found[CARELESS:].sum()),
        real_weight=float(weights[: len(real)].mean()),
        meetings=np.count_nonzero((riggers.model_a == target) | (riggers.model_b == target)) / RIGGERS,
    )


def lookalikes(real: Ballots, meetings: int = 3) -> int:
    """Voters who met some model at least that often, and picked it every time."""
    records = Appearances(real, real.question)
    perfect = (records.groups.total(records.outcome != 1) == 0) & (records.groups.sizes >= meetings)
    return len(np.unique(records.voter[perfect]))


def _ballots(rows: list[tuple[str, ...]], *, a_is_left: bool) -> Ballots:
    # The files are sorted by battle, not by time. An import puts undated votes in random order too.
    shuffled = [rows[n] for n in np.random.default_rng(0).permutation(len(rows))]
    people, prompts, first, second, winners = zip(*shuffled, strict=True)
    voter, prompt = (np.unique(names, return_inverse=True)[1] for names in (people, prompts))
    models, both = np.unique(first + second, return_inverse=True)
    (a, b), size = np.split(both, 2), len(rows)
    zeros, unknown = np.zeros(size, int), np.full(size, np.nan)
    return Ballots(
        voter=voter,
        question=zeros,
        board=zeros,
        prompt=prompt,
        battle=(prompt * len(models) + np.minimum(a, b)) * len(models) + np.maximum(a, b),
        model_a=a,
        model_b=b,
        choice=np.array([CHOICES.get(winner, 0) for winner in winners]),
        left=zeros + a_is_left,
        counted=np.ones(size, bool),
        gold_task=zeros - 1,
        gold_answer=zeros,
        seconds=unknown,
        characters=np.zeros(size),
        cast_at=unknown,
        skips=NO_SKIPS,
        joined_at=np.full(voter.max() + 1, np.nan),
        models=models.tolist(),
    )
