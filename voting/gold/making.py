"""Making gold tasks: from texts, or from battles that voters decided unanimously."""

import json
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from django.db.models import Count, F, Max, Min, QuerySet

from battles.copies import TEXT_OF_OUTPUT, Text
from battles.models import Battle, Category, Contestant, Dimension, Modality, Output, Prompt
from battles.models.pool_changes import note_any_change
from battles.pool import open_arena_prompts, playable_outputs
from battles.staging.adding import row_named
from battles.takedowns import hold_off_takedowns, taken_down_fingerprints
from battles.texts import fingerprint, is_blank
from humaneval_ratings.errors import InputError
from infra.database import batches, insert_rows
from infra.locks import transaction_lock
from infra.new_rows import NewRows
from infra.turns import turn
from voting.models import Eligibility, GoldTask, Vote
from voting.quality.rulings import excluded_voters
from voting.visibility import publishable_votes

UNANIMOUS_VOTES = 5
TASKS_IN_A_TURN = 500
BYTES_IN_A_TURN = 10_000_000  # of texts as stored
TAKEN_DOWN = "this prompt, or one of these outputs, was taken down"


@dataclass(frozen=True)
class GoldTexts:
    prompt: list[str]
    outputs: tuple[list[str], list[str]]
    answer: GoldTask.Answer
    authors: tuple[Contestant | None, Contestant | None] = (None, None)
    dimension: Dimension | None = None
    context: Sequence[dict[str, str]] = ()


class _Key(NamedTuple):
    """What two tasks share if they are the same, whichever output comes first."""

    texts: str
    dimension: int | None


class _Twin(NamedTuple):
    """A stored battle with a task's texts. A task that was deleted leaves its battle."""

    battle: int
    first_output: str  # its fingerprint
    task: int | None


class _Draft(NamedTuple):
    """Unsaved rows. If there was a twin, the outputs have no authors and are not rendered."""

    task: GoldTask
    battle: Battle
    prompt: Prompt
    outputs: list[Output]


def make_gold_task(texts: GoldTexts) -> GoldTask | None:
    """None when there is such a task already. Its prompt stays out of the pool, and so out of every dump."""
    new = NewTasks()
    task = new.add(texts)
    new.store()
    return GoldTask.objects.get(pk=task.pk) if task and task.pk else None


