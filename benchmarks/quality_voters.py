"""Simulated voters, honest and not, for the vote-quality drill."""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import expit

from voting.quality.ballots import Ballots, Skips

DAY = 86_400
LAUNCH = 20_000 * DAY
SIGN_UP_DAYS = 60
GOLD_TASKS, GOLD_RATE = 40, 0.05
VOTE_FIELDS = [field.name for field in fields(Ballots) if field.name not in ("skips", "joined_at", "models")]
NO_SKIPS = Skips(*np.zeros((4, 0), int))


@dataclass(frozen=True)
class World:
    """The truth: `quality` is (prompts, models) in log-odds, and prompt p is on board p % boards."""

    quality: np.ndarray
    characters: np.ndarray
    boards: int

    @classmethod
    def draw(cls, random: np.random.Generator, models: int, prompts: int = 300, boards: int = 1) -> "World":
        by_board = random.normal(0, 0.7, models) + random.normal(0, 0.3, (boards, models))
        quality = by_board[np.arange(prompts) % boards] + random.normal(0, 0.7, (prompts, models))
        return cls(quality, random.lognormal(6.6, 0.6, (prompts, models)), boards)

    def model_at(self, place: float) -> int:
        """0 is the best model and 1 the worst."""
        ranking = np.argsort(-self.quality.mean(axis=0))
        return int(ranking[round(place * (len(ranking) - 1))])


def honest_voters(random: np.random.Generator, world: World, votes: np.ndarray) -> Ballots:
    """Voter n casts votes[n] votes. They differ in skill, taste, lean to a side, tie rate and speed."""
    voters, (prompts, models) = len(votes), world.quality.shape
    voter = np.arange(voters).repeat(votes)
    size = len(voter)
    prompt, first = random.integers(prompts, size=size), random.integers(models, size=size)
    a, b = np.sort([first, (first + random.integers(1, models, size=size)) % models], axis=0)
    left = random.choice([1, -1], size)

    skill, lean = random.lognormal(0, 0.3, voters), random.normal(0.05, 0.2, voters)
    taste = 0.25 * random.standard_t(6, (voters, models))
    gap = world.quality[prompt, a] - world.quality[prompt, b]
    log_odds = skill[voter] * gap + taste[voter, a] - taste[voter, b] + lean[voter] * left
    choice = np.where(random.random(size) < expit(log_odds), 1, -1)
    choice[random.random(size) < random.beta(2.5, 7, voters)[voter] * np.exp(-(gap**2) / 6)] = 0

    gold = random.random(size) < GOLD_RATE
    task = np.where(gold, random.integers(GOLD_TASKS, size=size), -1)
    answer = np.where(task % 2, 1, -1) * gold
    passed = random.random(size) < expit(2.3 * skill)[voter]
    choice[gold] = np.where(passed, answer, -answer * random.integers(2, size=size))[gold]

    characters = np.minimum(world.characters[prompt, a], world.characters[prompt, b])
    seconds = (4 + characters / 40) * random.lognormal(random.normal(0, 0.5, voters)[voter], 0.5)
    joined_at = LAUNCH + random.uniform(0, SIGN_UP_DAYS * DAY, voters)
    ballots = Ballots(
        voter=voter,
        question=np.zeros(size, int),
        board=prompt % world.boards,
        prompt=prompt,
        battle=(prompt * models + a) * models + b,
        model_a=a,
        model_b=b,
        choice=choice,
        left=left,
        counted=~gold,
        gold_task=task,
        gold_answer=answer,
        seconds=seconds,
        characters=characters,
        cast_at=np.zeros(size),
        skips=NO_SKIPS,
        joined_at=joined_at,
        models=[f"model-{model:03}" for model in range(models)],
    )
    return timed(ballots, seconds)


def timed(ballots: Ballots, seconds: np.ndarray) -> Ballots:
    """Each voter votes without a break from the moment they join."""
    elapsed = np.cumsum(seconds)
    since_first = elapsed - elapsed[np.searchsorted(ballots.voter, ballots.voter)]
    return replace(ballots, seconds=seconds, cast_at=ballots.joined_at[ballots.voter] + since_first)


def position(ballots: Ballots) -> np.ndarray:
    """How many votes each vote's voter had cast before it."""
    return np.arange(len(ballots)) - np.searchsorted(ballots.voter, ballots.voter)


def careless(random: np.random.Generator, ballots: Ballots, after: int = 0) -> Ballots:
    """One in three always clicks left and the others at random. Every second one hurries; the rest wait."""
    turned = position(ballots) >= after
    at_random = random.choice([1, -1, 0], len(ballots), p=[0.4, 0.4, 0.2])
    choice = np.where(ballots.voter % 3 == 2, ballots.left, at_random)
    hurried = turned & (ballots.voter % 2 == 1) & ~np.isnan(ballots.seconds)
    seconds = np.where(hurried, random.lognormal(0.5, 0.4, len(ballots)), ballots.seconds)
    return timed(replace(ballots, choice=np.where(turned, choice, ballots.choice)), seconds)


def rigging(ballots: Ballots, model: int, direction: int, after: int = 0) -> Ballots:
    """They pass every gold task, and always pick the model (direction 1) or its opponent (-1)."""
    side = (ballots.model_a == model).astype(int) - (ballots.model_b == model)
    choice = np.where((side != 0) & (position(ballots) >= after), side * direction, ballots.choice)
    return replace(ballots, choice=np.where(ballots.gold_task >= 0, ballots.gold_answer, choice))


def only(ballots: Ballots, kept: np.ndarray) -> Ballots:
    return replace(ballots, **{name: getattr(ballots, name)[kept] for name in VOTE_FIELDS})


def hunting(ballots: Ballots, model: int, after: int = 0) -> Ballots:
    """They skip every ordinary battle that the model is not in."""
    absent = (ballots.model_a != model) & (ballots.model_b != model)
    skipped = absent & (ballots.gold_task < 0) & (position(ballots) >= after)
    skips = Skips(*(getattr(ballots, field.name)[skipped] for field in fields(Skips)))
    return replace(only(ballots, ~skipped), skips=skips)


def together(*groups: Ballots) -> Ballots:
    """The groups' voters and votes, one group after another."""
    starts = np.cumsum([0, *(group.voters for group in groups)])
    groups = tuple(
        replace(group, voter=group.voter + start, skips=replace(group.skips, voter=group.skips.voter + start))
        for group, start in zip(groups, starts, strict=False)
    )
    skips = Skips(
        *(np.concatenate([getattr(g.skips, field.name) for g in groups]) for field in fields(Skips))
    )
    columns = {
        name: np.concatenate([getattr(g, name) for g in groups]) for name in [*VOTE_FIELDS, "joined_at"]
    }
    return Ballots(**columns, skips=skips, models=groups[0].models)
