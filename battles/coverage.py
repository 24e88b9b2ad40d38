"""How many prompts each category and tag has, and how many of them each model has answered."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db.models import QuerySet

from battles.models import GenerationSettings, Prompt
from battles.pool import playable_outputs, playable_prompts
from battles.visibility import models_for


@dataclass(frozen=True)
class Line:
    name: str
    prompts: int
    approved: int
    answered: list[int]  # approved prompts with an output in play, for each model


@dataclass(frozen=True)
class Coverage:
    models: list[str]
    categories: list[Line]
    tags: list[Line]
    settings: list[Line] = field(default_factory=list)


def coverage(prompts: QuerySet[Prompt], user: User | None = None) -> Coverage:
    prompts = prompts.filter(origin=Prompt.Origin.CURATED, replaced_at=None)
    approved = prompts.filter(pk__in=playable_prompts())
    approved_ids = set(approved.values_list("id", flat=True))
    answerers: dict[int, set[int]] = defaultdict(set)
    by_settings: dict[int | None, Counter[int]] = defaultdict(Counter)
    outputs = playable_outputs().filter(prompt__in=approved)
    for prompt_id, model_id, settings_id in outputs.values_list("prompt", "contestant", "settings"):
        answerers[prompt_id].add(model_id)
        by_settings[settings_id][model_id] += 1
    # Models known only from imported history have nothing to cover.
    candidates = models_for(user).filter(retired_at=None).values_list("id", "name", "entered_at")
    playing = set().union(*answerers.values())
    listed = [(pk, name) for pk, name, entered_at in candidates if pk in playing or entered_at is None]
    models = dict(sorted(listed, key=lambda model: model[0] not in playing))

    def lines(label: str) -> list[Line]:
        groups: dict[str, set[int]] = defaultdict(set)
        for name, prompt_id in prompts.filter(**{f"{label}__isnull": False}).values_list(label, "id"):
            groups[name].add(prompt_id)
        return [line(name, groups[name]) for name in sorted(groups)]

    def line(name: str, prompt_ids: set[int]) -> Line:
        answered = Counter(model for prompt_id in prompt_ids for model in answerers[prompt_id])
        return Line(name, len(prompt_ids), len(prompt_ids & approved_ids), [answered[pk] for pk in models])

    names: dict[int | None, str] = {None: "Unknown (imported)"}
    names.update(GenerationSettings.objects.values_list("pk", "name"))
    under = [
        Line(name, prompts.count(), len(approved_ids), [by_settings[pk][model] for model in models])
        for pk, name in names.items()
        if pk in by_settings
    ]
    return Coverage(list(models.values()), lines("category__name"), lines("tags__name"), under)
