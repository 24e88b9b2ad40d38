"""How many prompts each category and tag has, and how many of them each model has answered."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Aggregate, QuerySet, TextField
from numpy.typing import NDArray

from battles.models import GenerationSettings, Prompt
from battles.pool import current_prompts, playable_outputs, playable_prompts
from battles.visibility import models_for

NO_SETTINGS = 0
Ids = NDArray[np.int64]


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
    prompts = prompts & current_prompts()
    by_category = _ids_by_name(prompts.values_list("category__name").annotate(ids=_Joined("id")))
    tagged = Prompt.tags.through.objects.values_list("tag__name")
    by_tag = _ids_by_name(tagged.annotate(ids=_Joined("prompt")))
    counted = np.concatenate([_ids(None), *by_category.values()])
    approved = np.intersect1d(counted, _ids(playable_prompts().aggregate(ids=_Joined("id"))["ids"]))
    candidates = list(models_for(user).filter(retired_at=None).values_list("id", "name", "entered_at"))
    by_settings = _answered(approved, [pk for pk, _, _ in candidates])
    answered = np.zeros((len(approved), len(candidates)), bool)
    for table in by_settings.values():
        answered |= table
    playing = set(np.flatnonzero(answered.any(axis=0)).tolist())
    # Models known only from imported history have nothing to cover.
    listed = [
        column for column, (*_, entered_at) in enumerate(candidates) if column in playing or not entered_at
    ]
    columns = sorted(listed, key=lambda column: column not in playing)

    def lines(groups: dict[str, Ids]) -> list[Line]:
        found = (line(name, groups[name]) for name in sorted(filter(None, groups)))
        return [each for each in found if each.prompts]

    def line(name: str, ids: Ids) -> Line:
        rows = answered[np.isin(approved, ids)]
        return Line(name, int(np.isin(ids, counted).sum()), len(rows), rows.sum(axis=0)[columns].tolist())

    names = {NO_SETTINGS: "Unknown (imported)", **dict(GenerationSettings.objects.values_list("pk", "name"))}
    under = [
        Line(name, len(counted), len(approved), by_settings[pk].sum(axis=0)[columns].tolist())
        for pk, name in names.items()
        if pk in by_settings
    ]
    models = [candidates[column][1] for column in columns]
    return Coverage(models, lines(by_category), lines(by_tag), under)


def _answered(prompt_ids: Ids, model_ids: list[int]) -> dict[int, NDArray[np.bool_]]:
    """By settings, a table of these prompts by these models. The database sends a row for each column."""
    column_of = {pk: column for column, pk in enumerate(model_ids)}
    groups = playable_outputs().values_list("contestant", "settings")
    shape = len(prompt_ids), len(model_ids)
    tables: dict[int, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(shape, bool))
    for model_id, settings_id, joined in groups.annotate(prompts=_Joined("prompt")):
        column = np.isin(prompt_ids, _ids(joined))
        if model_id in column_of and column.any():
            tables[settings_id or NO_SETTINGS][:, column_of[model_id]] = column
    return tables


def _ids_by_name(rows: Iterable[tuple[str, str]]) -> dict[str, Ids]:
    return {name: _ids(joined) for name, joined in rows}


def _ids(joined: str | None) -> Ids:
    return np.fromstring(joined or "", np.int64, sep=",")


class _Joined(Aggregate):
    """Numbers, with commas between them."""

    template = "STRING_AGG(CAST(%(expressions)s AS text), ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="GROUP_CONCAT(%(expressions)s)", **context)
