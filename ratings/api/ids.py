"""Ids for things whose names may hold anything. They are safe in a path, and the same in every snapshot."""

import hashlib
from urllib.parse import quote, unquote

from msgspec import json

from humaneval_ratings.leaderboard import BoardKey
from ratings.snapshots import key_of

PART = r"[A-Za-z0-9._~-]+"


def board_id(board: BoardKey) -> str:
    return hashlib.sha256(json.encode(key_of(board))).hexdigest()[:12]


def model_id(name: str) -> str:
    """Percent-encoding with ~ for %, since servers and proxies undo %2F and clients drop a bare ".."."""
    escaped = quote(name, safe="").replace("~", "%7E").replace("%", "~")
    return escaped if escaped.strip(".") else escaped.replace(".", "~2E")


def model_name(given_id: str) -> str:
    return unquote(given_id.replace("~", "%"))
