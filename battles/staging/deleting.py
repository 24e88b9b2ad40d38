"""Deleting a mistaken import. What has been in a battle, or was taken down, stays on the record."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db.models import Exists, Max, Model, OuterRef, QuerySet

from battles.models import Battle, Contestant, Output, Prompt
from battles.models.staged import StagedChange
from battles.staging.finishing import mark, staged_change
from battles.takedowns import hold_off_takedowns
from infra.database import batches
from infra.turns import turn


def unused_outputs(outputs: QuerySet[Output]) -> QuerySet[Output]:
    as_first = Battle.objects.filter(output_a=OuterRef("pk"))
    as_second = Battle.objects.filter(output_b=OuterRef("pk"))
    return outputs.filter(~Exists(as_first), ~Exists(as_second)).exclude(status=Output.Status.TAKEN_DOWN)


def unused_prompts(prompts: QuerySet[Prompt], going: QuerySet[Output]) -> QuerySet[Prompt]:
    """Those that have no outputs but the `going`."""
    staying = Output._base_manager.filter(~Exists(going.filter(pk=OuterRef("pk"))), prompt=OuterRef("pk"))
    return prompts.filter(~Exists(staying)).exclude(status=Prompt.Status.TAKEN_DOWN)


def discard(
    going: Mapping[type[Model], QuerySet[Any]],
    is_protected: Callable[[], bool],
    on_hiding: Callable[[], object],
) -> None:
    """They vanish in one commit, unless one has just come into use, and are then deleted in turns.

    `is_protected` may be slow, so that commit looks only at the battles and outputs that are newer.
    """
    with staged_change(hiding=False) as change:
        hold_off_takedowns()
        battles = _from_now_on(Battle)
        outputs = _from_now_on(Output)
        found = {table: set(rows.values_list("pk", flat=True)) for table, rows in going.items()}
        for table, ids in found.items():
            for batch in batches(sorted(ids)):
                with turn():
                    mark(change, table, batch)
        if is_protected():
            return
        with turn():
            if _refer_to(found, battles, output_a=Output, output_b=Output):
                return
            if _refer_to(found, outputs, prompt=Prompt, contestant=Contestant):
                return
            StagedChange.objects.filter(pk=change.pk).update(hiding=True)
            on_hiding()


def _from_now_on(table: type[Model]) -> QuerySet[Any]:
    last = table._base_manager.aggregate(last=Max("pk", default=0))["last"]
    return table._base_manager.filter(pk__gt=last)


def _refer_to(found: dict[type[Model], set[int]], rows: QuerySet[Any], **fields: type[Model]) -> bool:
    return any(
        not found[table].isdisjoint(rows.values_list(field, flat=True))
        for field, table in fields.items()
        if table in found
    )
