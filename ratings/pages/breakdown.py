"""A result by dimension, category and tag, with the voters' reasons and the way to its battles."""

from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from humaneval_ratings.compare.results import Results
from humaneval_ratings.compare.slices import ReasonTotal, Slice, reasons_on, sibling_dimensions, slices_on
from humaneval_ratings.leaderboard import BoardKey
from ratings.explorer.search import OPEN_ARENA, OVERALL
from ratings.pages.addresses import Shown, page_url
from ratings.tallies import results_of

TITLES = {
    "weakness": gettext_lazy("Weak on"),
    "strength": gettext_lazy("Strong on"),
    "lower": gettext_lazy("Lower than elsewhere, though not clearly behind"),
    "higher": gettext_lazy("Higher than elsewhere, though not clearly ahead"),
}


KINDS = {
    "dimension": gettext_lazy("Dimension"),
    "category": gettext_lazy("Category"),
    "tag": gettext_lazy("Tag"),
}
FINDINGS = {"weakness": gettext_lazy("A weakness"), "strength": gettext_lazy("A strength")}
# By the verdict, and by how the part stands against the rest.
VERDICTS = {
    ("a", "unclear"): gettext_lazy("Ahead"),
    ("a", "lower"): gettext_lazy("Ahead, but lower than elsewhere"),
    ("b", "unclear"): gettext_lazy("Behind"),
    ("b", "higher"): gettext_lazy("Behind, but higher than elsewhere"),
    ("unclear", "unclear"): gettext_lazy("Too close to call"),
    ("unclear", "lower"): gettext_lazy("Too close to call, but lower than elsewhere"),
    ("unclear", "higher"): gettext_lazy("Too close to call, but higher than elsewhere"),
}


@dataclass(frozen=True)
class SliceLine:
    slice: Slice
    url: str

    @property
    def label(self) -> str:
        """The engine's `slice_in_words`, in the page's language."""
        part = self.slice
        if part.finding:
            return str(FINDINGS[part.finding])
        if not part.tested:
            return _("Cannot be told")
        return str(VERDICTS[part.verdict, part.versus_rest])

    @property
    def kind(self) -> str:
        return str(KINDS[self.slice.kind])


@dataclass(frozen=True)
class Breakdown:
    lines: list[SliceLine]
    untested: int
    reasons: list[tuple[ReasonTotal, str, str]]  # with the addresses of its wins and of its losses

    @property
    def findings(self) -> list[tuple[str, list[str]]]:
        named: dict[str, list[str]] = {kind: [] for kind in TITLES}
        for part in (line.slice for line in self.lines):
            if (kind := part.finding or part.versus_rest) in TITLES:
                named[kind].append(part.name)
        return [(str(TITLES[kind]), names) for kind, names in named.items() if names]


def breakdown(shown: Shown, model: str, opponent: str | None = None) -> Breakdown | None:
    """Against one opponent or all. None once the snapshot's votes are gone."""
    if (results := results_of(shown.published, model)) is None:
        return None
    slices = slices_on(results, shown.board, opponent)
    lines = [
        SliceLine(
            each,
            battles_url(shown, model=model, opponent=opponent or "", **_narrowed(each, shown.board, results)),
        )
        for each in slices
        if each.tested
    ]
    address = partial(battles_url, shown, model=model, opponent=opponent or "")
    reasons = [
        (each, address(reason=each.name, outcome="win"), address(reason=each.name, outcome="loss"))
        for each in reasons_on(results, shown.board, opponent)
    ]
    return Breakdown(lines, len(slices) - len(lines), reasons)


def battles_url(shown: Shown, **filters: str) -> str:
    """The board's battles in the explorer."""
    board = shown.board
    on_board = {
        "round": board.round or OPEN_ARENA,
        "dimension": board.dimension or OVERALL,
        # A dimension's only board is filed under a category that its prompts need not have.
        "category": (board.category or "") if shown.shares_its_dimension else "",
        "modality": "" if board.category else board.modality,
        "snapshot": shown.query.get("snapshot", ""),
    }
    return page_url("battles", **on_board | filters)


def _narrowed(part: Slice, board: BoardKey, results: Results) -> dict[str, str]:
    if part.kind != "dimension":
        return {part.kind: part.name}
    siblings = [results.boards[place] for place in sibling_dimensions(board, results.boards)]
    within_category = len(siblings) < sum(
        each.round == board.round and bool(each.dimension) for each in results.boards
    )
    return {
        "dimension": part.name,
        "modality": "",
        "category": (board.category or "") if within_category else "",
    }
