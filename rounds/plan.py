"""What a round would take, and what keeps it from opening."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from battles.models import Dimension, Output, PromptSet, Round
from battles.pairing.drawing import MARGIN_IN_ERRORS
from battles.pool import playable_prompts
from humaneval_ratings.leaderboard import POINTS_PER_LOG_ODDS
from rounds.sampling import Draw, sample_battles
from voting.models import QualityPolicy, Vote
from voting.qualification import shortage_of_tasks

MAX_BATTLES = 2_000_000
NAMES_LISTED = 5
ASSUMED_SECONDS = 60.0
FEWEST_VOTES_TIMED = 50
MOST_VOTES_TIMED = 1000


class Answer(NamedTuple):
    output_id: int
    prompt_id: int
    fingerprint: str
    ready: bool


@dataclass
class Part:
    """One dimension of a round, or its overall preference."""

    dimension: Dimension | None
    prompt_set: PromptSet
    target: int
    prompts: dict[str, str] = field(default_factory=dict)  # key: category
    modality: str = ""
    answers: dict[tuple[str, str], Answer] = field(default_factory=dict)  # by prompt key and model
    draws: list[Draw] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.dimension.name if self.dimension else "overall preference"

    @property
    def category(self) -> str | None:
        """A dimension has one board, so a set that spans categories stands in for them."""
        categories = set(self.prompts.values())
        if self.dimension is None:
            return None
        return categories.pop() if len(categories) == 1 else self.prompt_set.name

    def is_playable(self, prompt: str, a: str, b: str) -> bool:
        first, second = self.answers[prompt, a], self.answers[prompt, b]
        return first.ready and second.ready and first.fingerprint != second.fingerprint


@dataclass
class Plan:
    round: Round
    models: list[str]
    parts: list[Part]
    seconds_per_vote: float
    blockers: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def battles(self) -> int:
        """What the target needs, even where the pool cannot give it."""
        return sum(max(len(part.draws), math.ceil(part.target * len(self.models) / 2)) for part in self.parts)

    @property
    def votes(self) -> int:
        return self.battles * self.round.votes_per_battle

    @property
    def voter_hours(self) -> float:
        return self.votes * self.seconds_per_vote / 3600

    @property
    def fewest_voters(self) -> int:
        """Once told an output's author, a voter cannot judge that output's other battles."""
        if self.round.votes_in_secret:
            return self.round.votes_per_battle
        uses: Counter[int] = Counter()
        battles: Counter[int] = Counter()
        for part in self.parts:
            for prompt, a, b in part.draws:
                uses.update((part.answers[prompt, a].output_id, part.answers[prompt, b].output_id))
                battles[part.answers[prompt, a].prompt_id] += 1
        by_prompt = max(battles.values(), default=0) / max(len(self.models) // 2, 1)
        return math.ceil(max(by_prompt, *uses.values(), 1) * self.round.votes_per_battle)

    @property
    def interval_points(self) -> float:
        """Half the width of a 95% interval on each board, for models of equal strength and no ties."""
        observations = min((part.target for part in self.parts), default=0)
        if self.round.counting == Round.Counting.VOTES:
            observations *= self.round.votes_per_battle
        others = 1 - 1 / max(len(self.models), 2)
        return MARGIN_IN_ERRORS * POINTS_PER_LOG_ODDS * others * 2 / math.sqrt(max(observations, 1))


def make_plan(round_: Round, seconds_per_vote: float) -> Plan:
    sets = [(each, each.prompt_set) for each in round_.dimensions.select_related("prompt_set")]
    asked = [*sets, *([(None, round_.overall_set)] if round_.overall_set else [])]
    share, rest = divmod(round_.battles_per_model, len(asked) or 1)
    parts = [Part(dimension, its_set, share + (n < rest)) for n, (dimension, its_set) in enumerate(asked)]
    plan = Plan(round_, list(round_.contestants.values_list("name", flat=True)), parts, seconds_per_vote)
    plan.blockers += _faults_of_setup(plan)
    if retired := list(round_.contestants.exclude(retired_at=None).values_list("name", flat=True)):
        plan.remarks.append(f"Retired models take part: {_some(retired)}.")
    if not plan.blockers:
        for part in parts:
            _fill(plan, part)
    return plan


def _faults_of_setup(plan: Plan) -> list[str]:
    round_ = plan.round
    unreleased = list(round_.contestants.filter(unreleased=True).values_list("name", flat=True))
    faults = {
        "It needs at least two models.": len(plan.models) < 2,
        "It needs a dimension, or a set for overall preference.": not plan.parts,
        "It has fewer battles per model than dimensions.": any(part.target == 0 for part in plan.parts),
        f"It would have more than {MAX_BATTLES:,} battles.": plan.battles > MAX_BATTLES,
        "A private round is for invited voters only.": round_.private
        and round_.voters != Round.Voters.INVITED,
        f"Only a private round can have unreleased models: {_some(unreleased)}.": unreleased
        and not round_.private,
    }
    return [fault for fault, found in faults.items() if found]


def _fill(plan: Plan, part: Part) -> None:
    prompts = playable_prompts().filter(prompt_set=part.prompt_set)
    part.prompts = dict(prompts.values_list("key", "category__name"))
    modalities = set(prompts.values_list("category__modality", flat=True))
    if len(modalities) != 1:
        fault = "mixes modalities" if modalities else "has no approved prompt"
        plan.blockers.append(f"{part.name}: the set {part.prompt_set} {fault}.")
        return
    part.modality = modalities.pop()
    outputs = Output.objects.filter(
        prompt__in=prompts, contestant__rounds=plan.round, settings=plan.round.settings
    )
    rows = outputs.exclude(status=Output.Status.REPLACED).values_list(
        "prompt__key", "contestant__name", "id", "prompt", "fingerprint", "status"
    )
    for key, model, output_id, prompt_id, fingerprint, status in rows:
        part.answers[key, model] = Answer(output_id, prompt_id, fingerprint, status == Output.Status.READY)
    missing = Counter(
        model for model in plan.models for key in part.prompts if (key, model) not in part.answers
    )
    if missing:
        whose = _some([f"{model} ({count:,})" for model, count in missing.most_common()])
        how = f"the settings {plan.round.settings}" if plan.round.settings else "unknown settings"
        plan.blockers.append(f"{part.name}: outputs with {how} are missing for {whose}.")
        return
    if withheld := sum(not answer.ready for answer in part.answers.values()):
        plan.remarks.append(f"{part.name}: held or withdrawn outputs left out: {withheld:,}.")
    seed = f"{plan.round.seed}:{part.name}"
    part.draws = sample_battles(plan.models, part.prompts, part.target, seed, part.is_playable)
    played = Counter(model for draw in part.draws for model in draw[1:])
    weakest = min(plan.models, key=lambda model: played[model])
    if played[weakest] < part.target:
        plan.blockers.append(
            f"{part.name}: the pool is too small. It gives {weakest} {played[weakest]:,} battles, of the "
            f"{part.target:,} needed. Add prompts or models, or lower the target."
        )


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(names[:NAMES_LISTED]) + more


def plan_round(round_: Round) -> Plan:
    times = Vote.objects.order_by("-id").values_list("time_to_vote", flat=True)[:MOST_VOTES_TIMED]
    measured = len(times) >= FEWEST_VOTES_TIMED
    plan = make_plan(round_, median(time.total_seconds() for time in times) if measured else ASSUMED_SECONDS)
    if round_.qualification and (shortage := shortage_of_tasks(QualityPolicy.current(), round_)):
        plan.blockers.append(shortage)
    return plan


def describe(plan: Plan) -> list[tuple[str, str]]:
    return [
        ("Battles", f"{plan.battles:,}"),
        ("Votes", f"{plan.votes:,}"),
        (f"Voter-hours, at {plan.seconds_per_vote:.0f} s a vote", f"{plan.voter_hours:,.1f}"),
        ("Fewest voters", f"{plan.fewest_voters:,}"),
        ("Expected 95% interval", f"±{plan.interval_points:.0f} points"),
    ]
