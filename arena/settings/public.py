"""The public pages, the downloads and the API."""

import re

from django.core.exceptions import ImproperlyConfigured

from arena.environment import contact_link, file, flag, number, text, web_address
from arena.settings.accounts import ALLAUTH_TRUSTED_PROXY_COUNT

ARENA_KEEP_NIGHTS = number("ARENA_KEEP_NIGHTS", 30, high=100_000)
ARENA_KEEP_MONTHLY = flag("ARENA_KEEP_MONTHLY", True)
ARENA_KEEP_ROUNDS = flag("ARENA_KEEP_ROUNDS", True)

LOGO_TYPES = {".svg": "image/svg+xml", ".png": "image/png", ".webp": "image/webp", ".jpg": "image/jpeg"}
ARENA_LOGO = file("ARENA_LOGO", LOGO_TYPES)
ARENA_CONTACT = contact_link("ARENA_CONTACT")
ARENA_SOURCE_URL = web_address("ARENA_SOURCE_URL")
ARENA_API_PER_MINUTE = number("ARENA_API_PER_MINUTE", 300, low=1)

ARENA_CURRENCY = text("ARENA_CURRENCY", "USD").upper()
if not re.fullmatch("[A-Z]{3}", ARENA_CURRENCY):
    raise ImproperlyConfigured(f"ARENA_CURRENCY is {ARENA_CURRENCY!r}. Set it to a code such as USD or EUR.")

# They go into a header, so nothing but a site's address may pass. A wildcard needs a domain under it.
_SITE = r"https?://(\*\.(?=[^.]+\.))?[a-z0-9-]+(\.[a-z0-9-]+)*(:[0-9]{1,5})?"
_sites = text("ARENA_FRAME_ANCESTORS").lower().replace(",", " ").split()
ARENA_FRAME_ANCESTORS = [site.removesuffix("/") for site in _sites]
for _ancestor in ARENA_FRAME_ANCESTORS:
    if not re.fullmatch(_SITE, _ancestor):
        raise ImproperlyConfigured(
            f"ARENA_FRAME_ANCESTORS holds {_ancestor!r}. List sites without a path, separated by commas, "
            "as in https://example.org,https://*.example.net."
        )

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
