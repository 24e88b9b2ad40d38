"""The public pages, the downloads and the API."""

from arena.environment import contact_link, file, flag, number

ARENA_KEEP_NIGHTS = number("ARENA_KEEP_NIGHTS", 30, high=100_000)
ARENA_KEEP_MONTHLY = flag("ARENA_KEEP_MONTHLY", True)
ARENA_KEEP_ROUNDS = flag("ARENA_KEEP_ROUNDS", True)

LOGO_TYPES = {".svg": "image/svg+xml", ".png": "image/png", ".webp": "image/webp", ".jpg": "image/jpeg"}
ARENA_LOGO = file("ARENA_LOGO", LOGO_TYPES)
ARENA_CONTACT = contact_link("ARENA_CONTACT")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
}
