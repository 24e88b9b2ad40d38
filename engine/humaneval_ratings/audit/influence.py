"""The voter whose removal moves a board most."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Integers
from ..bootstrap import sample_of_totals
from ..majority import majority_half_points, tally
from ..ranks import rounded
from .evidence import Evidence
from .findings import VoterInfluence

# A small board is refitted without each voter. On a larger one, a linear estimate picks whom to try.
SMALL_VOTERS, SMALL_MODELS = 500, 100
SHORTLIST = 20
_VOTERS_AT_ONCE = 2000


@dataclass(frozen=True)
class _Stakes:
    """(voters, pairs) matrices: what each pair's weight, and the first model's winnings, owe to a voter."""

    weight: "csr_array[np.float64]"
    won: "csr_array[np.float64]"


def most_influential_voter(evidence: Evidence, voter_names: list[str]) -> VoterInfluence | None:
    named = np.flatnonzero(evidence.ballots.voter >= 0)
    places, voter, votes = np.unique(evidence.ballots.voter[named], return_inverse=True, return_counts=True)
    if len(places) < 2:
        return None
    stakes = _stakes(evidence, named, voter, len(places))
    refitted = np.arange(len(places))
    if len(places) > SMALL_VOTERS or len(evidence.observations.models) > SMALL_MODELS:
        refitted = np.sort(np.argsort(-_estimated_shifts(evidence, stakes), kind="stable")[:SHORTLIST])

    contenders = evidence.contenders
    batches = np.array_split(refitted, min(len(refitted), 10))
    ratings = np.concatenate([_ratings_without(evidence, stakes, batch) for batch in batches])[:, contenders]
    shifts = np.round(np.nan_to_num(ratings - evidence.fit.ratings[contenders]), 2)
    culprit, model = np.unravel_index(np.abs(shifts).argmax(), shifts.shape)
    return VoterInfluence(
        voter=voter_names[places[refitted[culprit]]],
        votes=int(votes[refitted[culprit]]),
        model=evidence.observations.models[contenders[model]],
        shift=rounded(shifts[int(culprit), int(model)], 2),
        changes_leader=bool(np.round(np.nan_to_num(ratings[culprit], nan=-np.inf), 2).argmax() != 0),
    )


def _stakes(evidence: Evidence, named: Integers, voter: Integers, voters: int) -> _Stakes:
    """A vote leaves with its voter. A majority stays, decided by the other votes, if there are any."""
    observations, ballots = evidence.observations, evidence.ballots
    rows = len(observations.score)
    codes, slot = np.unique(voter * rows + ballots.observation[named], return_inverse=True)
    owner, row = np.divmod(codes, rows)
    others = tally(ballots.observation, ballots.half_points, ballots.weight, rows)[row]
    others -= tally(slot, ballots.half_points[named], ballots.weight[named], len(codes))
    stays = others.any(axis=1)
    weight = observations.weight[row]
    won = weight * (observations.score[row] - stays * majority_half_points(others) / 2)
    cells, shape = (owner, observations.pair[row]), (voters, len(observations.pairs))
    return _Stakes(csr_array((weight * ~stays, cells), shape), csr_array((won, cells), shape))


def _estimated_shifts(evidence: Evidence, stakes: _Stakes) -> Floats:
    """For each voter, the furthest that one Newton step without them moves a contender."""
    pairs = evidence.observations.pairs
    cells = (np.tile(np.arange(len(pairs)), 2), np.concatenate([pairs.first, pairs.second]))
    incidence = csr_array((np.repeat([1.0, -1.0], len(pairs)), cells), (len(pairs), pairs.models))
    pull = csr_array((stakes.won - stakes.weight.multiply(evidence.chance)) @ incidence)
    response = evidence.fit.optimum.inverse_curvature[:, evidence.contenders]
    response = response - response.mean(axis=1, keepdims=True)
    starts = range(0, pull.shape[0], _VOTERS_AT_ONCE)
    shifts = [np.abs(pull[start : start + _VOTERS_AT_ONCE] @ response).max(axis=1) for start in starts]
    return np.round(np.concatenate(shifts), 9)


def _ratings_without(evidence: Evidence, stakes: _Stakes, voters: Integers) -> Floats:
    total, won = evidence.totals
    weight = total - stakes.weight[voters].toarray()
    weight[weight <= total * 1e-12] = 0  # What is left of a pair that was this voter's alone is rounding.
    sample = sample_of_totals(weight, np.clip(won - stakes.won[voters].toarray(), 0, weight))
    return evidence.fit.redraw(evidence.scale, sample)
