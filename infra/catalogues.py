"""Reading and compiling an operator's .po files, as an installed arena has no gettext."""

import gettext
import re
from dataclasses import dataclass
from pathlib import Path

import polib
from django.conf.locale import LANG_INFO
from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import to_locale

from humaneval_ratings.files import replacing

TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}")
NAME_HEADER = "X-Language-Name"
DIRECTION_HEADER = "X-Direction"
ENGLISH_PLURALS = "nplurals=2; plural=(n != 1);"
PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%[sd%]?|\{\w*\}?|\}")


@dataclass(frozen=True)
class Catalogue:
    tag: str
    name: str
    right_to_left: bool
    locale_path: Path  # for LOCALE_PATHS


def compile_folder(sources: Path, compiled: Path) -> list[Catalogue]:
    """Each gets a locale path of its own, so that what a removed file left behind is never read."""
    found = [_compile(path, compiled) for path in sorted(sources.glob("[!.]*.po"))]
    return [each for each in found if each]


def tag_of(name: str) -> str:
    return name.lower().replace("_", "-")


def own_name(tag: str) -> str:
    """What its speakers call it, as far as Django knows."""
    name = str(LANG_INFO.get(tag, {}).get("name_local", tag))
    return name[0].upper() + name[1:]


def _compile(path: Path, compiled: Path) -> Catalogue | None:
    """None while nothing is translated, as its readers are better off with the arena's default."""
    tag = tag_of(path.stem)
    try:
        if not TAG.fullmatch(tag):
            raise ValueError("name it for its language, as in nl.po or pt-br.po")
        messages = _read(path)
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"Cannot use {path}: {error}.") from None
    if not messages.translated_entries():
        return None
    target = compiled / tag / to_locale(tag) / "LC_MESSAGES" / "django.mo"
    content = messages.to_binary()
    # Written only on a change, so that the arena still starts on a full disk.
    if not target.exists() or target.read_bytes() != content:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            scratch.write_bytes(content)
    name = messages.metadata.get(NAME_HEADER) or own_name(tag)
    return Catalogue(tag, name, messages.metadata.get(DIRECTION_HEADER) == "rtl", compiled / tag)


def _read(path: Path) -> polib.POFile:
    messages = polib.pofile(path.read_text("utf-8-sig"), encoding="utf-8")
    messages.metadata["Content-Type"] = "text/plain; charset=UTF-8"
    rule = messages.metadata.setdefault("Plural-Forms", ENGLISH_PLURALS)
    parts = re.fullmatch(r"nplurals\s*=\s*(\d+)\s*;\s*plural=([^;]+);?", rule)
    if parts is None:
        raise ValueError(f"its Plural-Forms must look like {ENGLISH_PLURALS!r}")
    gettext.c2py(parts[2])  # raises ValueError on a rule that it cannot follow
    for entry in messages.translated_entries():
        if entry.msgid_plural and len(entry.msgstr_plural) != int(parts[1]):
            raise ValueError(f"the translation of {entry.msgid!r} needs {parts[1]} plural forms")
        _check_placeholders(entry)
    return messages


def _check_placeholders(entry: polib.POEntry) -> None:
    """A wrong one would otherwise show only as an error on some rare page."""
    known = set(PLACEHOLDER.findall(entry.msgid + " " + entry.msgid_plural))
    if not known:
        return
    for text in (entry.msgstr, *entry.msgstr_plural.values()):
        if unknown := set(PLACEHOLDER.findall(text)) - known - {"%%"}:
            raise ValueError(
                f"the translation of {entry.msgid!r} has {min(unknown)}, which the English lacks. "
                "Keep the placeholders as they are, and write a percent sign as %%"
            )
