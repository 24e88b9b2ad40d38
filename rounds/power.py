"""The smallest difference that a planned round can find, allowing for outputs that are used again."""

import math
from dataclasses import dataclass

import numpy as np

from battles.pairing.drawing import MARGIN_IN_ERRORS
from humaneval_ratings.compare.margins import FEWEST_PROMPTS
from humaneval_ratings.compare.sequential import CAPITALS, ERROR_RATE

# Assumed: how far an output's quality varies about its model's, in log-odds.
OUTPUT_SPREAD = 1.0
# In standard errors: what it takes beyond the 95% margin to be found four times in five.
FOUR_IN_FIVE = 0.84


@dataclass(frozen=True)
class Design:
    """One board. `battles` are one model's. `rivals` is 0 where it meets only fixed opponents."""

    prompts: int
    battles: int
    votes_per_battle: int
    majority: bool
    rivals: int = 0
    contests: int = 0  # if it stops early


def detectable_lead(design: Design) -> float | None:
    """The win rate of single votes, less a half, that gets a verdict four times in five. None if none can."""
    prompts = min(design.prompts, design.battles)
    if prompts < FEWEST_PROMPTS:
        return None
    slope, between_outputs, between_votes = _one_battle(design)
    if design.rivals:
        models = design.rivals + 1
        per_battle = 2 * design.rivals / (models * design.battles)
        # Each model's own outputs never average out beyond its prompts. Its opponents' do, as they all meet.
        per_output = max(per_battle, 1 / prompts + (per_battle - 2 / (models * design.prompts)) / 2)
    else:
        per_battle = 1 / design.battles
        per_output = (1 / prompts + per_battle) / 2
    error = math.sqrt(between_votes * per_battle + between_outputs * per_output) / slope
    lead = (_errors_to_decide(design, prompts) + FOUR_IN_FIVE) * error
    return lead if lead < 0.5 else None


def _errors_to_decide(design: Design, prompts: int) -> float:
    if design.contests:
        return math.sqrt(2 * math.log(2 * design.contests / ERROR_RATE / CAPITALS.max()))
    return MARGIN_IN_ERRORS * math.sqrt(prompts / (prompts - 3))


def _one_battle(design: Design) -> tuple[float, float, float]:
    """Its score between equal models: how fast it rises with the win rate, and two parts of its variance."""
    from scipy.special import bdtr, expit  # it would slow every command's start

    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    weights /= weights.sum()
    chance = expit(nodes * OUTPUT_SPREAD * math.sqrt(2))
    score = chance
    noise = chance * (1 - chance) / design.votes_per_battle
    if design.majority:
        # An even number decides no more surely than one fewer.
        votes = design.votes_per_battle - 1 + design.votes_per_battle % 2
        score = 1 - bdtr(votes // 2, votes, chance)
        noise = score * (1 - score)
    slope = (weights @ (nodes * score)) / (weights @ (nodes * chance))
    return float(slope), float(weights @ (score - 0.5) ** 2), float(weights @ noise)
