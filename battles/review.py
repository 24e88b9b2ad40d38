"""Decisions about prompts, outputs and models."""

from collections.abc import Callable, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from battles.aliases import usual_aliases
from battles.models import Contestant, Output, Prompt
from battles.pool import current_prompts
from battles.staging.steps import in_steps

REVIEWABLE = (Output.Status.READY, Output.Status.HELD, Output.Status.REJECTED)


def decide_prompts(prompts: QuerySet[Prompt], status: Prompt.Status, by: User | None) -> int:
    """Move prompts to `status`, recording who decided and when. Returns how many moved."""
    return in_steps(decide_these, ids_of(prompts), status=status, by=by.pk if by else None)


def decide_these(items: list[int], status: str, by: int | None) -> int:
    """A version that was replaced can only be rejected, which keeps it from readers."""
    curated = Prompt.objects.filter(origin=Prompt.Origin.CURATED)
    open_to_it = curated if status == Prompt.Status.REJECTED else current_prompts()
    return record_decision(open_to_it.filter(pk__in=items), status, by)


def record_decision(prompts: QuerySet[Prompt], status: str, by: int | None) -> int:
    movable = prompts.exclude(status__in=[status, Prompt.Status.TAKEN_DOWN])
    return movable.update(status=status, decided_by=user_if_left(by), decided_at=timezone.now())


def approve_unsaved(prompts: Iterable[Prompt], by: User | None) -> None:
    now = timezone.now()
    for prompt in prompts:
        prompt.status = Prompt.Status.APPROVED
        prompt.decided_by = by
        prompt.decided_at = now


def switch_prompts(prompts: QuerySet[Prompt], **setting: bool) -> int:
    """Returns how many were set otherwise."""
    return in_steps(switch_these, ids_of(prompts), setting=setting)


def switch_these(items: list[int], setting: dict[str, bool]) -> int:
    return Prompt.objects.filter(pk__in=items).exclude(**setting).update(**setting)


def retire_models(contestants: QuerySet[Contestant]) -> int:
    """A retired model enters no new battle, and keeps its votes and its place on the boards."""
    return contestants.filter(retired_at=None).update(retired_at=timezone.now())


def reinstate_models(contestants: QuerySet[Contestant]) -> int:
    return contestants.exclude(retired_at=None).update(retired_at=None)


def review_outputs(outputs: QuerySet[Output], *, show: bool) -> int:
    """Let outputs go before voters, or keep them away. Returns how many were open to that decision."""
    return in_steps(review_these, ids_of(outputs), show=show)


def review_these(items: list[int], show: bool) -> int:
    status = Output.Status.READY if show else Output.Status.REJECTED
    chosen = Output.objects.filter(pk__in=items)
    changed = chosen.filter(status__in=REVIEWABLE).update(status=status, reviewed_at=timezone.now())
    if not show:  # no voter gets one that was replaced, but readers do
        replaced = chosen.filter(status=Output.Status.REPLACED).exclude(kept_away=True)
        changed += replaced.update(kept_away=True, reviewed_at=timezone.now())
    return changed


def save_contestant(
    contestant: Contestant, *, names_changed: bool, afterwards: Callable[[int], object] | None = None
) -> int:
    """Returns how many of its outputs its new names have held for review. `afterwards` is for `in_steps`."""
    is_new = contestant.pk is None
    if is_new and not contestant.aliases:
        contestant.aliases = usual_aliases(f"{contestant.name} {contestant.api_name}")
    contestant.save()
    if is_new or not names_changed:
        return 0
    return hold_telling_outputs(contestant, afterwards)


def hold_telling_outputs(contestant: Contestant, afterwards: Callable[[int], object] | None = None) -> int:
    """Check a model's outputs again after its names changed. What a curator has passed stays passed."""
    outputs = contestant.outputs.filter(status__in=[Output.Status.READY, Output.Status.HELD])
    return in_steps(check_these, ids_of(outputs), afterwards, contestant=contestant.pk)


def check_these(items: list[int], contestant: int) -> int:
    """Those that were held for a name that the model no longer has go free."""
    model = Contestant.objects.filter(pk=contestant).first()
    if model is None:
        return 0
    chosen = Output.objects.filter(pk__in=items)
    telling, freed = [], []
    for output in chosen.select_related("prompt").defer("html", "prompt__html"):
        output.contestant = model
        if output.status == Output.Status.HELD and not output.hold_if_telling():
            freed.append(output.pk)
        elif output.status == Output.Status.READY and not output.reviewed_at and output.hold_if_telling():
            telling.append(output)
    Output.objects.filter(pk__in=freed, status=Output.Status.HELD).update(status=Output.Status.READY, leak="")
    return Output.objects.bulk_update(telling, ["status", "leak"])


def ids_of(rows: QuerySet[Any]) -> list[int]:
    return sorted(rows.order_by().values_list("pk", flat=True))


def user_if_left(pk: int | None) -> User | None:
    """The account may have been deleted since a step was recorded."""
    return User.objects.filter(pk=pk).first() if pk else None
