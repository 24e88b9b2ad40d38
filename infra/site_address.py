"""Links to the site, from a job or a command that has no request to take the address from."""

from pathlib import Path

from django.conf import settings

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def remember_address(address: str) -> None:
    _note().write_text(address, "utf-8")


def full_link(path: str) -> str:
    """Without ARENA_URL, where `arena serve` last listened."""
    if settings.ARENA_URL:
        return f"{settings.ARENA_URL}{path}"
    return f"{_note().read_text('utf-8') if _note().exists() else DEFAULT_ADDRESS}{path}"


def _note() -> Path:
    return Path(settings.ARENA_DATA_DIR, "run", "address")
