"""Outputs meet only outputs with the same settings, so generating for an imported set can pay for nothing."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.generation.missing import Order, missing_prompts
from battles.models import Battle, Output, Prompt
from battles.pool import playable_prompts
from battles.takedowns import hold_off_takedowns
from battles.tokens import new_token
from infra.database import batches


def warning_of_no_rivals(order: Order) -> str | None:
    """If others have answered some of its prompts, and none of them under its settings."""
    others = _others(order)
    unmatched = others.exclude(prompt__in=others.filter(settings=order.settings).values("prompt"))
    wanted = {pk for contestant in order.contestants for pk in missing_prompts(order, contestant)}
    if not (lonely := wanted & set(unmatched.values_list("prompt", flat=True))):
        return None
    return (
        f"On {len(lonely):,} of the {len(wanted):,} prompts to ask, the new outputs would meet none of "
        f"the other models' stored ones: those have unknown or other settings than {order.settings}, and "
        "outputs meet only under the same settings."
    )


@transaction.atomic
def adopt_imported(order: Order) -> int:
    """Record that the others' outputs of unknown settings had the order's. Those in a battle are copied."""
    hold_off_takedowns()
    same = Output.objects.filter(prompt=OuterRef("prompt"), contestant=OuterRef("contestant"))
    already = same.filter(settings=order.settings).exclude(status=Output.Status.REPLACED)
    unknown = _others(order).filter(~Exists(already), settings=None)
    judged = Exists(
        Battle.objects.filter(
            Q(output_a=OuterRef("pk")) | Q(output_b=OuterRef("pk")), prompt=OuterRef("prompt")
        )
    )
    adopted = unknown.filter(~judged).update(settings=order.settings)
    for batch in batches(list(unknown.values_list("pk", flat=True)), 200):
        copies = list(Output.objects.filter(pk__in=batch))
        for copy in copies:
            copy.pk, copy.token, copy.settings = None, new_token(), order.settings
        adopted += len(Output.objects.bulk_create(copies))
    return adopted


def _others(order: Order) -> QuerySet[Output]:
    """An unreleased model is its organisers' business."""
    prompts: QuerySet[Prompt] = playable_prompts()
    if order.prompt_set:
        prompts = prompts.filter(prompt_set=order.prompt_set)
    current = Output.objects.filter(status__in=[Output.Status.READY, Output.Status.HELD], prompt__in=prompts)
    return current.filter(contestant__unreleased=False).exclude(contestant__in=order.contestants)
