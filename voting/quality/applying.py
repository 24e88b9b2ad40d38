"""Running the configured pipeline. Rulings are applied around it, so they hold whichever it is."""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone
from django.utils.module_loading import import_string

from battles.models import Round
from humaneval_ratings.arrays import Floats
from infra.columns import Column, find
from infra.database import batches
from infra.new_rows import NewRows
from infra.turns import ROWS_IN_A_TURN, turn
from voting.models import Assessment, GoldTask, QualityPolicy, Ruling
from voting.quality.ballots import Ballots, Finding, Pipeline, Verdict
from voting.quality.collecting import Collector, Person
from voting.quality.groups import sum_by
from voting.quality.parameters import read_parameters
from voting.quality.rows import TOKENS
from voting.quality.rulings import rulings_in_force
from voting.visibility import voters_only_in_private


@dataclass(frozen=True)
class Weighing:
    """The weights of one moment's eligible votes, rulings included. They live in memory and in dumps."""

    reduced: dict[str, float]  # by vote token; the votes that are absent weigh 1
    assessments: list[Assessment]
    doubtful_gold: list[int]
    vacated: frozenset[str] = frozenset()  # the votes that had no place in their round at that moment

    def weight_of(self, vote_token: str) -> float:
        return self.reduced.get(vote_token, 1.0)

    def weights_of(self, vote_tokens: Column) -> Floats:
        tokens = np.array(list(self.reduced), TOKENS)
        order = np.argsort(tokens)
        place, is_reduced = find(tokens[order], vote_tokens)
        weights = np.ones(len(vote_tokens))
        weights[is_reduced] = np.array(list(self.reduced.values()))[order[place[is_reduced]]]
        return weights

    def store(self) -> None:
        """Replace the assessments that staff see, and flag gold tasks. Call it outside the cut."""
        public = Assessment.objects.exclude(voter__in=voters_only_in_private())
        _replace(set(public.values_list("token", flat=True)), self.assessments)
        GoldTask.objects.filter(pk__in=self.doubtful_gold).update(flagged=True)

    def store_private(self, round_: Round) -> None:
        """After weighing a private round. An assessment can exclude its voter, so a public one stays."""
        private = set(voters_only_in_private().values_list("pk", flat=True))
        theirs = [each for each in self.assessments if each.voter_id in private]
        for assessment in theirs:
            assessment.private_round = round_
        _replace({each.token for each in theirs}, theirs)


def _replace(old_tokens: set[str], assessments: list[Assessment]) -> None:
    """A voter's old and new assessments change places in one turn, so an exclusion never lapses."""
    for tokens in batches(old_tokens - {each.token for each in assessments}, ROWS_IN_A_TURN):
        with turn():
            Assessment.objects.filter(token__in=tokens).delete()
    for batch in batches(sorted(assessments, key=attrgetter("token")), ROWS_IN_A_TURN):
        rows = NewRows(Assessment)
        for assessment in batch:
            rows.prepare(assessment)
        tokens = [each.token for each in batch]
        with turn():
            Assessment.objects.filter(token__in=old_tokens.intersection(tokens)).delete()
            staying = set(Assessment.objects.filter(token__in=tokens).values_list("token", flat=True))
            rows.insert([each for each in batch if each.token not in staying])


def apply_pipeline(collector: Collector) -> Weighing:
    ballots, people = collector.ballots(), collector.people
    if not len(ballots):
        return Weighing({}, [], [])
    rulings = dict(rulings_in_force().values_list("token", "kind"))
    excluded, trusted = (
        np.array([rulings.get(person.token) == kind for person in people])[ballots.voter]
        for kind in (Ruling.Kind.EXCLUDED, Ruling.Kind.TRUSTED)
    )
    verdict = _run(replace(ballots, counted=ballots.counted & ~excluded))
    weights = np.select([excluded, trusted], [0.0, 1.0], verdict.weights)
    reduced = ballots.counted & (weights < 1)
    tasks = collector.gold_tasks
    return Weighing(
        dict(zip(collector.tokens_of(reduced), weights[reduced].tolist(), strict=True)),
        _assessments(people, ballots, verdict),
        [tasks[task] for task in verdict.doubtful_gold],
    )


def _run(ballots: Ballots) -> Verdict:
    name = settings.ARENA_QUALITY_PIPELINE
    try:
        pipeline: Pipeline = import_string(name)
    except ImportError as error:
        raise ImproperlyConfigured(
            f"ARENA_QUALITY_PIPELINE is {name!r}, which cannot be loaded: {error}"
        ) from error
    verdict = pipeline(ballots, read_parameters(QualityPolicy.current().parameters))
    weights: Floats = np.asarray(verdict.weights, np.float64)
    if weights.shape != (len(ballots),) or not ((weights >= 0) & (weights <= 1)).all():
        raise ImproperlyConfigured(f"The pipeline {name} must give each vote one weight, from 0 to 1.")
    return replace(verdict, weights=weights)


def _assessments(people: list[Person], ballots: Ballots, verdict: Verdict) -> list[Assessment]:
    eligible = sum_by(ballots.voter, ballots.counted)
    # Until a voter has eligible votes, the others show what they would weigh.
    shown = ballots.counted | (eligible == 0)[ballots.voter]
    means = sum_by(ballots.voter, verdict.weights * shown) / sum_by(ballots.voter, shown)
    now, assessments = timezone.now(), []
    for number, (person, weight, votes) in enumerate(zip(people, means.tolist(), eligible, strict=True)):
        finding = verdict.findings.get(number, Finding(weight))
        assessments.append(
            Assessment(
                token=person.token,
                voter_id=person.voter_id,
                source=person.source,
                score=finding.score,
                weight=weight,
                votes=int(votes),
                concern=finding.concern,
                evidence=list(finding.evidence.items()),
                assessed_at=now,
            )
        )
    return assessments
