"""Decoding battles and votes a block at a time, straight into arrays.

This path only notices that a file is bad. `reading` then finds the line and words the cause.
"""

import codecs
import itertools
import struct
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from .arrays import Flags, Floats, Integers
from .covariates import style_covariates
from .files import open_bytes
from .ids import IdIndex, Ids
from .leaderboard import BoardKey
from .reading import ESCAPED_NUL, JSON_SPACE, MAX_LINE_BYTES, MAX_MODELS, Record, holds_nul, line_decoder
from .records import DEFAULT_MODALITY, Battle, Style, Vote

# Small enough for a block's records to stay in the processor's cache while their fields are picked out.
BLOCK_BYTES = 1 << 18

_NO_STYLE = Style(-1, 0, 0, 0)
_HALF_POINTS = {"model_a": 2, "model_b": 0, "tie": 1, "both_bad": 1}
_LEFT_SIGN = {"model_a": 1, "model_b": -1, None: 0}

Key = TypeVar("Key", bound=Hashable)


class FaultyFileError(Exception):
    """Something in the file breaks a rule."""


@dataclass(frozen=True)
class BattleColumns:
    """One entry a battle, in file order. Names are indices into the lists beside them."""

    ids: Ids
    models: list[str]
    boards: list[BoardKey]
    prompts: list[str | None]
    board: Integers
    model_a: Integers
    model_b: Integers
    majority_of: Integers  # 0 where each vote counts by itself
    styled: Flags
    covariates: Floats  # (battles, 4), as seen from model_a
    prompt: Integers  # empty unless details were asked for
    watched: dict[int, Battle] = field(default_factory=dict)  # likewise: those with `stopping`


@dataclass(frozen=True)
class ReasonColumns:
    """One entry for each reason that a vote gives."""

    names: list[str] = field(default_factory=list)
    vote: Integers = field(default_factory=lambda: np.empty(0, np.int32))
    reason: Integers = field(default_factory=lambda: np.empty(0, np.int32))


@dataclass(frozen=True)
class VoteColumns:
    """One entry a vote, in file order."""

    battle_ids: Ids
    voters: list[str | None]
    half_points: Integers  # 2, 1 or 0 to model_a
    weight: Floats
    voter: Integers  # this and `left` are empty unless details were asked for
    left: Integers  # 1 where model_a was on the left, -1 where model_b was, 0 where unknown
    reasons: ReasonColumns = field(default_factory=ReasonColumns)  # likewise


def decode_battles(path: Path, *, details: bool) -> BattleColumns:
    """Repeated ids are left for the caller to find, who needs an index of them anyway."""
    ids = Ids()
    models: defaultdict[str, int] = _numbering()
    prompts: defaultdict[str | None, int] = _numbering()
    kinds: defaultdict[tuple[str | None, str, str | None, str | None, int | None], int] = _numbering()
    parts: defaultdict[str, list[Any]] = defaultdict(list)
    watched: dict[int, Battle] = {}
    read = 0
    for battles in _record_blocks(path, Battle):
        if details:
            watched.update((place, battle) for place, battle in enumerate(battles, read) if battle.stopping)
        read += len(battles)
        ids.extend([battle.battle_id for battle in battles])
        model_a = _packed([models[battle.model_a] for battle in battles], "i")
        model_b = _packed([models[battle.model_b] for battle in battles], "i")
        if len(models) > MAX_MODELS or (model_a == model_b).any():
            raise FaultyFileError
        style_a = _style_counts([battle.style_a or _NO_STYLE for battle in battles])
        style_b = _style_counts([battle.style_b or _NO_STYLE for battle in battles])
        styled = (style_a[0] >= 0) & (style_b[0] >= 0)
        kind = [kinds[b.round, b.category, b.dimension, b.modality, b.majority_of] for b in battles]
        parts["kind"].append(_packed(kind, "i"))
        parts["model_a"].append(model_a)
        parts["model_b"].append(model_b)
        parts["styled"].append(styled)
        parts["covariates"].append(style_covariates(style_a * styled, style_b * styled).T.copy())
        parts["prompt"].append(_packed([prompts[b.prompt_id] for b in battles] if details else [], "i"))

    boards: defaultdict[BoardKey, int] = _numbering()
    board_of_kind = [boards[BoardKey(*kind[:3], kind[3] or DEFAULT_MODALITY)] for kind in kinds]
    if len({(board.round, board.category, board.dimension) for board in boards}) < len(boards):
        raise FaultyFileError
    joined = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    kind_of_battle = joined.pop("kind")
    return BattleColumns(
        ids=ids,
        models=list(models),
        boards=list(boards),
        prompts=list(prompts),
        board=_packed(board_of_kind, "i")[kind_of_battle],
        majority_of=_packed([kind[4] or 0 for kind in kinds], "i")[kind_of_battle],
        watched=watched,
        **joined,
    )


