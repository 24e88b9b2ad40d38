"""Converting a whole table, and writing the result only once every row has been read."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from ..errors import InputError, quoted
from ..files import replacing
from ..reading import MAX_MODELS
from ..records import BATTLES_FILE, MANIFEST_FILE, VOTES_FILE, Battle, Side, Vote, Winner, write_records
from ..spellings import Spellings
from ..tables import column_key, read_table
from .cells import RowError, short_digest
from .layouts import choose_layout, expected_columns
from .options import Options
from .row_reader import LeaveOutError, RowReader

LEFT_OUT_FILE = "left_out.jsonl"

_MIRRORED_WINNER: dict[Winner, Winner] = {"model_a": "model_b", "model_b": "model_a"}
_MIRRORED_SIDE: dict[Side | None, Side] = {"model_a": "model_b"}


class LeftOut(Struct, frozen=True):
    line: int
    reason: str


@dataclass
class Conversion:
    layout: str = ""
    battles: dict[str, Battle] = field(default_factory=dict)
    votes: dict[str, Vote] = field(default_factory=dict)
    models: Spellings = field(default_factory=Spellings)
    categories: Spellings = field(default_factory=Spellings)
    blank_weights: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    _repeats: Counter[str] = field(default_factory=Counter, repr=False)

    def add(self, battle: Battle, vote: Vote, *, keep_id: bool = False) -> None:
        """Ids come from content, so a later and longer export of the same table keeps them."""
        battle.model_a, battle.model_b = self.models.add(battle.model_a), self.models.add(battle.model_b)
        battle.category = self.categories.add(battle.category)
        if len(self.models) > MAX_MODELS:
            raise RowError(f"more than {MAX_MODELS:,} models, which is the limit")
        sides = sorted([(battle.model_a, repr(battle.style_a)), (battle.model_b, repr(battle.style_b))])
        content = short_digest(battle.battle_id, battle.category, battle.prompt_id, sides)
        if not vote.vote_id:
            said = short_digest(content, battle.model_a, vote.voter, vote.winner, str(vote.date))
            self._repeats[said] += 1
            vote.vote_id = short_digest(said, self._repeats[said])
        if vote.vote_id in self.votes:
            raise RowError(f"the id {quoted(vote.vote_id)} is repeated")
        if not keep_id:
            battle.battle_id = content if battle.battle_id else short_digest(content, vote.vote_id)
        vote.battle_id = battle.battle_id
        known = self.battles.setdefault(battle.battle_id, battle)
        if {known.model_a, known.model_b} != {battle.model_a, battle.model_b}:
            raise RowError(f"an earlier row has the battle id {quoted(battle.battle_id)} with other models")
        if known.model_a != battle.model_a:
            vote.winner = _MIRRORED_WINNER.get(vote.winner, vote.winner)
            vote.left = _MIRRORED_SIDE.get(vote.left)
        self.votes[vote.vote_id] = vote

    def restore_spellings(self) -> None:
        """Battles hold plain forms until every row is in, and the commonest spellings are known."""
        models, categories = self.models.commonest(), self.categories.commonest()
        for battle in self.battles.values():
            battle.model_a, battle.model_b = models[battle.model_a], models[battle.model_b]
            battle.category = categories[battle.category]


def convert_table(
    table: Path, out: Path, options: Options | None = None, *, progress: Callable[[float], None] | None = None
) -> Conversion:
    """Write battles.jsonl, votes.jsonl and left_out.jsonl to the folder `out`, or raise and write nothing.

    `progress` is called with 1 for each row.
    """
    if (out / MANIFEST_FILE).exists():
        raise InputError(f"{out}: this folder holds a published dump; convert into another")
    if table.resolve() in [(out / name).resolve() for name in (BATTLES_FILE, VOTES_FILE, LEFT_OUT_FILE)]:
        raise InputError(f"{table}: the output would overwrite this file; convert into another folder")
    conversion = _convert_rows(table, options or Options(), progress)
    if not conversion.votes:
        reasons = Counter(row.reason for row in conversion.left_out)
        why = "; ".join(f"{count:,} left out because {reason}" for reason, count in reasons.items())
        raise InputError(f"{table}: there are no votes to convert ({why or 'the table has no rows'})")
    with ExitStack() as stack:
        write_records(stack.enter_context(replacing(out / BATTLES_FILE)), conversion.battles.values())
        write_records(stack.enter_context(replacing(out / VOTES_FILE)), conversion.votes.values())
        write_records(stack.enter_context(replacing(out / LEFT_OUT_FILE)), conversion.left_out)
    return conversion


def _convert_rows(table: Path, options: Options, progress: Callable[[float], None] | None) -> Conversion:
    conversion, layout = Conversion(), None
    unseen = {column_key(name) for name in options.columns.values()}
    for row in read_table(table, expected=expected_columns(options)):
        unseen.difference_update(row.cells)
        try:
            if layout is None:
                layout = choose_layout(row.cells, options)
                conversion.layout = layout.name
            reader = RowReader(row, layout, options)
            conversion.add(*reader.read(), keep_id=options.keep_ids)
            conversion.blank_weights += reader.has_blank_weight
        except LeaveOutError as reason:
            conversion.left_out.append(LeftOut(row.line, str(reason)))
        except RowError as error:
            raise InputError.at(table, row.line, str(error)) from None
        if progress:
            progress(1)
    if layout and unseen:
        raise InputError(f"{table}: there is no column {quoted(min(unseen))}")
    conversion.restore_spellings()
    return conversion
