"""How many prompts each category and tag has, and how many of them each model has answered."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Aggregate, QuerySet, TextField
from numpy.typing import NDArray

from battles.models import GenerationSettings, Prompt
from battles.pool import playable_outputs, playable_prompts
from battles.visibility import models_for

NO_SETTINGS = 0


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
    row_of = {pk: row for row, pk in enumerate(approved.order_by("id").values_list("id", flat=True))}
    candidates = list(models_for(user).filter(retired_at=None).values_list("id", "name", "entered_at"))
    by_settings = _answered(list(row_of), [pk for pk, _, _ in candidates])
    answered = np.zeros((len(row_of), len(candidates)), bool)
    for table in by_settings.values():
        answered |= table
    playing = set(np.flatnonzero(answered.any(axis=0)).tolist())
    # Models known only from imported history have nothing to cover.
    listed = [
        column for column, (*_, entered_at) in enumerate(candidates) if column in playing or not entered_at
    ]
    columns = sorted(listed, key=lambda column: column not in playing)

    def lines(label: str) -> list[Line]:
        groups: dict[str, list[int]] = defaultdict(list)
        for name, prompt_id in prompts.filter(**{f"{label}__isnull": False}).values_list(label, "id"):
            groups[name].append(prompt_id)
        return [line(name, groups[name]) for name in sorted(groups)]

    def line(name: str, prompt_ids: list[int]) -> Line:
        rows = [row_of[pk] for pk in prompt_ids if pk in row_of]
        return Line(name, len(prompt_ids), len(rows), answered[rows].sum(axis=0)[columns].tolist())

    names = {NO_SETTINGS: "Unknown (imported)", **dict(GenerationSettings.objects.values_list("pk", "name"))}
    under = [
        Line(name, prompts.count(), len(row_of), by_settings[pk].sum(axis=0)[columns].tolist())
        for pk, name in names.items()
        if pk in by_settings
    ]
    models = [candidates[column][1] for column in columns]
    return Coverage(models, lines("category__name"), lines("tags__name"), under)


def _answered(prompt_ids: list[int], model_ids: list[int]) -> dict[int, NDArray[np.bool_]]:
    """By settings, a table of these prompts by these models. The database sends a row for each column."""
    column_of = {pk: column for column, pk in enumerate(model_ids)}
    groups = playable_outputs().values_list("contestant", "settings")
    shape = len(prompt_ids), len(model_ids)
    tables: dict[int, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(shape, bool))
    wanted = np.array(prompt_ids, int)
    for model_id, settings_id, joined in groups.annotate(prompts=_Joined("prompt")):
        column = np.isin(wanted, np.array(joined.split(","), int))
        if model_id in column_of and column.any():
            tables[settings_id or NO_SETTINGS][:, column_of[model_id]] = column
    return tables


class _Joined(Aggregate):
    """Numbers, with commas between them."""

    template = "STRING_AGG(CAST(%(expressions)s AS text), ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="GROUP_CONCAT(%(expressions)s)", **context)
