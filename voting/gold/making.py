"""Making gold tasks: from texts, or from battles that voters decided unanimously."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, F, Max, Min, QuerySet

from battles.copies import copies_of_output
from battles.models import Battle, Category, Contestant, Dimension, Modality, Output, Prompt
from battles.pool import open_arena_prompts, playable_outputs
from battles.takedowns import is_taken_down
from battles.texts import fingerprint, is_blank
from humaneval_ratings.errors import InputError
from voting.models import Eligibility, GoldTask, Vote
from voting.quality.rulings import excluded_voters
from voting.visibility import publishable_votes

UNANIMOUS_VOTES = 5
TAKEN_DOWN = "this prompt, or one of these outputs, was taken down"


@dataclass(frozen=True)
class GoldTexts:
    prompt: list[str]
    outputs: tuple[list[str], list[str]]
    answer: GoldTask.Answer
    authors: tuple[Contestant | None, Contestant | None] = (None, None)
    dimension: Dimension | None = None
    context: Sequence[dict[str, str]] = ()


@transaction.atomic
def make_gold_task(texts: GoldTexts) -> GoldTask | None:
    """None when there is such a task already. Its prompt stays out of the pool, and so out of every dump."""
    _check(texts)
    asked = Prompt(turns=texts.prompt, context=list(texts.context))
    twins = Battle.objects.filter(
        prompt__origin=Prompt.Origin.GOLD,
        prompt__key=(key := fingerprint([*asked.content, *sorted(map(fingerprint, texts.outputs))])),
        dimension=texts.dimension,
    )
    if twin := twins.select_related("prompt", "output_a").first():
        return _revived(twin, texts)
    prompt = Prompt.objects.create(
        key=key,
        turns=asked.turns,
        context=asked.context,
        category=Category.objects.get_or_create(name="gold")[0],
        origin=Prompt.Origin.GOLD,
        status=Prompt.Status.APPROVED,
    )
    a, b = (
        Output.objects.create(prompt=prompt, contestant=author, turns=turns)
        for author, turns in zip(_authors(texts.authors), texts.outputs, strict=True)
    )
    erased = [copies_of_output(each).filter(status=Output.Status.TAKEN_DOWN).exists() for each in (a, b)]
    if is_taken_down(prompt) or any(erased):
        raise InputError(TAKEN_DOWN)
    prompt.outputs.update(status=Output.Status.READY)  # whoever wrote the task has reviewed it
    battle = Battle.objects.create(prompt=prompt, output_a=a, output_b=b, dimension=texts.dimension)
    return GoldTask.objects.create(battle=battle, answer=texts.answer)


def _revived(battle: Battle, texts: GoldTexts) -> GoldTask | None:
    """A task that was deleted leaves its battle, whose outputs may be in the other order."""
    if GoldTask.objects.filter(battle=battle).exists():
        return None
    if battle.prompt.outputs.filter(status=Output.Status.TAKEN_DOWN).exists():
        raise InputError(TAKEN_DOWN)
    turned = {GoldTask.Answer.A: GoldTask.Answer.B, GoldTask.Answer.B: GoldTask.Answer.A}
    same_order = battle.output_a.fingerprint == fingerprint(texts.outputs[0])
    return GoldTask.objects.create(
        battle=battle, answer=texts.answer if same_order else turned.get(texts.answer, texts.answer)
    )


@transaction.atomic
def replace_retired_authors(tasks: QuerySet[GoldTask]) -> int:
    """In written and imported tasks. A copied battle is on the record, with its real authors."""
    replaced = 0
    for task in tasks.filter(battle__prompt__origin=Prompt.Origin.GOLD):
        outputs = task.battle.output_a, task.battle.output_b
        kept = [None if output.contestant.retired_at else output.contestant for output in outputs]
        if not all(kept):
            for output, author in zip(outputs, _authors(kept), strict=True):
                Output.objects.filter(pk=output.pk).update(contestant=author)
            replaced += 1
    return replaced


def _check(texts: GoldTexts) -> None:
    for turns in (texts.prompt, *texts.outputs):
        if len(turns) != len(texts.prompt) or is_blank(turns):
            raise InputError("the prompt and both outputs need a text for every turn")
    if fingerprint(texts.outputs[0]) == fingerprint(texts.outputs[1]):
        raise InputError("the two outputs are identical, as no real battle's are")
    if texts.authors[0] and texts.authors[0] == texts.authors[1]:
        raise InputError("the two outputs have the same model")
    if (
        texts.dimension
        and texts.dimension.prompt_set.prompts.exclude(category__modality=Modality.TEXT).exists()
    ):
        raise InputError("that dimension's outputs are not text, so a task made of texts would stand out")


def _authors(given: Sequence[Contestant | None]) -> list[Contestant]:
    """The reveal must look like any other, so an unknown author is stood in for by a model in play."""
    if all(given):
        return [author for author in given if author]
    playing = playable_outputs().filter(prompt__in=open_arena_prompts())
    stand_ins = [
        each for each in Contestant.objects.filter(pk__in=playing.values("contestant")) if each not in given
    ]
    if len(stand_ins) < given.count(None):
        raise InputError("no models are named, and the arena has too few in play to stand in for them")
    secrets.SystemRandom().shuffle(stand_ins)
    return [author or stand_ins.pop() for author in given]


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
    tasks = [GoldTask(battle_id=battle, answer=answer) for battle, _, answer, _ in tallies]
    return len(GoldTask.objects.bulk_create(tasks, ignore_conflicts=True))