class NewTasks:
    """Checks and renders tasks outside any transaction, and then stores all of them or none."""

    def __init__(self) -> None:
        self._drafts: dict[_Key, _Draft] = {}
        self._sizes: dict[_Key, int] = {}
        self._twins = _twins()
        self._stand_ins = _StandIns()
        self._check_dimension = cache(_check_dimension)
        self._prompts = NewRows(Prompt)
        self._outputs = NewRows(Output)

    def add(self, texts: GoldTexts) -> GoldTask | None:
        """The unsaved task, or None when there is such a task already, stored or among these."""
        _check(texts)
        self._check_dimension(texts.dimension)
        draft = _draft(texts)
        key = _Key(draft.prompt.key, texts.dimension.pk if texts.dimension else None)
        twin = self._twins.get(key)
        if key in self._drafts or (twin and twin.task):
            return None
        draft.prompt.derive()
        _refuse_if_taken_down([draft])
        if twin is None:
            self._sizes[key] = self._render(draft, self._stand_ins.complete(texts.authors))
        self._drafts[key] = draft
        return draft.task

    def _render(self, draft: _Draft, authors: list[Contestant]) -> int:
        """Returns the bytes of its texts as stored."""
        prompt = draft.prompt
        self._prompts.prepare(prompt)
        size = len(json.dumps([prompt.turns, prompt.html, prompt.context, prompt.context_html]))
        for output, author in zip(draft.outputs, authors, strict=True):
            output.contestant = author
            output.derive()
            output.status = Output.Status.READY  # whoever wrote the task has reviewed it
            self._outputs.prepare(output)
            size += len(json.dumps([output.turns, output.html]))
        return size

    def store(self) -> None:
        """A task that someone else has stored meanwhile stays without an id.

        A battle means nothing without its task. So the battles may take turns, and the tasks come at once.
        """
        if not self._drafts:
            return
        *earlier, last = self._lots()
        for lot in earlier:
            with turn():
                self._store_missing(lot)
        with turn():
            twins = self._store_missing(last)
            tasks = _without_task(self._drafts, twins)
            for batch in batches(each for key, each in tasks.items() if key not in last):
                _refuse_if_taken_down(batch)
            for key in tasks.keys() & twins.keys():
                _revive(tasks[key], twins[key])
            GoldTask.objects.bulk_create(draft.task for draft in tasks.values())
            note_any_change()

    def _lots(self) -> Iterator[dict[_Key, _Draft]]:
        lot: dict[_Key, _Draft] = {}
        size = 0
        for key, draft in self._drafts.items():
            if lot and (len(lot) == TASKS_IN_A_TURN or size + self._sizes.get(key, 0) > BYTES_IN_A_TURN):
                yield lot
                lot, size = {}, 0
            lot[key] = draft
            size += self._sizes.get(key, 0)
        if lot:
            yield lot

    def _store_missing(self, lot: dict[_Key, _Draft]) -> dict[_Key, _Twin]:
        """Their battles. Returns all that were there before."""
        _hold_gold()
        twins = _twins()
        _refuse_if_taken_down(_without_task(lot, twins).values())
        self._store_battles([draft for key, draft in lot.items() if key not in twins])
        return twins

    def _store_battles(self, drafts: list[_Draft]) -> None:
        category = row_named(Category, "gold")
        prompts = [draft.prompt for draft in drafts]
        for prompt in prompts:
            prompt.category = category
        self._prompts.insert_and_find(prompts)
        self._outputs.insert_and_find([output for draft in drafts for output in draft.outputs])
        NewRows(Battle).insert_and_find([draft.battle for draft in drafts])


def _hold_gold() -> None:
    """Until this transaction ends, no one else adds a task."""
    transaction_lock("gold", shared=False)


def _draft(texts: GoldTexts) -> _Draft:
    prompt = Prompt(
        turns=texts.prompt,
        context=list(texts.context),
        origin=Prompt.Origin.GOLD,
        status=Prompt.Status.APPROVED,
    )
    outputs = [Output(prompt=prompt, turns=turns, fingerprint=fingerprint(turns)) for turns in texts.outputs]
    prompt.key = fingerprint([*prompt.content, *sorted(output.fingerprint for output in outputs)])
    battle = Battle(prompt=prompt, output_a=outputs[0], output_b=outputs[1], dimension=texts.dimension)
    return _Draft(GoldTask(battle=battle, answer=texts.answer), battle, prompt, outputs)


def _twins() -> dict[_Key, _Twin]:
    # From the prompts, as the battles may be millions.
    written = Battle.objects.filter(prompt__in=Prompt.objects.filter(origin=Prompt.Origin.GOLD))
    rows = written.values_list("prompt__key", "dimension", "pk", "output_a__fingerprint", "gold_task")
    return {_Key(texts, dimension): _Twin(pk, first, task) for texts, dimension, pk, first, task in rows}


def _without_task(drafts: dict[_Key, _Draft], twins: dict[_Key, _Twin]) -> dict[_Key, _Draft]:
    return {key: draft for key, draft in drafts.items() if not (key in twins and twins[key].task)}


def _revive(draft: _Draft, twin: _Twin) -> None:
    """The twin's outputs may be in the other order."""
    turned: dict[str, str] = {GoldTask.Answer.A: GoldTask.Answer.B, GoldTask.Answer.B: GoldTask.Answer.A}
    draft.task.battle_id = twin.battle
    if twin.first_output != draft.outputs[0].fingerprint:
        draft.task.answer = turned.get(draft.task.answer, draft.task.answer)


