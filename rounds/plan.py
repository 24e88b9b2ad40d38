"""What a round would take, and what keeps it from opening."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from statistics import median
from typing import NamedTuple

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from battles.models import Dimension, Output, Prompt, PromptSet, Round
from battles.models.rounds import PROTOCOL_FIELDS, QUESTION_FIELDS
from battles.pairing.drawing import MARGIN_IN_ERRORS
from battles.pool import playable_outputs, playable_prompts
from battles.staging.finishing import finish_abandoned_changes
from battles.staging.steps import steps_are_left
from humaneval_ratings.leaderboard import POINTS_PER_LOG_ODDS
from rounds.extending import faults_of_extension, opponents_of
from rounds.protocol import ProtocolPart, protocol_of
from rounds.sampling import Draw, sample_against, sample_battles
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
    inherited: ProtocolPart | None = None  # the first round's, whose board an extension shares

    @property
    def name(self) -> str:
        return self.dimension.name if self.dimension else "overall preference"

    @property
    def category(self) -> str | None:
        """A dimension has one board, so a set that spans categories stands in for them."""
        if self.dimension is None:
            return None
        if self.inherited:
            return self.inherited.category
        categories = set(self.prompts.values())
        if len(categories) == 1:
            return categories.pop()
        return self.prompt_set.name

    def has_answers_of(self, models: list[str]) -> bool:
        return set(models) <= {model for _, model in self.answers}

    def is_playable(self, prompt: str, a: str, b: str) -> bool:
        first = self.answers.get((prompt, a))
        second = self.answers.get((prompt, b))
        if first is None or second is None:
            return False
        return first.ready and second.ready and first.fingerprint != second.fingerprint


@dataclass
class Plan:
    round: Round
    models: list[str]
    parts: list[Part]
    seconds_per_vote: float
    blockers: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    opponents: list[str] = field(default_factory=list)  # empty where all the models meet each other

    @property
    def challengers(self) -> list[str]:
        """The models that each get `battles_per_model`."""
        return [model for model in self.models if model not in self.opponents]

    @property
    def players(self) -> list[str]:
        return [*self.challengers, *self.opponents]

    @property
    def battles(self) -> int:
        """What the target needs, even where the pool cannot give it."""
        total = 0
        for part in self.parts:
            needed = part.target * len(self.challengers)
            if not self.opponents:
                needed = math.ceil(needed / 2)
            total += (
                len(part.draws) if self.round.stops_early and part.draws else max(needed, len(part.draws))
            )
        return total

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
        battles_by_output: Counter[int] = Counter()
        battles_by_prompt: Counter[int] = Counter()
        for part in self.parts:
            for prompt, a, b in part.draws:
                battles_by_output[part.answers[prompt, a].output_id] += 1
                battles_by_output[part.answers[prompt, b].output_id] += 1
                battles_by_prompt[part.answers[prompt, a].prompt_id] += 1
        votes_of_one_voter = max(len(self.players) // 2, 1)
        for_busiest_prompt = max(battles_by_prompt.values(), default=0) / votes_of_one_voter
        for_busiest_output = max(battles_by_output.values(), default=1)
        return math.ceil(max(for_busiest_prompt, for_busiest_output) * self.round.votes_per_battle)

    @property
    def interval_points(self) -> float:
        """Half the width of a 95% interval on each board, for models of equal strength and no ties."""
        observations = min((part.target for part in self.parts), default=0)
        if self.round.counting == Round.Counting.VOTES:
            observations *= self.round.votes_per_battle
        others = 1 - 1 / max(len(self.players), 2)
        return MARGIN_IN_ERRORS * POINTS_PER_LOG_ODDS * others * 2 / math.sqrt(max(observations, 1))

    def describes(self, stored: Round) -> bool:
        """Whether the round is still defined as it was when this plan was made."""
        now = _outline(stored, self.seconds_per_vote)
        return _definition(now) == _definition(self) and not (
            stored.first_round and faults_of_extension(stored)
        )


def _definition(plan: Plan) -> list[object]:
    fields = [plan.round.serializable_value(name) for name in PROTOCOL_FIELDS]
    questions = [
        (part.name, part.prompt_set, [getattr(part.dimension, name, None) for name in QUESTION_FIELDS])
        for part in plan.parts
    ]
    return [fields, plan.models, plan.opponents, questions]


def _outline(round_: Round, seconds_per_vote: float) -> Plan:
    opponents = [model.name for model in opponents_of(round_)]
    return Plan(round_, _names_of_models(round_), _parts(round_), seconds_per_vote, opponents=opponents)


def make_plan(round_: Round, seconds_per_vote: float) -> Plan:
    plan = _outline(round_, seconds_per_vote)
    plan.blockers += _faults_of_setup(plan)
    if retired := list(round_.contestants.exclude(retired_at=None).values_list("name", flat=True)):
        plan.remarks.append(f"Retired models take part: {_some(retired)}.")
    if not plan.blockers:
        for part in plan.parts:
            _fill(plan, part)
    if round_.stops_early and sum(len(part.draws) for part in plan.parts) > MAX_BATTLES:
        plan.blockers.append(f"It would have more than {MAX_BATTLES:,} battles.")
    return plan


def _names_of_models(round_: Round) -> list[str]:
    """Sorted here, like the dimensions, so that a seed gives the same round in any database's locale."""
    return sorted(round_.contestants.values_list("name", flat=True))


