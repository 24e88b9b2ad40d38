"""This site's votes and skips, as the weighing takes them."""

from collections.abc import Hashable, Sequence

import numpy as np

from battles.models import Battle, Category, Contestant, Dimension, Output, Prompt, Round
from humaneval_ratings.arrays import Integers
from infra.columns import find, or_zero, places_of, read_columns
from voting.models import Eligibility, GoldTask, Showing, Vote, Voter
from voting.quality.collecting import SIGNS, Collector, Person, SourceBattles, SourceVotes, number_as_met
from voting.quality.rows import BattleRows, VoteRows, read_battles, read_votes
from voting.visibility import evidence_for

# Votes that do not count, but were cast as if they might, still say something about their voter.
TELLING = (Eligibility.ELIGIBLE, Eligibility.PROVISIONAL, Eligibility.NOT_QUALIFIED, Eligibility.GOLD)
SECOND = np.timedelta64(1, "s")
EPOCH = np.datetime64(0, "s")


def read_evidence(round_: Round | None = None) -> tuple[BattleRows, VoteRows]:
    """Without the votes of private rounds, but for `round_` itself, and without answers to flagged gold."""
    votes = Vote.objects.filter(evidence_for(round_, "showing__"), eligibility__in=TELLING)
    if flagged := list(GoldTask.objects.filter(flagged=True).values_list("pk", flat=True)):
        votes = votes.exclude(showing__gold_task__in=flagged)
    return read_battles(Battle.objects.filter(evidence_for(round_))), read_votes(votes)


def collect_site_votes(
    collector: Collector, battles: BattleRows, votes: VoteRows, round_: Round | None = None
) -> None:
    """The rows are those of `read_evidence`, from the same cut."""
    voter_ids, voter = number_as_met(votes.voter)
    gold_task, gold_answer = _gold(collector, votes)
    cast = SourceVotes(
        people=_people(voter_ids),
        token=votes.token,
        voter=voter,
        battle=places_of(votes.battle, battles.id),
        winner=votes.winner,
        left=votes.left,
        counted=votes.eligible,
        gold_task=gold_task,
        gold_answer=gold_answer,
        seconds=votes.taken / SECOND,
        cast_at=(votes.cast_at - EPOCH) / SECOND,
    )
    collector.add(_battles(battles), cast, _skips(round_, voter_ids, battles))


def _people(voter_ids: Integers) -> list[Person]:
    people = {
        pk: Person(token, joined_at.timestamp(), pk)
        for pk, token, joined_at in Voter.objects.values_list("pk", "token", "joined_at").iterator()
    }
    return [people[pk] for pk in voter_ids.tolist()]


def _gold(collector: Collector, votes: VoteRows) -> tuple[Integers, Integers]:
    """Each vote's task, by its place in the collector's list, and the right choice."""
    gold = np.flatnonzero(votes.gold_task)
    task = np.full(len(votes.id), -1, np.int32)
    task_ids, task[gold] = number_as_met(votes.gold_task[gold])
    collector.gold_tasks = task_ids.tolist()
    answers = dict(GoldTask.objects.values_list("pk", "answer"))
    answer = np.zeros(len(task), np.int32)
    answer[gold] = np.array([SIGNS[answers[pk]] for pk in collector.gold_tasks], np.int32)[task[gold]]
    return task, answer


def _skips(round_: Round | None, voter_ids: Integers, battles: BattleRows) -> tuple[Integers, Integers]:
    """Of those who have voted."""
    skipped = Showing.objects.filter(
        evidence_for(round_), state=Showing.State.SKIPPED, ad_hoc=False, gold_task=None
    )
    skips = read_columns(skipped, voter=("voter", np.int32), battle=("battle", np.int32))
    order = np.argsort(voter_ids).astype(np.int32)
    place, has_voted = find(voter_ids[order], skips["voter"])
    return order[place[has_voted]], places_of(skips["battle"][has_voted], battles.id)


def _battles(battles: BattleRows) -> SourceBattles:
    outputs = read_columns(
        Output.objects.all(),
        id=("pk", np.int32),
        model=("contestant", np.int32),
        length=(or_zero("length"), np.int32),
    )
    pair = places_of(np.column_stack([battles.output_a, battles.output_b]), outputs["id"])
    model_ids, model = number_as_met(outputs["model"][pair].ravel())
    names = dict(Contestant.objects.values_list("pk", "name"))
    boards, board = _boards(battles)
    return SourceBattles(
        boards=boards,
        models=[names[pk] for pk in model_ids.tolist()],
        board=board,
        prompt=battles.prompt,
        model_a=model[0::2],
        model_b=model[1::2],
        characters=outputs["length"][pair].min(axis=1),
    )


def _boards(battles: BattleRows) -> tuple[Sequence[tuple[Hashable, str]], Integers]:
    """Each board's question and category, and each battle's place among them."""
    prompts = read_columns(Prompt.objects.all(), id=("pk", np.int32), category=("category", np.int32))
    category = prompts["category"][places_of(battles.prompt, prompts["id"])]
    ids = battles.round, battles.dimension, category
    shape = [each.max(initial=0) + 1 for each in ids]
    codes, board = number_as_met(np.ravel_multi_index(ids, shape))
    rounds = dict(Round.objects.values_list("pk", "name"))
    dimensions = dict(Dimension.objects.values_list("pk", "name"))
    categories = Category.objects.in_bulk()
    boards = []
    for round_, dimension, category_id in np.column_stack(np.unravel_index(codes, shape)).tolist():
        question = rounds.get(round_), dimensions.get(dimension), categories[category_id].modality
        boards.append((question, categories[category_id].name))
    return boards, board
