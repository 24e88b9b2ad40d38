"""The public pages, the downloads and the API."""

from arena.environment import flag, number

ARENA_KEEP_NIGHTS = number("ARENA_KEEP_NIGHTS", 30, high=100_000)
ARENA_KEEP_MONTHLY = flag("ARENA_KEEP_MONTHLY", True)
ARENA_KEEP_ROUNDS = flag("ARENA_KEEP_ROUNDS", True)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
}
