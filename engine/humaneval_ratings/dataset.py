"""Both input files, checked and joined in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np

from .arrays import Integers
from .columns import ID_SEPARATOR, BattleColumns, FaultyFileError, VoteColumns, decode_battles
from .errors import InputError
from .leaderboard import Inputs
from .reading import read_battles, read_votes
from .vote_process import decoding_votes


@dataclass(frozen=True)
class Dataset:
    battles: BattleColumns
    votes: VoteColumns
    battle_of_vote: Integers
    battle_ids: list[str]  # empty unless details were asked for
    inputs: Inputs


def load_dataset(battles: Path, votes: Path, *, details: bool, parallel: bool = True) -> Dataset:
    """Read both files. `details` adds ids, prompts, voters and sides, which the default fit does without."""
    for path in (battles, votes):
        if not path.is_file():
            cause = "is a folder or a pipe, not a file" if path.exists() else "there is no such file"
            raise InputError(f"{path}: {cause}")
    with decoding_votes(battles, votes, details=details, parallel=parallel) as decoded_votes:
        try:
            battle_columns, positions = decode_battles(battles, details=details)
        except FaultyFileError:
            _report_fault(battles, read_battles(battles))
        try:
            vote_columns, inputs = decoded_votes()
            ids = (name for block in vote_columns.battle_ids for name in block.split(ID_SEPARATOR))
            battle_of_vote = np.fromiter(map(positions.__getitem__, ids), np.int32, len(vote_columns.weight))
        except (FaultyFileError, KeyError):
            _report_fault(votes, read_votes(votes, positions))
    return Dataset(battle_columns, vote_columns, battle_of_vote, list(positions) if details else [], inputs)


def _report_fault(path: Path, checked_records: Iterable[object]) -> NoReturn:
    for _ in checked_records:
        pass
    raise InputError(f"{path}: the file changed while it was being read")