def _parts(round_: Round) -> list[Part]:
    """They share each model's battles evenly, and the first ones take what is left over."""
    dimensions = sorted(round_.dimensions.select_related("prompt_set"), key=lambda each: each.name)
    parts = [Part(dimension, dimension.prompt_set, target=0) for dimension in dimensions]
    if round_.overall_set:
        parts.append(Part(None, round_.overall_set, target=0))
    inherited = (
        {each.dimension: each for each in protocol_of(round_.first).parts} if round_.first_round else {}
    )
    for position, part in enumerate(parts):
        part.inherited = inherited.get(part.dimension.name if part.dimension else None)
        part.target, left_over = divmod(round_.battles_per_model, len(parts))
        if position < left_over:
            part.target += 1
    return parts


def _faults_of_setup(plan: Plan) -> list[str]:
    round_ = plan.round
    faults = faults_of_extension(round_) if round_.first_round else []
    if round_.first_round and not plan.models:
        faults.append("It needs a new model.")
    elif len(plan.players) < 2 and not faults:
        faults.append("It needs at least two models.")
    if round_.baseline and not round_.first_round and round_.baseline.name not in plan.models:
        faults.append(f"The baseline {round_.baseline} must be one of its models.")
    if round_.stops_early and not round_.baseline:
        faults.append("Stopping early needs a baseline.")
    if round_.close_at and round_.close_at <= timezone.now():
        faults.append(
            f"Its time to close, {round_.close_at:%Y-%m-%d %H:%M} UTC, has passed. Give it another."
        )
    if not plan.parts:
        faults.append("It needs a dimension, or a set for overall preference.")
    if any(part.target == 0 for part in plan.parts):
        faults.append("It has fewer battles per model than dimensions.")
    if plan.battles > MAX_BATTLES and not round_.stops_early:
        faults.append(f"It would have more than {MAX_BATTLES:,} battles.")
    if round_.private and round_.voters != Round.Voters.INVITED:
        faults.append("A private round is for invited voters only.")
    if round_.counting == Round.Counting.MAJORITY and settings.ARENA_RESAMPLE == "voter":
        faults.append(
            "A majority has no single voter, so this arena could not rate it with ARENA_RESAMPLE=voter. "
            "Count it by single votes, or change that setting."
        )
    unreleased = list(round_.contestants.filter(unreleased=True).values_list("name", flat=True))
    if unreleased and not round_.private:
        faults.append(f"Only a private round can have unreleased models: {_some(unreleased)}.")
    return faults


def _fill(plan: Plan, part: Part) -> None:
    """Give the part its prompts, answers and draws, as far as its first blocker."""
    prompts = playable_prompts().filter(prompt_set=part.prompt_set)
    part.prompts = dict(prompts.values_list("key", "category__name"))
    modalities = set(prompts.values_list("category__modality", flat=True))
    if len(modalities) != 1:
        fault = "mixes modalities" if modalities else "has no approved prompt"
        remedy = " If they were retired, approve them again." if part.inherited and not modalities else ""
        plan.blockers.append(f"{part.name}: the set {part.prompt_set} {fault}.{remedy}")
        return
    part.modality = modalities.pop()
    if part.inherited and part.inherited.modality != part.modality:
        plan.blockers.append(
            f"{part.name}: the set {part.prompt_set} no longer takes {part.inherited.modality}."
        )
        return
    part.answers = _answers(plan, prompts)
    if part.inherited:
        _leave_out_unanswered(plan, part)
    if missing := _missing_outputs(plan, part):
        plan.blockers.append(missing)
        return
    if withheld := sum(not answer.ready for answer in part.answers.values()):
        plan.remarks.append(f"{part.name}: held or withdrawn outputs left out: {withheld:,}.")
    part.draws = _draw(plan, part)
    if shortfall := _shortfall(plan, part):
        plan.blockers.append(shortfall)


