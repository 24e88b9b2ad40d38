"""Both input files, checked and joined in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from .arrays import Integers
from .columns import BattleColumns, FaultyFileError, VoteColumns, decode_battles
from .errors import InputError
from .ids import IdIndex
from .leaderboard import Inputs
from .reading import find_file, read_battles, read_votes
from .records import BATTLES_FILE, VOTES_FILE
from .vote_process import decoding_votes


@dataclass(frozen=True)
class Dataset:
    battles: BattleColumns
    votes: VoteColumns
    battle_of_vote: Integers
    inputs: Inputs
    # See `observations.keep_boards`. A copy made by `replace` starts without them.
    kept_boards: list[Any] = field(default_factory=list, init=False, repr=False, compare=False)


def load_folder(folder: Path) -> Dataset:
    """A dump's battles and votes, plain or compressed, with their details."""
    return load_dataset(find_file(folder, BATTLES_FILE), find_file(folder, VOTES_FILE), details=True)


def load_dataset(battles: Path, votes: Path, *, details: bool, parallel: bool = True) -> Dataset:
    """Read both files. `details` adds prompts, voters and sides, which the default fit does without."""
    for path in (battles, votes):
        if not path.is_file():
            cause = "is a folder or a pipe, not a file" if path.exists() else "there is no such file"
            raise InputError(f"{path}: {cause}")
    with decoding_votes(battles, votes, details=details, parallel=parallel) as decoded_votes:
        try:
            battle_columns = decode_battles(battles, details=details)
            index = IdIndex(battle_columns.ids)
            if index.has_repeats:
                raise FaultyFileError
        except FaultyFileError:
            _report_fault(battles, read_battles(battles))
        try:
            vote_columns, inputs = decoded_votes()
            battle_of_vote = index.positions(vote_columns.battle_ids)
            if battle_of_vote is None:
                raise FaultyFileError
        except FaultyFileError:
            _report_fault(votes, read_votes(votes, set(battle_columns.ids)))
    return Dataset(battle_columns, vote_columns, battle_of_vote, inputs)


def _report_fault(path: Path, checked_records: Iterable[object]) -> NoReturn:
    for _ in checked_records:
        pass
    raise InputError(f"{path}: the file changed while it was being read")
