"""The database, the files and the cache."""

import re
from importlib.util import find_spec
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from arena.environment import connection, text
from arena.settings.product import ARENA_DATA_DIR

DATABASES: dict[str, dict[str, Any]] = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ARENA_DATA_DIR / "arena.sqlite3"}
}
if text("DATABASE_URL"):
    DATABASES["default"] = connection(
        "DATABASE_URL",
        environ.Env.db_url_config,
        "postgres://user:password@host:5432/name",
        *("postgres", "postgresql", "psql", "pgsql", "sqlite"),
    )
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # SQLite has no row locks. IMMEDIATE makes writers queue, where DEFERRED makes them fail.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
else:
    # Django switches psycopg's prepared statements off. Only `infra.statements` uses them.
    DATABASES["default"].setdefault("OPTIONS", {})["prepare_threshold"] = 5


def _file_store() -> dict[str, Any]:
    options = {
        "bucket_name": (bucket := text("ARENA_S3_BUCKET")),
        "endpoint_url": (endpoint := text("ARENA_S3_ENDPOINT")) or None,
        "region_name": (region := text("ARENA_S3_REGION")) or None,
        "access_key": text("ARENA_S3_ACCESS_KEY") or None,
        "secret_key": text("ARENA_S3_SECRET_KEY") or None,
        "location": text("ARENA_S3_PREFIX").strip("/"),
    }
    if not any(options.values()):
        folder = {"location": ARENA_DATA_DIR / "files"}
        return {"BACKEND": "infra.file_store.folder.FolderStore", "OPTIONS": folder}
    if not re.fullmatch(r"[\w.-]{3,255}", bucket, re.ASCII):
        hint = f"ARENA_S3_BUCKET is {bucket!r}. Set it to the bucket's bare name, such as arena-files."
    elif endpoint and not re.fullmatch(r"https?://[\w.:\[\]-]+(/\S*)?", endpoint, re.ASCII):
        hint = "ARENA_S3_ENDPOINT must look like https://s3.example.org."
    elif not re.fullmatch(r"[A-Za-z0-9-]*", region):
        hint = f"ARENA_S3_REGION is {region!r}. It must look like eu-west-1."
    elif bool(options["access_key"]) != bool(options["secret_key"]):
        hint = "Set both ARENA_S3_ACCESS_KEY and ARENA_S3_SECRET_KEY, or neither."
    elif not (find_spec("storages") and find_spec("boto3")):
        hint = "ARENA_S3_BUCKET needs the s3 extra: `scripts/install --extra s3`, or `pip install '.[s3]'`."
    else:
        return {"BACKEND": "infra.file_store.bucket.BucketStore", "OPTIONS": options}
    raise ImproperlyConfigured(hint)


STORAGES = {
    "default": _file_store(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Holds the sign-in rate limits and forms' replies, which all servers share and no Redis outage may lose.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "KEY_FUNCTION": "infra.redaction.hashed_cache_key",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
    # Each web process counts API requests by itself, so that reading never needs a write.
    "api": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "KEY_FUNCTION": "infra.redaction.hashed_cache_key",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
}
