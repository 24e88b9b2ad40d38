"""Running every check on every board."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np
from msgspec.structs import asdict

from ..arrays import Floats
from ..bootstrap import draw_ratings, fit_raw, interval
from ..compute import Progress
from ..dataset import Dataset, load_dataset
from ..leaderboard import METHOD, Parameters
from ..observations import Observations, board_observations, count_boards
from ..ranks import rounded
from ..records import FORMAT
from ..resampling import UnitFinder, Units
from ..scale import Scale
from ..workers import thread_count, worker_pool
from .agreement import voter_agreement
from .evidence import BoardVotes, Evidence
from .findings import Audit, BoardAudit, ModelShare, Widening
from .influence import most_influential_voter
from .sides import left_bias
from .top_two import top_two
from .weights import EqualWeights
from .win_rates import win_rates, worst_pairs

_NARROWEST_POINTS = 0.01


def audit_boards(
    battles: Path, votes: Path, parameters: Parameters, threads: int | None, progress: Progress | None
) -> Audit:
    threads = thread_count(threads)
    dataset = load_dataset(battles, votes, details=True, parallel=threads > 1)
    return audit_dataset(dataset, parameters, threads, progress)


def audit_dataset(
    dataset: Dataset, parameters: Parameters, threads: int | None = None, progress: Progress | None = None
) -> Audit:
    """The dataset needs its details."""
    auditor, equal_weights = _Auditor(dataset, parameters), EqualWeights(dataset)
    total = count_boards(dataset)
    boards = []
    unweighted = []
    with worker_pool(thread_count(threads)) as pool:
        for _, observations in board_observations(dataset):
            if observations:
                evidence = auditor.evidence(observations)
                boards.append(auditor.audit(evidence, pool))
                unweighted.append(equal_weights.effect_on(evidence))
            if progress:
                progress(1 / total)
    return Audit(FORMAT, METHOD, parameters, dataset.inputs, boards, unweighted)


class _Auditor:
    def __init__(self, dataset: Dataset, parameters: Parameters) -> None:
        self._dataset = dataset
        self._parameters = parameters
        self._finder = UnitFinder(dataset)
        self._voters = sorted(voter or "" for voter in dataset.votes.voters)
        self._name_order = np.argsort(np.argsort(np.array(dataset.battles.models, object)))
        counted = np.flatnonzero(dataset.votes.weight > 0)
        self._votes_by_battle = counted[np.argsort(dataset.battle_of_vote[counted], kind="stable")]
        self._battles_in_order = dataset.battle_of_vote[self._votes_by_battle]

    def evidence(self, observations: Observations) -> Evidence:
        scale = Scale(observations, self._parameters.min_votes)
        return Evidence(observations, self._ballots(observations), scale, fit_raw(observations, scale))

    def audit(self, evidence: Evidence, pool: Executor) -> BoardAudit:
        observations, scale = evidence.observations, evidence.scale
        names = np.array(observations.models, object)
        islands = np.unique(scale.group[~scale.connected])
        return BoardAudit(
            **asdict(observations.key),
            votes=len(evidence.ballots.weight),
            battles=int(evidence.ballots.battle.max()) + 1,
            left_bias=left_bias(evidence),
            widening=self._widening(evidence, pool),
            top_two=top_two(evidence),
            most_influential_voter=most_influential_voter(evidence, self._voters),
            battle_shares=_battle_shares(observations),
            islands=[names[scale.group == island].tolist() for island in islands],
            win_rates=win_rates(evidence),
            worst_pairs=worst_pairs(evidence),
            agreement=voter_agreement(evidence.ballots),
        )

    def _ballots(self, observations: Observations) -> BoardVotes:
        battles, votes = self._dataset.battles, self._dataset.votes
        observation = np.repeat(np.arange(len(observations.votes)), observations.votes)
        vote = observations.vote[observation]
        # A majority's votes stand side by side in _votes_by_battle.
        pooled = np.flatnonzero(vote < 0)
        first = np.searchsorted(self._battles_in_order, observations.battle[observation[pooled]])
        vote[pooled] = self._votes_by_battle[
            first + pooled - np.searchsorted(observation, observation[pooled])
        ]
        battle = observations.battle[observation]
        side = np.sign(self._name_order[battles.model_b[battle]] - self._name_order[battles.model_a[battle]])
        return BoardVotes(
            observation=observation,
            battle=np.unique(battle, return_inverse=True)[1],
            half_points=1 + side * (votes.half_points[vote] - 1),
            weight=votes.weight[vote],
            left=side * votes.left[vote],
            voter=self._finder.voter_places[vote],
        )

    def _widening(self, evidence: Evidence, pool: Executor) -> Widening:
        observations, fit = evidence.observations, evidence.fit

        def widths(units: Units) -> Floats:
            draws = draw_ratings(observations, evidence.scale, [fit], units, self._parameters, pool)[0]
            lower, upper = interval(draws, fit.ratings)
            return np.asarray(upper - lower)[evidence.contenders]

        by_vote = widths(Units(len(observations.score)))
        usable = by_vote >= _NARROWEST_POINTS

        def ratio(units: Units | None) -> float | None:
            if units is None or units.count < 2 or not usable.any():
                return None
            return rounded(np.median(widths(units)[usable] / by_vote[usable]), 2)

        prompts, voters = (
            self._finder.units(observations, "prompt"),
            self._finder.units(observations, "voter"),
        )
        return Widening(
            by_prompt=ratio(prompts),
            by_voter=ratio(voters),
            prompts=prompts.count if prompts else 0,
            voters=voters.count if voters else None,
        )


def _battle_shares(observations: Observations) -> list[ModelShare]:
    _, firsts = np.unique(observations.battle, return_index=True)
    by_pair = np.bincount(observations.pair[firsts]).astype(np.float64)
    counts = observations.pairs.total_by_model(by_pair)
    shares = [
        ModelShare(model, int(count), rounded(count / len(firsts), 4))
        for model, count in zip(observations.models, counts, strict=True)
    ]
    return sorted(shares, key=lambda share: (-share.battles, share.model))
