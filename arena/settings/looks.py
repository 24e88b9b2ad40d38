"""The operator's accent colour."""

from django.core.exceptions import ImproperlyConfigured

from arena.accent import accent_style
from arena.environment import text

ARENA_ACCENT = text("ARENA_ACCENT")
if ARENA_ACCENT:
    try:
        accent_style(ARENA_ACCENT)
    except ValueError as error:
        raise ImproperlyConfigured(f"ARENA_ACCENT is {ARENA_ACCENT!r}. {error}") from None
