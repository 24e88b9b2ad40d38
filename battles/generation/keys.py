"""Reading an endpoint's key, and keeping it out of everything that is stored or shown."""

import os
import re

from battles.generation.failures import CallFailed, Reach
from battles.models.endpoints import KEY_VARIABLE, Endpoint

TELLING_RUN = 6
SHORTEST_SECRET = 16  # below it are stand-ins such as "ollama", which an answer may well contain


def read_key(endpoint: Endpoint) -> str:
    """Empty for an endpoint that needs none."""
    name = endpoint.key_variable
    if not name:
        return ""
    if not re.match(KEY_VARIABLE, name):
        raise CallFailed("The key variable's name must start with ARENA_KEY_.", Reach.MODEL)
    key = os.environ.get(name, "").strip()
    if not key:
        raise CallFailed(f"{name} is not set in this process's environment.", Reach.MODEL)
    if not re.fullmatch(r"[!-~]+", key):
        raise CallFailed(f"{name} holds a space or another character that no key has.", Reach.MODEL)
    return key


def without_key(text: str, key: str) -> str:
    """Hide every word that holds a piece of the key: servers echo keys whole, cut short or starred out."""
    if not key:
        return text
    pieces = {key[start : start + TELLING_RUN] for start in range(max(len(key) - TELLING_RUN, 0) + 1)}
    return " ".join("[key]" if any(piece in word for piece in pieces) else word for word in text.split())


def before_key(text: str, key: str) -> str:
    """An unfinished text up to the key, or up to an ending that may become it."""
    if len(key) < SHORTEST_SECRET:
        return text
    if key in text:
        return text.partition(key)[0]
    for length in range(len(key) - 1, 0, -1):
        if text.endswith(key[:length]):
            return text[:-length]
    return text
