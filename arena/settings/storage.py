"""The database, the files and the cache."""

from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from arena.environment import text
from arena.settings.product import ARENA_DATA_DIR

_database = environ.Env.db_url_config(text("DATABASE_URL")) if text("DATABASE_URL") else None
DATABASES: dict[str, dict[str, Any]] = {
    "default": _database or {"ENGINE": "django.db.backends.sqlite3", "NAME": ARENA_DATA_DIR / "arena.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"].get("ENGINE") == "django.db.backends.sqlite3":
    # SQLite has no row locks. IMMEDIATE makes writers queue, where DEFERRED makes them fail.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
elif _database == {} or DATABASES["default"].get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host:5432/name.")

STORAGES = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": ARENA_DATA_DIR / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Holds only the sign-in rate limits, which all servers must share and which must outlast a Redis outage.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "KEY_FUNCTION": "arena.privacy.hashed_cache_key",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
    # Each web process counts API requests by itself, so that reading never needs a write.
    "api": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "KEY_FUNCTION": "arena.privacy.hashed_cache_key",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
}
