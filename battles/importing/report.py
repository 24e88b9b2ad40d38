import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from battles.importing.cells import Cells

LISTED_PLACES = 5
# Said whether or not there is such a round, which may be private.
COST_OF_REPLACING = "Battles on an older version get no more votes, even in an open round."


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
    without_closing_answer: int = 0
    with_context: int = 0
    lists_as_turns: int = 0
    respelled: dict[str, str] = field(default_factory=dict)  # models' names, as given and as stored
    remarks: list[str] = field(default_factory=list)
    moved: Counter[str] = field(default_factory=Counter)  # prompts, by their new category
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    unit: str = "rows"
    of_prompts: "Report | None" = None  # where the same file made the prompts

    def skip(self, cells: Cells, reason: str) -> None:
        self.skipped[reason].append(f"{cells.path.name}:{cells.line}")

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    def lines(self) -> list[str]:
        skipped = sum(map(len, self.skipped.values()))
        lines = [f"{self.read:,} {self.unit} read, {self.added:,} added, {skipped:,} skipped."]
        if self.replaced:
            lines.append(f"{self.replaced:,} of those added replace an older version.")
        if self.erased:
            lines.append(
                f"{self.erased:,} of those added were erased, as their text was taken down meanwhile."
            )
        if self.in_other_sets:
            lines.append(f"{self.in_other_sets:,} of those added are in another set too.")
        if self.without_reasoning:
            lines.append(
                f"{self.without_reasoning:,} of those added began with reasoning, which was removed."
            )
        if self.with_context:
            lines.append(f"{self.with_context:,} of those added have a system message or earlier exchanges.")
        if self.without_closing_answer:
            lines.append(
                f"{self.without_closing_answer:,} ended with an assistant message, which was left out."
            )
        if self.lists_as_turns:
            lines.append(
                f"{self.lists_as_turns:,} of those added held a list, which was read as one conversation. "
                "For separate prompts, use --lists prompts; to confirm this reading, --lists conversation."
            )
        lines += [f"The model {given!r} was read as {stored!r}." for given, stored in self.respelled.items()]
        lines += self.remarks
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
        if self.of_prompts:
            return [*(f"Prompts: {line}" for line in self.of_prompts.lines()), *lines]
        return lines


def with_flags_as(names: Mapping[str, str], message: str) -> str:
    """For those who have no command line. `names` is by option, as in id_column."""
    return re.sub(
        r"(?<![\w`-])--([a-z][a-z-]*)", lambda flag: names.get(flag[1].replace("-", "_"), flag[0]), message
    )
