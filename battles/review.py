"""Decisions about prompts, outputs and models."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from battles.aliases import usual_aliases
from battles.models import Contestant, Output, Prompt
from infra.database import batches


def decide_prompts(prompts: QuerySet[Prompt], status: Prompt.Status, by: User | None) -> int:
    """Move prompts to `status`, recording who decided and when. Returns how many moved."""
    movable = prompts.filter(origin=Prompt.Origin.CURATED, replaced_at=None)
    movable = movable.exclude(status__in=[status, Prompt.Status.TAKEN_DOWN])
    return movable.update(status=status, decided_by=by, decided_at=timezone.now())


def retire_models(contestants: QuerySet[Contestant]) -> int:
    """A retired model enters no new battle, and keeps its votes and its place on the boards."""
    return contestants.filter(retired_at=None).update(retired_at=timezone.now())


def reinstate_models(contestants: QuerySet[Contestant]) -> int:
    return contestants.exclude(retired_at=None).update(retired_at=None)


def review_outputs(outputs: QuerySet[Output], *, show: bool) -> int:
    """Let outputs go before voters, or keep them away. Returns how many were open to that decision."""
    reviewable = outputs.filter(status__in=[Output.Status.READY, Output.Status.HELD, Output.Status.REJECTED])
    status = Output.Status.READY if show else Output.Status.REJECTED
    return reviewable.update(status=status, reviewed_at=timezone.now())


def save_contestant(contestant: Contestant, *, names_changed: bool) -> int:
    """Returns how many of its outputs its new names have held for review."""
    is_new = contestant.pk is None
    if is_new and not contestant.aliases:
        contestant.aliases = usual_aliases(f"{contestant.name} {contestant.api_name}")
    contestant.save()
    if is_new or not names_changed:
        return 0
    _free_outputs_that_tell_nothing(contestant)
    return hold_telling_outputs(contestant)


def _free_outputs_that_tell_nothing(contestant: Contestant) -> None:
    """They were held for a name that the model no longer has."""
    held = (
        contestant.outputs.filter(status=Output.Status.HELD)
        .select_related("prompt")
        .defer("html", "prompt__html")
    )
    freed = [output.pk for output in held if not output.hold_if_telling()]
    for batch in batches(freed):
        held.filter(pk__in=batch).update(status=Output.Status.READY, leak="")


def hold_telling_outputs(contestant: Contestant) -> int:
    """Check a model's outputs again after its names changed. What a curator has passed stays passed."""
    unreviewed = contestant.outputs.filter(status=Output.Status.READY, reviewed_at=None)
    outputs = unreviewed.select_related("prompt").defer("html", "prompt__html")
    telling = [output for output in outputs if output.hold_if_telling()]
    return Output.objects.bulk_update(telling, ["status", "leak"], batch_size=500)