def seed_of(round_: Round, part: Part) -> str:
    return f"{round_.seed}:{part.name}"


def _draw(plan: Plan, part: Part) -> list[Draw]:
    seed = seed_of(plan.round, part)
    if not plan.opponents:
        return sample_battles(plan.models, part.prompts, part.target, seed, part.is_playable)
    return [
        draw
        for model in plan.challengers
        for draw in sample_against(model, plan.opponents, part.prompts, part.target, seed, part.is_playable)
    ]


def _leave_out_unanswered(plan: Plan, part: Part) -> None:
    """The set may have grown since the earlier models answered it."""
    answered = {key for key, model in part.answers if model in plan.opponents}
    if answered and (unanswered := len(part.prompts.keys() - answered)):
        plan.remarks.append(
            f"{part.name}: prompts left out, as no opponent has answered them: {unanswered:,}."
        )
        part.prompts = {key: category for key, category in part.prompts.items() if key in answered}


def _answers(plan: Plan, prompts: QuerySet[Prompt]) -> dict[tuple[str, str], Answer]:
    outputs = Output.objects.filter(
        prompt__in=prompts, contestant__name__in=plan.players, settings=plan.round.settings
    )
    playable = playable_outputs(in_round=True).filter(pk=OuterRef("pk"))
    current = outputs.exclude(status=Output.Status.REPLACED).annotate(ready=Exists(playable))
    rows = current.values_list("prompt__key", "contestant__name", "id", "prompt", "fingerprint", "ready")
    # The newest stands, as an older version may have been taken down.
    return {(row[0], row[1]): Answer(*row[2:]) for row in sorted(rows)}


def _missing_outputs(plan: Plan, part: Part) -> str | None:
    missing: Counter[str] = Counter()
    # An extension's opponents meet the newcomers on what they have answered.
    due = plan.challengers if part.inherited and part.has_answers_of(plan.opponents) else plan.players
    for model, key in product(due, part.prompts):
        if (key, model) not in part.answers:
            missing[model] += 1
    if not missing:
        return None
    whose = _some([f"{model} ({count:,})" for model, count in missing.most_common()])
    how = f"the settings {plan.round.settings}" if plan.round.settings else "unknown settings"
    return f"{part.name}: outputs with {how} are missing for {whose}."


def _shortfall(plan: Plan, part: Part) -> str | None:
    played: Counter[str] = Counter()
    for draw in part.draws:
        played.update((draw.a, draw.b))
    least_played = min(plan.challengers, key=lambda model: played[model])
    if plan.round.stops_early and played[least_played]:
        part.target = max(played[model] for model in plan.challengers)  # it was only the most to use
        return None
    if played[least_played] >= part.target:
        return None
    return (
        f"{part.name}: the pool is too small. It gives {least_played} {played[least_played]:,} battles, "
        f"of the {part.target:,} needed. Add prompts or models, or lower the target."
    )


def _some(names: list[str]) -> str:
    listed = ", ".join(names[:NAMES_LISTED])
    if len(names) <= NAMES_LISTED:
        return listed
    return f"{listed} and {len(names) - NAMES_LISTED} more"


def plan_round(round_: Round) -> Plan:
    finish_abandoned_changes()
    unsettled = steps_are_left()
    plan = make_plan(round_, _seconds_per_vote())
    if unsettled or steps_are_left():  # one may have begun while the plan was read
        plan.blockers.append("Many prompts or outputs are being changed just now. Try again in a minute.")
    if round_.qualification and (shortage := shortage_of_tasks(QualityPolicy.current(), round_)):
        plan.blockers.append(shortage)
    return plan


def _seconds_per_vote() -> float:
    times = Vote.objects.order_by("-id").values_list("time_to_vote", flat=True)[:MOST_VOTES_TIMED]
    if len(times) < FEWEST_VOTES_TIMED:
        return ASSUMED_SECONDS
    return median(time.total_seconds() for time in times)
