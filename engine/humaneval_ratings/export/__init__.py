"""A dump's battles, joined with their texts and votes, as one table to train on or to read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec import Struct

from ..dataset import Dataset, load_folder
from ..errors import InputError
from ..files import replacing
from ..majority import WEIGHT_UNITS, majority_half_points, tally
from ..reading import find_file, read_battles, read_labels
from ..records import BATTLES_FILE, LABELS_FILE, OUTPUTS_FILE, PROMPTS_FILE, VOTES_FILE, Output, Prompt
from .rows import BattleRow, Judged, LeftOutError, PreferenceRow, battle_row, preference_row
from .texts import texts_by_id
from .writing import writer_for

Shape = Literal["preferences", "battles"]

_SHAPES: dict[str, tuple[type[Struct], Callable[[Judged], Struct]]] = {
    "preferences": (PreferenceRow, preference_row),
    "battles": (BattleRow, battle_row),
}
_OUTCOMES = ("model_b", "tie", "model_a")


@dataclass
class Exported:
    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # battles, by what they have


def export_table(
    folder: Path, out: Path, shape: Shape, *, progress: Callable[[float], None] | None = None
) -> Exported:
    """Write `out`, in the format that its ending names, or raise and leave it as it was.

    `progress` is called with 1 for each battle.
    """
    if out.parent.resolve() == folder.resolve() and out.name in (
        BATTLES_FILE,
        VOTES_FILE,
        PROMPTS_FILE,
        OUTPUTS_FILE,
        LABELS_FILE,
    ):
        raise InputError(f"{out}: the export would overwrite a file of the dump")
    write, (kind, make_row) = writer_for(out), _SHAPES[shape]
    exported = Exported()

    def rows() -> Iterator[Struct]:
        for judged in _judged_battles(folder):
            try:
                yield make_row(judged)
                exported.rows += 1
            except LeftOutError as reason:
                exported.left_out[str(reason)] += 1
            if progress:
                progress(1)

    with replacing(out) as scratch:
        write(scratch, kind, rows())
        if not exported.rows:
            why = "; ".join(f"{count:,} with {reason}" for reason, count in exported.left_out.items())
            raise InputError(f"{folder}: no battle makes a row ({why or 'there are none'})")
    return exported


def _judged_battles(folder: Path) -> Iterator[Judged]:
    battles = find_file(folder, BATTLES_FILE)
    dataset = load_folder(folder)
    counted, size = dataset.votes.weight > 0, len(dataset.battles.board)
    battle_of_vote, half_points = dataset.battle_of_vote[counted], dataset.votes.half_points[counted]
    weights = tally(battle_of_vote, half_points, dataset.votes.weight[counted], size)
    votes = np.bincount(battle_of_vote.astype(np.intp) * 3 + half_points, minlength=3 * size).reshape(size, 3)
    decided = majority_half_points(weights)
    labels, reasons = read_labels(folder), _reasons(dataset)
    with (
        texts_by_id(folder, PROMPTS_FILE, Prompt) as prompt,
        texts_by_id(folder, OUTPUTS_FILE, Output) as output,
    ):
        for place, battle in enumerate(read_battles(battles)):
            cast = votes[place].tolist()
            yield Judged(
                battle,
                prompt(battle.prompt_id),
                output(battle.output_a),
                output(battle.output_b),
                votes=cast,
                weights=(weights[place] / WEIGHT_UNITS).tolist(),
                outcome=_OUTCOMES[decided[place]] if sum(cast) >= (battle.majority_of or 1) else None,
                labels=labels.get(battle.prompt_id),
                reasons=[sorted(reasons.get((place, half_points), ())) for half_points in range(3)],
            )


def _reasons(dataset: Dataset) -> dict[tuple[int, int], list[str]]:
    """Of the counted votes, by their battle and their half points for model_a."""
    votes, given = dataset.votes, dataset.votes.reasons
    found = defaultdict(list)
    for vote, reason in zip(given.vote.tolist(), given.reason.tolist(), strict=True):
        if votes.weight[vote] > 0:
            found[int(dataset.battle_of_vote[vote]), int(votes.half_points[vote])].append(given.names[reason])
    return found
