"""Reading the environment and the data folder, with a hint for every bad value."""

import os
import re
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

Number = TypeVar("Number", int, float)


def text(name: str, default: str = "") -> str:
    """An empty variable counts as unset, as it does in a Compose file."""
    return os.environ.get(name, "").strip() or default


def choice(name: str, default: str, allowed: Collection[str]) -> str:
    value = text(name, default).lower()
    if value not in allowed:
        raise ImproperlyConfigured(f"{name} is {value!r}. Set it to one of: {', '.join(allowed)}.")
    return value


def flag(name: str, default: bool = False) -> bool:
    on, off = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
    return choice(name, str(default), on + off) in on


def number(name: str, default: Number, low: float = 0, high: float = 2**31) -> Number:
    kind, given = type(default), text(name, str(default))
    try:
        if low <= (value := kind(given)) <= high:
            return value
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise ImproperlyConfigured(f"{name} is {given!r}. Set it to {wanted} from {low} to {high}.")


def connection(
    name: str, parse: Callable[[str], dict[str, Any]], example: str, *schemes: str
) -> dict[str, Any]:
    """The settings that a URL stands for. No error repeats it, as it may hold a password."""
    with suppress(ValueError):
        if urlsplit(text(name)).scheme in schemes:
            return parse(text(name))
    raise ImproperlyConfigured(
        f"{name} must look like {example}. In a password, write / as %2F, # as %23 and ? as %3F."
    )


def data_folder() -> Path:
    folder = Path(text("ARENA_DATA_DIR") or user_data_path("humaneval-arena")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "run").mkdir(exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {folder} as the data folder ({error.strerror}). Set ARENA_DATA_DIR to another."
        ) from error
    return folder


def stored_secret_key(folder: Path) -> str:
    """The key in the data folder, made on first use. The lock lets several processes start at once."""
    path = folder / "secret_key"
    with FileLock(folder / "run" / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(64))
        return path.read_text().strip()


def file(name: str, suffixes: Collection[str]) -> Path | None:
    if not (given := text(name)):
        return None
    path, kinds = Path(given).expanduser().resolve(), ", ".join(suffixes)
    if not (path.is_file() and path.suffix.lower() in suffixes):
        raise ImproperlyConfigured(f"{name} is {given!r}. Set it to the path of a file: {kinds}.")
    return path


def web_address(name: str) -> str:
    given = text(name)
    if given and not re.fullmatch(r"https?://\S+", given):
        raise ImproperlyConfigured(f"{name} is {given!r}. Set it to an https:// address.")
    return given


def contact_link(name: str) -> str:
    given = text(name)
    if not given or re.fullmatch(r"https?://\S+", given):
        return given
    if re.fullmatch(r"(mailto:)?[^\s@:]+@[^\s@]+", given):
        return f"mailto:{given.removeprefix('mailto:')}"
    raise ImproperlyConfigured(f"{name} is {given!r}. Set it to an email address or an https:// address.")
