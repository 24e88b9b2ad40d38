"""Whether the votes can tell two models apart, with prompts as the unit. SciPy is loaded only when needed."""

import difflib
from collections.abc import Callable, Collection
from pathlib import Path

from ..dataset import Dataset, load_folder
from ..errors import InputError, quoted
from ..files import replacing
from ..reading import read_labels
from ..records import MARGINS_FILE
from ..spellings import bare_form
from .margins import Margins, decode_margins, encode_margins
from .results import model_results
from .slices import ReasonTotal, Slice
from .verdicts import BoardComparison, Comparison, Difference, compare_boards

__all__ = [
    "BoardComparison",
    "Comparison",
    "Difference",
    "Margins",
    "ReasonTotal",
    "Slice",
    "compare_boards",
    "compare_folder",
    "dataset_margins",
    "decode_margins",
    "folder_margins",
    "write_margins",
]


def compare_folder(
    folder: Path | str, model_a: str, model_b: str, *, progress: Callable[[float], None] | None = None
) -> Comparison:
    """Compare two models on every board that rates both. The folder needs only battles and votes.

    Its labels or its prompts, if it has them, add slices by tag.

    A name may differ from the dump's in case, spaces and hyphens, as long as it fits only one model.

    Raises:
        InputError: A file is unusable, a name fits no model, or no board rates both.
    """
    from .boards import compute_margins

    dataset = load_folder(Path(folder))
    a, b = (find_model(name, dataset.battles.models) for name in (model_a, model_b))
    if a == b:
        raise InputError(f"{quoted(a)} cannot be compared with itself; name two different models")
    results = dict(model_results(dataset, read_labels(Path(folder)), only=[a])).get(a)
    comparison = compare_boards(compute_margins(dataset, (a, b), progress).boards, a, b, results)
    if not comparison.boards:
        raise InputError(f"no board has counted votes on both {quoted(a)} and {quoted(b)}")
    return comparison


def folder_margins(folder: Path | str) -> Margins:
    """What margins.json holds, computed from the folder's battles and votes."""
    return dataset_margins(load_folder(Path(folder)))


def dataset_margins(dataset: Dataset) -> Margins:
    from .boards import compute_margins

    return compute_margins(dataset)


def write_margins(folder: Path, margins: Margins) -> None:
    with replacing(folder / MARGINS_FILE) as scratch:
        scratch.write_bytes(encode_margins(margins))


def find_model(typed: str, names: Collection[str]) -> str:
    """The name itself, or the only one that differs from it in case, spaces and hyphens."""
    if typed in names:
        return typed
    alike = [name for name in names if bare_form(name) == bare_form(typed)]
    if len(alike) == 1:
        return alike[0]
    by_form = {bare_form(name): name for name in sorted(names)}
    near = sorted(alike) or [by_form[form] for form in difflib.get_close_matches(bare_form(typed), by_form)]
    hint = f"; did you mean {' or '.join(map(quoted, near))}?" if near else ""
    raise InputError(f"no model is named {quoted(typed)}{hint}")
