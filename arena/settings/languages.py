"""The languages of the pages."""

from pathlib import Path

LANGUAGE_CODE = "en"
LANGUAGES = [
    ("en", "English"),
    ("de", "Deutsch"),
    ("fr", "Français"),
    ("es", "Español"),
    ("zh-hans", "中文"),
    ("ar", "العربية"),
]

LOCALE_PATHS = [Path(__file__).resolve().parents[2] / "voting" / "locale"]
