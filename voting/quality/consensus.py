"""What the other voters lead us to expect of each vote.

Voters are dealt into folds, and a vote is predicted from the other folds alone, so nobody can vouch for
themselves. A model has a strength on each question, which a board and then a prompt may adjust.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from humaneval_ratings.arrays import Floats, Integers
from voting.quality.ballots import Ballots
from voting.quality.groups import number_in_order, sum_by

FOLDS = 5
# Prior standard deviations, in log-odds.
MODEL_SPREAD, BOARD_SPREAD, PROMPT_SPREAD = 1.5, 0.5, 0.7
# Past this many votes, a voter's say in the consensus grows only with the square root.
FULL_SAY = 40


@dataclass(frozen=True)
class Expectation:
    """One entry a vote. Log-odds are for model_a, given that the vote is no tie."""

    log_odds: Floats
    board_log_odds: Floats  # without what is known of the prompt
    doubt: Floats  # the variance of the two models' difference on the question
    board_doubt: Floats  # and on the board


class _Level:
    """An effect for each model in each scope, over rows that compare two models."""

    def __init__(self, scope: Integers, a: Integers, b: Integers, models: int, spread: float) -> None:
        first = scope.astype(np.int64) * models
        keys, numbers = number_in_order(np.concatenate([first + a, first + b]))
        self.a, self.b = np.split(numbers, 2)
        self.size, self.precision = len(keys), spread**-2

    def fit(self, offset: Floats, wins: Floats, total: Floats, steps: int) -> tuple[Floats, Floats]:
        """What the effects add to each row's log-odds, and the variance of that."""
        effect, added = np.zeros(self.size), np.zeros(len(offset))
        for _ in range(steps):
            effect, curve = self.step(effect, expit(offset + added), wins, total)
            added = effect[self.a] - effect[self.b]
        return added, 1 / curve[self.a] + 1 / curve[self.b]

    def step(self, effect: Floats, chance: Floats, wins: Floats, total: Floats) -> tuple[Floats, Floats]:
        """Better effects than those that gave each row this chance, and their curvature."""
        surprise, variance = wins - total * chance, total * chance * (1 - chance)
        slope = sum_by(self.a, surprise, self.size) - sum_by(self.b, surprise, self.size)
        curve = sum_by(self.a, variance, self.size) + sum_by(self.b, variance, self.size) + self.precision
        # Both models of a row move at once, so a full Newton step would overshoot.
        return effect + np.clip(0.6 * (slope - self.precision * effect) / curve, -1, 1), curve


class Consensus:
    def __init__(self, ballots: Ballots) -> None:
        a, b, models = ballots.model_a, ballots.model_b, len(ballots.models)
        pairs, self._pair = number_in_order((ballots.board.astype(np.int64) * models + a) * models + b)
        one = np.empty(len(pairs), np.intp)  # any vote on each pair
        one[self._pair] = np.arange(len(ballots))
        self._questions = _Level(ballots.question[one], a[one], b[one], models, MODEL_SPREAD)
        self._boards = _Level(ballots.board[one], a[one], b[one], models, BOARD_SPREAD)
        self._prompts = _Level(ballots.prompt, a, b, models, PROMPT_SPREAD)
        self._fold, self._won = (ballots.voter % FOLDS).astype(np.int8), ballots.choice > 0
        votes = np.bincount(ballots.voter)[ballots.voter]
        # Votes that do not count have no say: they cost an attacker nothing.
        self._say = (ballots.counted & (ballots.choice != 0)) * np.sqrt(np.minimum(FULL_SAY / votes, 1))

    def expect(self, weights: Floats) -> Expectation:
        say = self._say * weights
        parts = np.zeros((2, len(say)))
        doubt, board_doubt = np.zeros((2, len(say)))
        (by_board, by_prompt), prompts = parts, self._prompts
        for fold in range(FOLDS):
            held_out = np.flatnonzero(self._fold == fold)
            others, pair = say * (self._fold != fold), self._pair[held_out]
            others_won = others * self._won
            wins, total = sum_by(self._pair, others_won), sum_by(self._pair, others)
            strength, variance = self._questions.fit(np.zeros(len(wins)), wins, total, steps=15)
            adjustment, board_variance = self._boards.fit(strength, wins, total, steps=6)
            offset = strength + adjustment
            effect, _ = prompts.step(np.zeros(prompts.size), expit(offset)[self._pair], others_won, others)
            by_prompt[held_out] = effect[prompts.a[held_out]] - effect[prompts.b[held_out]]
            by_board[held_out], doubt[held_out] = offset[pair], variance[pair]
            board_doubt[held_out] = np.maximum(variance, board_variance)[pair]
        return Expectation(self._calibration(parts, say) @ parts, by_board.copy(), doubt, board_doubt)

    def _calibration(self, parts: Floats, say: Floats) -> Floats:
        """How far each part of the prediction is borne out by the votes that it has not seen."""
        scale, precision = np.ones(2), 4
        for _ in range(4):
            chance = expit(scale @ parts)
            slope = parts @ (say * (self._won - chance)) - precision * (scale - 1)
            curve = (parts * (say * chance * (1 - chance))) @ parts.T + precision * np.eye(2)
            scale = np.clip(scale + np.linalg.solve(curve, slope), 0, 3)
        return scale