def _refuse_if_taken_down(drafts: Collection[_Draft]) -> None:
    """In a transaction, it stays true until the end."""
    asked = {draft.prompt.fingerprint for draft in drafts}
    if taken_down_fingerprints().filter(fingerprint__in=asked).exists():
        raise InputError(TAKEN_DOWN)
    # Not `taken_down_texts`, which would read every takedown again for each row of a file.
    copies = Prompt.objects.filter(fingerprint__in=asked)
    gone = Output.objects.filter(prompt__in=copies, status=Output.Status.TAKEN_DOWN)
    texts = {Text(each.prompt.fingerprint, output.fingerprint) for each in drafts for output in each.outputs}
    if not texts.isdisjoint(gone.values_list(*TEXT_OF_OUTPUT)):
        raise InputError(TAKEN_DOWN)


class _StandIns:
    """The reveal must look like any other, so an unknown author is stood in for by a model in play."""

    @cached_property
    def _playing(self) -> list[Contestant]:
        outputs = playable_outputs().filter(prompt__in=open_arena_prompts())
        return list(Contestant.objects.filter(pk__in=outputs.values("contestant")))

    def complete(self, given: Sequence[Contestant | None]) -> list[Contestant]:
        if all(given):
            return [author for author in given if author]
        others = [each for each in self._playing if each not in given]
        if len(others) < given.count(None):
            raise InputError("no models are named, and the arena has too few in play to stand in for them")
        drawn = secrets.SystemRandom().sample(others, given.count(None))
        return [author or drawn.pop() for author in given]


def replace_retired_authors(tasks: QuerySet[GoldTask]) -> int:
    """In written and imported tasks. A copied battle is on the record, with its real authors."""
    written = Battle.objects.filter(gold_task__in=tasks.values("pk"), prompt__origin=Prompt.Origin.GOLD)
    rows = list(written.values_list("output_a", "output_b", "output_a__contestant", "output_b__contestant"))
    active = Contestant.objects.filter(retired_at=None).in_bulk()
    stand_ins = _StandIns()
    outputs_of = defaultdict(list)
    replaced = 0
    for a, b, *authors in rows:
        kept = [active.get(author) for author in authors]
        if not all(kept):
            for output, author in zip((a, b), stand_ins.complete(kept), strict=True):
                outputs_of[author].append(output)
            replaced += 1
    outdated = Output.objects.exclude(contestant__in=active)  # so that a second click changes nothing
    with turn():
        _hold_gold()
        hold_off_takedowns()
        for author, outputs in outputs_of.items():
            for batch in batches(outputs):
                outdated.filter(pk__in=batch).update(contestant=author)
    return replaced


def _check(texts: GoldTexts) -> None:
    for turns in (texts.prompt, *texts.outputs):
        if len(turns) != len(texts.prompt) or is_blank(turns):
            raise InputError("the prompt and both outputs need a text for every turn")
    if fingerprint(texts.outputs[0]) == fingerprint(texts.outputs[1]):
        raise InputError("the two outputs are identical, as no real battle's are")
    if texts.authors[0] and texts.authors[0] == texts.authors[1]:
        raise InputError("the two outputs have the same model")


def _check_dimension(dimension: Dimension | None) -> None:
    if dimension and dimension.prompt_set.prompts.exclude(category__modality=Modality.TEXT).exists():
        raise InputError("that dimension's outputs are not text, so a task made of texts would stand out")


def copy_unanimous_battles(least_votes: int = UNANIMOUS_VOTES) -> int:
    """The battle keeps its votes, and stays in play. Only showings made as a gold task test the voter."""
    tallies = (
        Vote.objects.filter(eligibility=Eligibility.ELIGIBLE, showing__battle__gold_task=None)
        .filter(publishable_votes())
        .exclude(showing__voter__in=excluded_voters())
        .values_list("showing__battle")
        .annotate(votes=Count("id"), lowest=Min("winner"), highest=Max("winner"))
        .filter(votes__gte=least_votes, lowest=F("highest"), lowest__in=["model_a", "model_b"])
    )
    answers = {battle: answer for battle, _, answer, _ in tallies}
    with turn():
        _hold_gold()
        copied = set(GoldTask.objects.values_list("battle", flat=True))
        rows = [(battle, answer, True, False) for battle, answer in answers.items() if battle not in copied]
        insert_rows(GoldTask, ("battle", "answer", "active", "flagged"), rows)
    return len(rows)
