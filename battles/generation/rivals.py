"""Outputs meet only outputs with the same settings, so generating for an imported set can pay for nothing."""

from collections.abc import Callable

from django.db.models import Exists, OuterRef, QuerySet

from battles.generation.missing import Order, missing_prompts
from battles.models import GenerationSettings, Output, Prompt
from battles.models.staged import up_to_date
from battles.pool import playable_prompts
from battles.review import REVIEWABLE, ids_of
from battles.staging.deleting import unused_outputs
from battles.staging.steps import in_steps
from battles.tokens import new_token
from battles.visibility import released_models

CURRENT = (Output.Status.READY, Output.Status.HELD)


def warning_of_no_rivals(order: Order) -> str | None:
    """If others have answered some of its prompts, and none of them under its settings."""
    others = _others(order).filter(prompt=OuterRef("pk"))
    unmatched = _prompts(order).filter(Exists(others), ~Exists(others.filter(settings=order.settings)))
    wanted = {pk for contestant in order.contestants for pk in missing_prompts(order, contestant)}
    if not (lonely := wanted & set(unmatched.values_list("pk", flat=True))):
        return None
    return (
        f"On {len(lonely):,} of the {len(wanted):,} prompts to ask, the new outputs would meet none of "
        f"the other models' stored ones: those have unknown or other settings than {order.settings}, and "
        "outputs meet only under the same settings."
    )


def adopt_imported(order: Order, afterwards: Callable[[int], object] | None = None) -> int:
    """Record that the others' outputs of unknown settings had the order's. `afterwards` is for `in_steps`."""
    unknown = _others(order).filter(settings=None, prompt__in=_prompts(order))
    return in_steps(adopt_these, ids_of(unknown), afterwards, settings=order.settings.pk)


def adopt_these(items: list[int], settings: int) -> int:
    """Those in a battle are copied."""
    if not GenerationSettings.objects.filter(pk=settings).exists():
        return 0
    already = Output._base_manager.filter(
        contestant=OuterRef("contestant"),
        settings=settings,
        status__in=[*REVIEWABLE, Output.Status.TAKEN_DOWN],
        prompt=OuterRef("prompt"),
    )
    unknown = _current_outputs().filter(~Exists(already), pk__in=items, settings=None)
    adopted = unused_outputs(unknown).update(settings=settings)
    copies = list(unknown)
    for copy in copies:
        copy.pk = copy.replacing = None
        copy.token = new_token()
        copy.settings_id = settings
    return adopted + len(Output.objects.bulk_create(copies, batch_size=200))


def _prompts(order: Order) -> QuerySet[Prompt]:
    return playable_prompts().filter(prompt_set=order.prompt_set) if order.prompt_set else playable_prompts()


def _others(order: Order) -> QuerySet[Output]:
    """An unreleased model is its organisers' business."""
    models = released_models().exclude(pk__in=[each.pk for each in order.contestants])
    return _current_outputs().filter(contestant__in=models)


def _current_outputs() -> QuerySet[Output]:
    return up_to_date(Output.objects.filter(status__in=CURRENT))
