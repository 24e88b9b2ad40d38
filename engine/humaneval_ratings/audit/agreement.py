"""How often two voters make the same choice on the same battle."""

import numpy as np

from ..arrays import Integers
from ..ranks import rounded
from .evidence import BoardVotes
from .findings import Agreement


def voter_agreement(ballots: BoardVotes) -> Agreement | None:
    """Unweighted. A vote without a voter is taken to be from a voter of its own."""
    shared = np.bincount(ballots.battle)[ballots.battle] > 1
    battle, voter, choice = ballots.battle[shared], ballots.voter[shared], ballots.half_points[shared]
    if not len(battle):
        return None
    voter = np.where(voter < 0, voter.max() + 1 + np.arange(len(voter)), voter)
    sittings, sitting = np.unique(battle * (voter.max() + 1) + voter, return_inverse=True)

    # (3, 3) counts of ordered pairs of choices: those within a battle, less those within one voter's votes.
    by_battle, by_sitting = _choice_counts(battle, choice), _choice_counts(sitting, choice)
    table = by_battle.T @ by_battle - by_sitting.T @ by_sitting
    if not table.any():
        return None
    tied, decided = table[1].sum() / table.sum(), table[::2, ::2]
    return Agreement(
        battles=int((np.bincount(sittings // (voter.max() + 1)) > 1).sum()),
        pairs=int(table.sum() // 2),
        observed=rounded(table.trace() / table.sum(), 4),
        by_chance=rounded(tied**2 + (1 - tied) ** 2 / 2, 4),
        without_ties=rounded(decided.trace() / decided.sum(), 4) if decided.any() else None,
    )


def _choice_counts(group: Integers, choice: Integers) -> Integers:
    return np.bincount(group * 3 + choice, minlength=3 * (group.max() + 1)).reshape(-1, 3)
