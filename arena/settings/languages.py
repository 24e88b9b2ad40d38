"""The languages of the pages: those that are shipped, and the operator's own."""

from pathlib import Path

from django.conf import global_settings

from arena.environment import choice, text
from arena.settings.product import ARENA_DATA_DIR
from infra.catalogues import compile_folder

_SHIPPED = {
    "en": "English",
    "de": "Deutsch",
    "fr": "Français",
    "es": "Español",
    "zh-hans": "中文",
    "ar": "العربية",
}
OWN_LANGUAGES_DIR = ARENA_DATA_DIR / "languages"
SHIPPED_LOCALE_DIR = Path(__file__).resolve().parents[2] / "voting" / "locale"
_own = compile_folder(OWN_LANGUAGES_DIR, ARENA_DATA_DIR / "run" / "languages")
_names = _SHIPPED | {each.tag: each.name for each in _own if each.tag not in _SHIPPED}

# The language of commands, jobs and the admin. Were it ARENA_LANGUAGE, that would reach dumps and protocols.
LANGUAGE_CODE = "en"
LANGUAGES = list(_names.items())
MACHINE_MADE_LANGUAGES = [tag for tag in _SHIPPED if tag != LANGUAGE_CODE]
LANGUAGES_BIDI = [*global_settings.LANGUAGES_BIDI, *(each.tag for each in _own if each.right_to_left)]
LOCALE_PATHS = [*(each.locale_path for each in _own), SHIPPED_LOCALE_DIR]
ARENA_LANGUAGE = choice("ARENA_LANGUAGE", "", _names) if text("ARENA_LANGUAGE") else ""
