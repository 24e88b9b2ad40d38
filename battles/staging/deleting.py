"""Deleting a mistaken import. What has been in a battle, or was taken down, stays on the record."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db.models import Exists, Max, Model, OuterRef, QuerySet

from battles.models import Battle, Output, Prompt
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
    going: Mapping[type[Model], QuerySet[Any]], on_hiding: Callable[[], object] | None = None
) -> None:
    """They vanish in one commit, unless one has just come into a battle, and are then deleted in turns."""
    with staged_change(hiding=False) as change:
        hold_off_takedowns()
        last_battle = Battle.objects.aggregate(last=Max("pk", default=0))["last"]
        found = {table: list(rows.values_list("pk", flat=True)) for table, rows in going.items()}
        for table, ids in found.items():
            for batch in batches(ids):
                with turn():
                    mark(change, table, batch)
        outputs = set(found.get(Output, ()))
        with turn():
            if not _in_a_later_battle(outputs, last_battle):
                StagedChange.objects.filter(pk=change.pk).update(hiding=True)
                if on_hiding:
                    on_hiding()


def _in_a_later_battle(outputs: set[int], last_battle: int) -> bool:
    pairs = Battle.objects.filter(pk__gt=last_battle).values_list("output_a", "output_b")
    return any(outputs.intersection(pair) for pair in pairs)