def decode_votes(path: Path, *, details: bool) -> VoteColumns:
    vote_ids, battle_ids = Ids(), Ids()
    voters: defaultdict[str | None, int] = _numbering()
    reasons: defaultdict[str, int] = _numbering()
    parts: defaultdict[str, list[Any]] = defaultdict(list)
    read = 0
    for votes in _record_blocks(path, Vote):
        given = _reasons_given(votes, read) if details else []
        read += len(votes)
        parts["reason_vote"].append(_packed([place for place, _ in given], "i"))
        parts["reason"].append(_packed([reasons[name] for _, name in given], "i"))
        vote_ids.extend([vote.vote_id for vote in votes])
        battle_ids.extend([vote.battle_id for vote in votes])
        parts["half_points"].append(_packed([_HALF_POINTS[vote.winner] for vote in votes], "b"))
        parts["weight"].append(_packed([vote.weight for vote in votes], "d"))
        parts["voter"].append(_packed([voters[vote.voter] for vote in votes] if details else [], "i"))
        parts["left"].append(_packed([_LEFT_SIGN[vote.left] for vote in votes] if details else [], "b"))
    if IdIndex(vote_ids).has_repeats:
        raise FaultyFileError
    joined = {name: np.concatenate(blocks) for name, blocks in parts.items()}
    why = ReasonColumns(list(reasons), joined.pop("reason_vote"), joined.pop("reason"))
    return VoteColumns(battle_ids=battle_ids, voters=list(voters), reasons=why, **joined)


def _reasons_given(votes: list[Vote], first_place: int) -> list[tuple[int, str]]:
    return [
        (place, name)
        for place, vote in enumerate(votes, first_place)
        if vote.reasons
        for name in dict.fromkeys(vote.reasons)
    ]


def _record_blocks(path: Path, kind: type[Record]) -> Iterator[list[Record]]:
    """The file's records in blocks. The first block is empty, so that an empty file still makes columns."""
    decoder = line_decoder(kind)
    yield []
    with open_bytes(path) as file:
        mark = codecs.BOM_UTF8
        while block := file.read(BLOCK_BYTES):
            last_line = block.rfind(b"\n") + 1
            block += file.readline(MAX_LINE_BYTES + 1)
            if len(block) - last_line > MAX_LINE_BYTES:
                raise FaultyFileError
            block, mark = block.removeprefix(mark), b""
            records = _decode_block(decoder, block)
            if b"\\" in block and ESCAPED_NUL in block and any(map(holds_nul, records)):
                raise FaultyFileError
            yield records


def _decode_block(decoder: msgspec.json.Decoder[Record], block: bytes) -> list[Record]:
    try:
        records = decoder.decode_lines(block)
        # decode_lines takes any white space for a line end, so a count that is off needs a closer look.
        if len(records) == np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")):
            return records
        return [decoder.decode(line) for line in block.split(b"\n") if line.strip(JSON_SPACE)]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise FaultyFileError from None


def _numbering() -> defaultdict[Key, int]:
    """A mapping that gives each new key the next number."""
    return defaultdict(itertools.count().__next__)


def _packed(values: Sequence[float], code: str) -> Any:
    # Quicker than np.array, which looks at each value twice.
    return np.frombuffer(struct.pack(f"{len(values)}{code}", *values), code)


def _style_counts(styles: list[Style]) -> Integers:
    lengths = _packed([style.length for style in styles], "i")
    marks = _packed([style.markdown for style in styles], "i")
    lists = _packed([style.lists for style in styles], "i")
    headers = _packed([style.headers for style in styles], "i")
    return np.array([lengths, marks, lists, headers])
