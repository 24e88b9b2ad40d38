"""The public pages, the downloads and the API."""

from arena.environment import contact_link, file, flag, number, web_address
from arena.settings.accounts import ALLAUTH_TRUSTED_PROXY_COUNT

ARENA_KEEP_NIGHTS = number("ARENA_KEEP_NIGHTS", 30, high=100_000)
ARENA_KEEP_MONTHLY = flag("ARENA_KEEP_MONTHLY", True)
ARENA_KEEP_ROUNDS = flag("ARENA_KEEP_ROUNDS", True)

LOGO_TYPES = {".svg": "image/svg+xml", ".png": "image/png", ".webp": "image/webp", ".jpg": "image/jpeg"}
ARENA_LOGO = file("ARENA_LOGO", LOGO_TYPES)
ARENA_CONTACT = contact_link("ARENA_CONTACT")
ARENA_SOURCE_URL = web_address("ARENA_SOURCE_URL")
ARENA_API_PER_MINUTE = number("ARENA_API_PER_MINUTE", 300, low=1)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "ratings.api.schema.EndpointSchema",
    "EXCEPTION_HANDLER": "ratings.api.errors.exception_handler",
    "NUM_PROXIES": ALLAUTH_TRUSTED_PROXY_COUNT,
}
SPECTACULAR_SETTINGS = {
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}
