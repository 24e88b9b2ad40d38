"""Which outputs a run has to make."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from battles.models import Contestant, GenerationFailure, GenerationSettings, Modality, Output, PromptSet
from battles.pool import playable_prompts


@dataclass(frozen=True)
class Order:
    contestants: Sequence[Contestant]
    settings: GenerationSettings
    prompt_set: PromptSet | None = None


def reachable_models() -> QuerySet[Contestant]:
    return Contestant.objects.filter(endpoint__isnull=False, retired_at=None).select_related("endpoint")


def missing_prompts(order: Order, contestant: Contestant) -> list[int]:
    """Ids of the prompts that the model can take and has not answered. Earlier failures come last."""
    same = {"contestant": contestant, "settings": order.settings}
    # With those that an import is about to show.
    answered = Output._base_manager.filter(**same).exclude(status=Output.Status.REPLACED)
    prompts = playable_prompts().filter(_within_reach(contestant)).exclude(pk__in=answered.values("prompt"))
    if order.prompt_set:
        prompts = prompts.filter(prompt_set=order.prompt_set)
    failed = set(GenerationFailure.objects.filter(**same).values_list("prompt", flat=True))
    return sorted(prompts.values_list("id", flat=True), key=lambda pk: (pk in failed, pk))


def _within_reach(contestant: Contestant) -> Q:
    plain = Q(attachment__isnull=True)
    if contestant.produces == Modality.IMAGE:
        return Q(category__modality=Modality.IMAGE, turns__1__isnull=True, context__0__isnull=True) & plain
    senses = {Modality.IMAGE: contestant.sees_images, Modality.AUDIO: contestant.hears_audio}
    for modality in filter(senses.get, senses):
        plain |= Q(attachment__modality=modality.value)
    return Q(category__modality=Modality.TEXT) & plain
