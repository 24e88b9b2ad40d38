"""What an import does to the rows that were there before, as steps (`battles.staging.steps`).

A new version is stored as a replaced one, which no constraint minds, and then changes places with the old.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Exists, OuterRef
from django.utils import timezone

from battles.models import Battle, Category, Output, Prompt
from battles.review import REVIEWABLE, decide_these
from battles.staging.finishing import finish_abandoned_changes
from humaneval_ratings.errors import InputError
from infra.database import batches
from infra.locks import job_lock

UNDECIDED = (Prompt.Status.DRAFT, Prompt.Status.SUBMITTED)


@contextmanager
def after_other_replacements() -> Iterator[None]:
    """Two at once would each win some rows, and report all."""
    with job_lock("replacing", wait=True):
        finish_abandoned_changes()
        yield


@contextmanager
def replacing_alone(prompts: Sequence[int] = (), outputs: Sequence[int] = ()) -> Iterator[None]:
    """For storing an import that replaces these. It is refused if another was quicker."""
    if not (prompts or outputs):
        yield
        return
    with after_other_replacements():
        replaced = (
            (Prompt.objects.exclude(replaced_at=None), prompts),
            (Output.objects.filter(status=Output.Status.REPLACED), outputs),
        )
        if any(rows.filter(pk__in=batch).exists() for rows, ids in replaced for batch in batches(ids)):
            raise InputError(
                "Another import replaced some of these just now. Nothing was stored. Import again."
            )
        yield


def replace_outputs(items: list[tuple[int, int, str]], settings: int | None) -> int:
    """Each item is an output, its successor, and the status that the successor is to have."""
    older = Output.objects.filter(pk__in=[old for old, _, _ in items])
    erased = set(older.filter(status=Output.Status.TAKEN_DOWN).values_list("pk", flat=True))
    older.exclude(pk__in=erased).update(status=Output.Status.REPLACED)
    by_status = defaultdict(list)
    for old, new, status in items:
        if old not in erased:
            by_status[status].append(new)
    rivals = Output._base_manager.filter(
        contestant=OuterRef("contestant"), settings=settings, status__in=REVIEWABLE, prompt=OuterRef("prompt")
    )
    waiting = Output.objects.filter(~Exists(rivals), status=Output.Status.REPLACED)
    return sum(waiting.filter(pk__in=ids).update(status=status) for status, ids in by_status.items())


def replace_prompts(items: list[tuple[int, int]], approve: bool, by: int | None) -> int:
    """Each item is a prompt and its successor."""
    older = [old for old, _ in items]
    newer = [new for _, new in items]
    decide_these(older, Prompt.Status.RETIRED, by)
    Prompt.objects.filter(pk__in=older, replaced_at=None).update(replaced_at=timezone.now())
    rivals = Prompt._base_manager.filter(
        prompt_set=OuterRef("prompt_set"), key=OuterRef("key"), replaced_at=None
    )
    waiting = Prompt.objects.filter(~Exists(rivals), pk__in=newer).exclude(status=Prompt.Status.TAKEN_DOWN)
    replaced = waiting.update(replaced_at=None, status=Prompt.Status.DRAFT)
    if approve:
        approve_undecided(newer, by)
    return replaced


def approve_undecided(items: list[int], by: int | None) -> int:
    """A rejection or a retirement was someone's decision, and a repeated import leaves it standing."""
    statuses = Prompt.objects.filter(pk__in=items).values_list("pk", "status")
    return decide_these([pk for pk, status in statuses if status in UNDECIDED], Prompt.Status.APPROVED, by)


def move_prompts(items: list[tuple[int, int]]) -> int:
    """Each item is a prompt and its new category."""
    by_category = defaultdict(list)
    for prompt, category in items:
        by_category[category].append(prompt)
    unjudged = Prompt.objects.filter(~Exists(Battle.objects.filter(prompt=OuterRef("pk"))))
    categories = Category.objects.filter(pk__in=by_category)
    return sum(unjudged.filter(pk__in=by_category[each.pk]).update(category=each) for each in categories)
