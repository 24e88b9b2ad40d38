"""The lines of battles.jsonl, from the site's battles and from imported history."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from msgspec import json, structs

from battles.models import Category, Contestant, Dimension, Modality, Output, Prompt, Round
from dumps.models import ImportedBattle, ImportedLabels
from dumps.texts import Wanted, in_token_order
from humaneval_ratings import records
from humaneval_ratings.arrays import Integers
from infra.columns import ROWS_AT_ONCE, Column, find, in_batches, objects, places_of
from infra.database import batches
from rounds.publication import Filing, round_fields
from voting.quality.rows import TOKENS, BattleRows

STYLE_COUNTS = ("length", "markdown", "lists", "headers")


def site_battles(
    battles: BattleRows, voted_on: Integers, passed_over: Integers, texts: Wanted
) -> Iterator[records.Battle]:
    """Both are places in `battles`. Without one that was passed over, its contest would seem to wait for it.

    Adds the texts that the votes lead to.
    """
    output_ids, outputs = _outputs()
    prompt_ids, prompts = _prompts()
    a = places_of(battles.output_a, output_ids)
    b = places_of(battles.output_b, output_ids)
    prompt = places_of(battles.prompt, prompt_ids)
    texts.prompts.update(token for token, _, _ in prompts[_distinct(prompt[voted_on])])
    texts.outputs.update(token for token, _, _ in outputs[_distinct(a[voted_on], b[voted_on])])
    filings = _filings()
    listed = _distinct(voted_on, passed_over)
    for rows in in_batches(listed[np.argsort(battles.token[listed])]):
        for token, first, second, asked, round_, dimension_id, position, passed in zip(
            battles.token[rows].tolist(),
            outputs[a[rows]].tolist(),
            outputs[b[rows]].tolist(),
            prompts[prompt[rows]].tolist(),
            battles.round[rows].tolist(),
            battles.dimension[rows].tolist(),
            battles.position[rows].tolist(),
            battles.passed_over[rows].tolist(),
            strict=True,
        ):
            output_a, model_a, style_a = first
            output_b, model_b, style_b = second
            prompt_token, category, modality = asked
            filing, dimension = filings(round_, dimension_id)
            yield records.Battle(
                battle_id=token.decode(),
                category=filing.category or category,
                prompt_id=prompt_token,
                model_a=model_a,
                model_b=model_b,
                style_a=style_a,
                style_b=style_b,
                round=filing.round,
                dimension=dimension,
                modality=modality,
                majority_of=filing.majority_of,
                output_a=output_a,
                output_b=output_b,
                extension=filing.extension,
                position=position or None,
                passed_over=passed or None,
                stopping=filing.stopping,
            )


def _distinct(*places: Integers) -> Integers:
    return np.flatnonzero(np.bincount(np.concatenate(places)))


def _outputs() -> tuple[Integers, Column]:
    """Their ids, and of each the token, the model and the style counts."""
    names = dict(Contestant.objects.values_list("pk", "name"))
    rows = Output.objects.values_list("pk", "token", "contestant", *STYLE_COUNTS)
    by_id = {
        pk: (token, names[model], None if counts[0] is None else records.Style(*counts))
        for pk, token, model, *counts in rows.iterator(ROWS_AT_ONCE)
    }
    return np.array(list(by_id), np.int32), objects(list(by_id.values()))


def _prompts() -> tuple[Integers, Column]:
    """Their ids, and of each the token, the category, and the modality unless it is text."""
    rows = Prompt.objects.values_list("pk", "token", "category__name", "category__modality")
    by_id = {
        pk: (token, category, None if modality == Modality.TEXT else modality)
        for pk, token, category, modality in rows.iterator(ROWS_AT_ONCE)
    }
    return np.array(list(by_id), np.int32), objects(list(by_id.values()))


def _filings() -> Callable[[int, int], tuple[Filing, str | None]]:
    """From the ids of a round and a dimension to their filing, and the dimension's name."""
    by_name = round_fields()
    rounds = dict(Round.objects.values_list("pk", "name"))
    dimensions = dict(Dimension.objects.values_list("pk", "name"))

    @cache
    def filing(round_: int, dimension: int) -> tuple[Filing, str | None]:
        name = dimensions.get(dimension)
        return by_name.get((rounds.get(round_, ""), name), Filing()), name

    return filing


def imported_battles(voted_on: Column, texts: Wanted) -> Iterator[records.Battle]:
    """Those with these tokens, and those that were passed over. Adds the prompts that may have labels.

    A board has one modality, so a category that the site or another import uses for another is renamed.
    """
    decoder, labelled = json.Decoder(records.Battle), ImportedLabels.objects.exists()
    taken: dict[tuple[str | None, str, str | None], str] = {
        (None, name, None): modality for name, modality in Category.objects.values_list("name", "modality")
    }
    for record in _listed_records(np.sort(voted_on)):
        battle = decoder.decode(record)
        modality = battle.modality or records.DEFAULT_MODALITY
        if taken.setdefault((battle.round, battle.category, battle.dimension), modality) != modality:
            name = f"{modality}: {battle.category}"[: records.MAX_NAME_LENGTH]
            battle = structs.replace(battle, category=name)
        if labelled:
            texts.prompts.add(battle.prompt_id)
        yield battle


def _listed_records(voted_on: Column) -> Iterator[str]:
    for batch in batches(in_token_order(ImportedBattle.objects.all(), "record")):
        _, has_votes = find(voted_on, np.array([token for token, _ in batch], TOKENS))
        for (_, record), listed in zip(batch, has_votes.tolist(), strict=True):
            if listed or '"passed_over":true' in record:
                yield record
