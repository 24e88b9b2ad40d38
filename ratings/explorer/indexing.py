"""Making the index from a dump's files, so that the explorer shows nothing that the dump does not."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from django.db.models import Q, QuerySet

from battles.copies import TEXT_OF_OUTPUT, Text
from battles.models import Battle, Output, Prompt, Round
from humaneval_ratings import records
from humaneval_ratings.compare.results import classify
from humaneval_ratings.dataset import Dataset
from humaneval_ratings.majority import WEIGHT_UNITS, majority_half_points, tally
from humaneval_ratings.observations import observe
from humaneval_ratings.reading import existing_copies, read_texts
from infra.columns import find, read_columns
from ratings.explorer.index import (
    VOTES_BY_HALF_POINTS,
    Column,
    Filing,
    Index,
    State,
    pack_columns,
    pack_index,
)
from voting.quality.rows import TOKENS
from voting.visibility import outputs_for_readers, texts_in_play

AllLabels = Mapping[str | None, records.Labels]
Keys = dict[str, Column]  # as in `Export.battles`
MOST_VOTES = 2**16 - 1
SCALE = 10_000


def public_index(folder: Path, dataset: Dataset, labels: AllLabels, battles: Keys | None = None) -> bytes:
    """Without an export's `battles`, it reads them."""
    prompts = {
        prompt.prompt_id: bool(prompt.attachment)
        for path in existing_copies(folder, records.PROMPTS_FILE)
        for prompt in read_texts(path, records.Prompt)
    }
    outputs = {
        output.output_id: bool(output.media)
        for path in existing_copies(folder, records.OUTPUTS_FILE)
        for output in read_texts(path, records.Output)
        if output.prompt_id in prompts
    }
    live = texts_in_play(Prompt.objects.all())
    stored = outputs_for_readers().values_list("pk", "token", *TEXT_OF_OUTPUT)
    states = {
        pk: State.IN_PLAY if Text(*text) in live else State.READABLE
        for pk, token, *text in stored.iterator()
        if token in outputs
    }
    files = {token for token, has_media in (prompts | outputs).items() if has_media}
    if battles is None or not states:
        battles = _read_keys(Battle.objects.all() if states else Battle.objects.none())
    return _index(dataset, labels, battles, states, files)


def _read_keys(battles: QuerySet[Battle]) -> Keys:
    return read_columns(
        battles,
        id=("pk", np.int32),
        token=("token", TOKENS),
        a=("output_a", np.int32),
        b=("output_b", np.int32),
    )


def own_index(rounds: QuerySet[Round], dataset: Dataset, labels: AllLabels, keys: Keys) -> bytes:
    battles = Battle.objects.filter(round__in=rounds)
    outputs = Output.objects.filter(
        Q(pk__in=battles.values("output_a")) | Q(pk__in=battles.values("output_b"))
    )
    states = dict.fromkeys(outputs.values_list("pk", flat=True), State.READABLE)
    prompts = Prompt.objects.filter(pk__in=battles.values("prompt"), attachment__isnull=False)
    files = {
        *prompts.values_list("token", flat=True),
        *outputs.filter(media__isnull=False).values_list("token", flat=True),
    }
    return _index(dataset, labels, keys, states, files)


def _index(
    dataset: Dataset, labels: AllLabels, stored: Keys, states: dict[int, State], files: set[str]
) -> bytes:
    battles, votes, given = dataset.battles, dataset.votes, dataset.votes.reasons
    columns = _votes(dataset) | _stored(dataset, stored, states)
    columns |= {"a": battles.model_a, "b": battles.model_b, "majority": battles.majority_of > 0}
    voted_on = sum(columns[name] for name in VOTES_BY_HALF_POINTS) > 0
    columns = {name: column[voted_on] for name, column in columns.items()}

    classings, of_prompt = classify(battles.prompts, labels)
    codes = battles.board.astype(np.int64) << 32 | of_prompt[battles.prompt]
    distinct, columns["filing"] = np.unique(codes[voted_on], return_inverse=True)
    filings = [Filing(battles.boards[code >> 32], classings[code & 0xFFFFFFFF]) for code in distinct.tolist()]

    counted = np.flatnonzero(votes.weight[given.vote] > 0)
    row = (np.cumsum(voted_on) - 1)[dataset.battle_of_vote[given.vote[counted]]]
    order = np.argsort(row, kind="stable")
    columns["reason_row"] = row[order]
    columns["reason_half_points"] = votes.half_points[given.vote[counted[order]]]
    columns["reason"] = given.reason[counted[order]]
    return pack_index(Index(battles.models, filings, given.names, files, pack_columns(columns)))


def _votes(dataset: Dataset) -> dict[str, Column]:
    size, counted = len(dataset.battles.board), dataset.votes.weight > 0
    battle, half_points = dataset.battle_of_vote[counted], dataset.votes.half_points[counted]
    weights = tally(battle, half_points, dataset.votes.weight[counted], size)
    for_b, tied, for_a = weights.T / WEIGHT_UNITS
    # One more vote that says nothing, so that five to none is clearer than one to none.
    total = for_a + tied + for_b + 1
    dissent = total - 1 - np.max([for_a, tied, for_b], axis=0) + np.minimum(for_a, for_b)
    rows, scored = observe(dataset), np.zeros(size, np.uint8)
    columns = {"lead": SCALE * (for_a - for_b) / total, "split": SCALE * dissent / total, "scored": scored}
    columns["outcome"] = majority_half_points(weights)
    for points, name in enumerate(VOTES_BY_HALF_POINTS):
        columns[name] = np.minimum(np.bincount(battle[half_points == points], minlength=size), MOST_VOTES)
        scored[rows.battle[rows.half_points == points]] |= 1 << points
    return columns


def _stored(dataset: Dataset, rows: Keys, states: dict[int, State]) -> dict[str, Column]:
    """Each battle's row in the database, or 0, and its state."""
    tokens = np.fromiter(dataset.battles.ids, TOKENS, len(dataset.battles.board))
    order = np.argsort(rows["token"])
    place, found = find(rows["token"][order], tokens)
    row = order[place[found]]
    state_of = np.zeros(rows["b"].max(initial=max(states, default=0)) + 1, np.uint8)
    state_of[list(states)] = list(states.values())
    battle, state = np.zeros(len(tokens), np.int32), np.zeros(len(tokens), np.uint8)
    battle[found] = rows["id"][row]
    state[found] = np.minimum(state_of[rows["a"][row]], state_of[rows["b"][row]])
    rows.clear()  # the fits need the memory
    return {"battle": battle, "state": state}
