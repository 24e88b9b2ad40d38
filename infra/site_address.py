"""The site's address, for links that are read elsewhere."""

from pathlib import Path

from django.conf import settings
from django.http import HttpRequest

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def site_address(request: HttpRequest) -> str:
    return str(settings.ARENA_URL) or request.build_absolute_uri("/").rstrip("/")


def remember_address(address: str) -> None:
    _note().write_text(address, "utf-8")


def full_link(path: str) -> str:
    """For a job or a command, which has no request. Without ARENA_URL, where `arena serve` last listened."""
    if settings.ARENA_URL:
        return f"{settings.ARENA_URL}{path}"
    return f"{_note().read_text('utf-8') if _note().exists() else DEFAULT_ADDRESS}{path}"


def _note() -> Path:
    return Path(settings.ARENA_DATA_DIR, "run", "address")
