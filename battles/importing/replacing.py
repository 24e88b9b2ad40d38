"""What an import does to the rows that were there before, as steps (`battles.staging.steps`).

A new version names the old one in `replacing`. From the commit that shows it, `up_to_date` leaves the old one
out, so the steps only write down what everyone sees already.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from battles.models import Battle, Category, Output, Prompt
from battles.review import REVIEWABLE, decide_these, record_decision
from battles.staging.finishing import finish_abandoned_changes
from humaneval_ratings.errors import InputError
from infra.database import batches
from infra.locks import job_lock

UNDECIDED = (Prompt.Status.DRAFT, Prompt.Status.SUBMITTED)
# In characters. SQLite writes a changed row anew with all its text, and these take half a second.
MOST_CHANGED_AT_ONCE = 20_000_000
COST_OF_A_ROW = 800
COST_OF_A_CATEGORY = 40_000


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


def spare_taken_down_outputs() -> None:
    """For the commit that shows the successors. Nothing takes the place of one that was taken down."""
    erased = Output.objects.filter(status=Output.Status.TAKEN_DOWN)
    too_late = Output.objects.filter(replacing__in=erased.values("pk")).values_list("pk", flat=True)
    for batch in batches(list(too_late)):
        successors = Output.objects.filter(pk__in=batch)
        _mark_as_replaced(successors.filter(status__in=REVIEWABLE))
        successors.update(replacing=None)


def replace_outputs(items: list[tuple[int, int]]) -> int:
    """Each item is an output and its successor, which yields if a third has taken their place."""
    stored = Output._base_manager.alias(under=Coalesce("settings", 0)).filter(status__in=REVIEWABLE)
    _mark_as_replaced(stored.filter(pk__in=[old for old, _ in items]))
    newer = [new for _, new in items]
    place = {name: OuterRef(name) for name in ("prompt", "contestant", "under")}
    rivals = stored.filter(**place, replacing=None).exclude(pk=OuterRef("pk"))
    _mark_as_replaced(stored.filter(Exists(rivals), pk__in=newer))
    return Output._base_manager.filter(pk__in=newer).update(replacing=None)


def _mark_as_replaced(outputs: QuerySet[Output]) -> None:
    outputs.update(status=Output.Status.REPLACED, kept_away=~Q(status=Output.Status.READY))


def replace_prompts(items: list[tuple[int, int]], by: int | None) -> int:
    """Each item is a prompt and its successor, which yields if a third has taken their id."""
    stored = Prompt._base_manager.filter(replaced_at=None)
    _retire_as_replaced(stored.filter(pk__in=[old for old, _ in items]), by)
    newer = stored.filter(pk__in=[new for _, new in items])
    rivals = stored.filter(prompt_set=OuterRef("prompt_set"), key=OuterRef("key"), replacing=None)
    _retire_as_replaced(newer.filter(Exists(rivals)), by)
    return Prompt._base_manager.filter(pk__in=[new for _, new in items]).update(replacing=None)


def _retire_as_replaced(prompts: QuerySet[Prompt], by: int | None) -> None:
    """A rejected one stays so, as readers may see what is retired."""
    record_decision(prompts.exclude(status=Prompt.Status.REJECTED), Prompt.Status.RETIRED, by)
    prompts.update(replaced_at=timezone.now())


def can_change_at_once(moved: Collection[Prompt], approved: Collection[Prompt]) -> bool:
    """Approving or moving makes no new version to stand in, so it is seen whole only in a single commit."""
    cost = COST_OF_A_CATEGORY * len({prompt.category.name for prompt in moved})
    for prompt in (*moved, *approved):
        cost += COST_OF_A_ROW + sum(map(len, prompt.content))
    return cost <= MOST_CHANGED_AT_ONCE


def approve_undecided(items: list[int], by: int | None) -> int:
    """A rejection or a retirement was someone's decision, and a repeated import leaves it standing."""
    statuses = Prompt.objects.filter(pk__in=items).values_list("pk", "status")
    return decide_these([pk for pk, status in statuses if status in UNDECIDED], Prompt.Status.APPROVED, by)


def move_prompts(items: list[tuple[int, int]]) -> int:
    """Each item is a prompt and its new category. Each category costs a query, so sort them by that."""
    by_category = defaultdict(list)
    for prompt, category in items:
        by_category[category].append(prompt)
    unjudged = Prompt.objects.filter(~Exists(Battle.objects.filter(prompt=OuterRef("pk"))))
    categories = Category.objects.filter(pk__in=by_category)
    return sum(unjudged.filter(pk__in=by_category[each.pk]).update(category=each) for each in categories)
