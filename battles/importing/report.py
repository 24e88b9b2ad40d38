from collections import Counter, defaultdict
from dataclasses import dataclass, field

from battles.importing.cells import Cells

LISTED_PLACES = 5


@dataclass
class Report:
    """What an import did with every row."""

    read: int = 0
    added: int = 0
    replaced: int = 0
    approved: int = 0
    held: int = 0
    erased: int = 0
    in_other_sets: int = 0
    without_reasoning: int = 0
    moved: Counter[str] = field(default_factory=Counter)  # prompts, by their new category
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def skip(self, cells: Cells, reason: str) -> None:
        self.skipped[reason].append(f"{cells.path.name}:{cells.line}")

    def lines(self) -> list[str]:
        skipped = sum(map(len, self.skipped.values()))
        lines = [f"{self.read:,} rows read, {self.added:,} added, {skipped:,} skipped."]
        if self.replaced:
            lines.append(f"{self.replaced:,} of those added replace an older version.")
        if self.erased:
            lines.append(f"{self.erased:,} of those added were erased, as the same text had been taken down.")
        if self.in_other_sets:
            lines.append(f"{self.in_other_sets:,} of those added are in another set too.")
        if self.without_reasoning:
            lines.append(
                f"{self.without_reasoning:,} of those added began with reasoning, which was removed."
            )
        for category, prompts in self.moved.items():
            lines.append(
                f"Prompts moved to the category {category}, as a category holds one kind: {prompts:,}."
            )
        if self.approved:
            lines.append(f"{self.approved:,} approved.")
        if self.held:
            lines.append(
                f"{self.held:,} held for review in the admin, as they name their model or its maker."
            )
        for reason, places in self.skipped.items():
            more = ", …" if len(places) > LISTED_PLACES else ""
            lines.append(f"Skipped {len(places):,} {reason}: {', '.join(places[:LISTED_PLACES])}{more}")
        return lines
