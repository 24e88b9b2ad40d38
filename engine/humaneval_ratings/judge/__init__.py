"""Testing a machine judge against people's votes on the same battles."""

from pathlib import Path

import numpy as np
from msgspec.structs import asdict
from scipy.special import stdtrit
from scipy.stats import kendalltau, rankdata

from ..arrays import Floats, Integers, sums
from ..audit.findings import Interval
from ..audit.sides import wilson
from ..bootstrap import fit_raw
from ..dataset import Dataset
from ..leaderboard import BoardKey
from ..observations import Observations, board_observations
from ..ranks import rounded
from ..resampling import UnitFinder
from ..scale import Scale
from .matching import Matched, match_folders
from .report import JudgeReport, Lean, Placing, Ranking

__all__ = ["JudgeReport", "judge_folders"]

ALL, DECIDED = [0, 1, 2], [0, 2]


def judge_folders(human: Path | str, judge: Path | str) -> JudgeReport:
    """Battles are matched by id, with their models in either order. Votes of weight 0 are left out.

    Raises:
        InputError: A file is unusable, no id matches, or one id has other models in the two folders.
    """
    matched = match_folders(Path(human), Path(judge))
    prompt = np.unique(UnitFinder(matched.human).prompt_places, return_inverse=True)[1]
    people, machine = _choices(matched.human), _choices(matched.judge)
    length = np.sign(matched.human.battles.covariates[:, 0]).astype(np.int8)

    def agreement(choices: list[int]) -> Interval | None:
        one, other = people[:, choices], machine[:, choices]
        return _share((one * other).sum(axis=1), one.sum(axis=1) * other.sum(axis=1), prompt)

    return JudgeReport(
        battles=int(matched.both.sum()),
        prompts=len(np.unique(prompt[matched.both])),
        human_only=matched.human_only,
        judge_only=matched.judge_only,
        agreement=agreement(ALL),
        agreement_without_ties=agreement(DECIDED),
        human_agreement=_share(*_among_people(matched.human, ALL), prompt),
        human_agreement_without_ties=_share(*_among_people(matched.human, DECIDED), prompt),
        first_side=_lean(matched, matched.judge.votes.left, prompt),
        longer=_lean(matched, length[matched.judge.battle_of_vote], prompt),
        rankings=_rankings(matched),
    )


def _choices(dataset: Dataset, group: Integers | None = None, groups: int = 0) -> Floats:
    """(groups, 3): the votes for model_b, a tie and model_a, by battle unless a group is given for each."""
    if group is None:
        group, groups = dataset.battle_of_vote, len(dataset.battles.board)
    cell = group.astype(np.intp) * 3 + dataset.votes.half_points
    return sums(cell, np.sign(dataset.votes.weight), 3 * groups).reshape(groups, 3)


def _among_people(human: Dataset, choices: list[int]) -> tuple[Floats, Floats]:
    """(battles,) twice: the pairs of votes by different voters that agree, and all such pairs."""
    voter, battles = UnitFinder(human).voter_places, len(human.battles.board)
    voter = np.where(voter < 0, voter.max() + 1 + np.arange(len(voter)), voter)
    sittings, sitting = np.unique(
        human.battle_of_vote.astype(np.intp) * (voter.max() + 1) + voter, return_inverse=True
    )
    battle = sittings // (voter.max() + 1)
    everyone, each = _choices(human)[:, choices], _choices(human, sitting, len(sittings))[:, choices]
    agreeing = (everyone**2).sum(axis=1) - sums(battle, (each**2).sum(axis=1), battles)
    pairs = everyone.sum(axis=1) ** 2 - sums(battle, each.sum(axis=1) ** 2, battles)
    return agreeing / 2, pairs / 2


def _lean(matched: Matched, way: Integers, prompt: Integers) -> Lean | None:
    """`way` has, for each of the judge's votes, 1 for model_a, -1 for model_b, or 0 for neither."""
    votes, battle = matched.judge.votes, matched.judge.battle_of_vote
    counted = (votes.weight > 0) & (way != 0)
    decided = counted & (votes.half_points != 1)
    went = decided & (votes.half_points - 1 == way)
    judge = _share(went.astype(np.float64), decided.astype(np.float64), prompt[battle])
    people = _choices(matched.human)[battle] * counted[:, None]
    human = _share(
        np.where(way > 0, people[:, 2], people[:, 0]), people[:, DECIDED].sum(axis=1), prompt[battle]
    )
    return Lean(judge, human) if judge else None


def _share(hits: Floats, tries: Floats, prompt: Integers) -> Interval | None:
    """Wilson's interval, for as many independent tries as would vary as much as the prompts do."""
    hits, tries = sums(prompt, hits), sums(prompt, tries)
    if not tries.any():
        return None
    share, prompts = hits.sum() / tries.sum(), int(np.count_nonzero(tries))
    if prompts < 2:
        return Interval(rounded(share, 4), 0.0, 1.0)
    variance = ((hits - share * tries) ** 2).sum() / tries.sum() ** 2 * prompts / (prompts - 1)
    independent = min(share * (1 - share) / variance, tries.sum()) if variance > 1e-15 else prompts
    return wilson(share, independent, float(stdtrit(prompts - 1, 0.975)))


def _rankings(matched: Matched) -> list[Ranking]:
    boards = zip(board_observations(matched.human), board_observations(matched.judge), strict=True)
    return [_ranking(key, human, judge) for (key, human), (_, judge) in boards if human and judge]


def _ranking(key: BoardKey, human: Observations, judge: Observations) -> Ranking:
    theirs, its = (np.round(fit_raw(each, Scale(each, min_votes=0)).ratings, 2) for each in (human, judge))
    ranks = (rankdata(-ratings, method="min").tolist() for ratings in (theirs, its))
    placings = [
        Placing(*row) for row in zip(human.models, theirs.tolist(), its.tolist(), *ranks, strict=True)
    ]
    tau = kendalltau(theirs, its).statistic
    return Ranking(
        **asdict(key),
        kendall_tau=None if np.isnan(tau) else rounded(tau, 4),
        models=sorted(placings, key=lambda each: each.human_rank),
    )
