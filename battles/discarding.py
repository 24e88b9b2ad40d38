"""Deleting a mistaken import. What has been in a battle, or was taken down, stays on the record."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.media.leftovers import let_go_of
from battles.models import Battle, Output, Prompt
from infra.database import batches


def discard_outputs(outputs: QuerySet[Output]) -> int:
    """Returns how many went. Call it in a transaction."""
    battles = Battle.objects.filter(
        Q(output_a=OuterRef("pk")) | Q(output_b=OuterRef("pk")), prompt=OuterRef("prompt")
    )
    unused = outputs.filter(~Exists(battles)).exclude(status=Output.Status.TAKEN_DOWN)
    return _delete(unused, "media")


def discard_prompts(prompts: QuerySet[Prompt]) -> int:
    """Those that have no outputs left."""
    unanswered = prompts.filter(~Exists(Output.objects.filter(prompt=OuterRef("pk"))))
    return _delete(unanswered.exclude(status=Prompt.Status.TAKEN_DOWN), "attachment")


def _delete(rows: QuerySet[Output] | QuerySet[Prompt], media_field: str) -> int:
    found = dict(rows.values_list("pk", media_field))
    let_go_of([media for media in found.values() if media])
    for batch in batches(found, 500):
        rows.model._default_manager.filter(pk__in=batch).only("pk").delete()
    return len(found)
