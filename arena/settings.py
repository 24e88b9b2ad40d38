"""Every setting comes from the environment; docs/settings.md lists them."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from arena.environment import choice, data_folder, flag, number, stored_secret_key, text

django_stubs_ext.monkeypatch()  # lets classes say ModelAdmin[Prompt] at run time

# The arena

ARENA_DATA_DIR = data_folder()
# A mark in the folder, not a variable, so that simulated votes cannot be served without their label.
ARENA_DEMO_MARK = ARENA_DATA_DIR / "demo"
ARENA_DEMO = ARENA_DEMO_MARK.exists()
ARENA_NAME = text("ARENA_NAME", "HumanEval Arena")
ARENA_URL = text("ARENA_URL").rstrip("/")
ARENA_DATA_LICENCE = text("ARENA_DATA_LICENCE", "CC BY 4.0")

ARENA_PROVISIONAL_HOURS = number("ARENA_PROVISIONAL_HOURS", 24.0, high=24 * 365)
ARENA_PROVISIONAL_VOTES = number("ARENA_PROVISIONAL_VOTES", 10)
ARENA_VOTES_PER_HOUR = number("ARENA_VOTES_PER_HOUR", 1200, low=1)
ARENA_SKIPS_PER_HOUR = number("ARENA_SKIPS_PER_HOUR", 120, low=1)
ARENA_QUALITY_PIPELINE = text("ARENA_QUALITY_PIPELINE", "voting.quality.pipeline.weigh")

ARENA_PAIRING_CAP = number("ARENA_PAIRING_CAP", 0.3, low=0.05, high=1)
ARENA_PAIRING_FLOOR = number("ARENA_PAIRING_FLOOR", 0.25, high=0.5)
ARENA_PAIRING_REPEATS = number("ARENA_PAIRING_REPEATS", 0.1, high=0.3)

ARENA_AD_HOC_PER_VOTER = number("ARENA_AD_HOC_PER_VOTER", 10)
ARENA_AD_HOC_PER_SITE = number("ARENA_AD_HOC_PER_SITE", 200)
ARENA_AD_HOC_SECONDS = number("ARENA_AD_HOC_SECONDS", 180, low=1, high=3600)

ARENA_PUBLISH_HOUR = number("ARENA_PUBLISH_HOUR", 0, high=23)
ARENA_WITHHOLD_TEXTS = flag("ARENA_WITHHOLD_TEXTS")
ARENA_SEED = number("ARENA_SEED", 42)
ARENA_BOOTSTRAP = number("ARENA_BOOTSTRAP", 100, low=40, high=10_000)
ARENA_RESAMPLE = choice("ARENA_RESAMPLE", "vote", ("vote", "battle", "prompt", "voter"))
ARENA_MIN_VOTES = number("ARENA_MIN_VOTES", 100)

# Django

DEBUG = flag("ARENA_DEBUG")
SECRET_KEY = text("ARENA_SECRET_KEY") or stored_secret_key(ARENA_DATA_DIR)
ROOT_URLCONF = "arena.urls"
WSGI_APPLICATION = "arena.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"

INSTALLED_APPS = [
    "arena",
    "ratings",
    "dumps",
    "voting",
    "battles",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django_htmx",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
if ARENA_DEMO:
    MIDDLEWARE.append("arena.demo.guests.guest_middleware")

# Templates and static files sit beside this package in a checkout, and inside it in a wheel.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "arena.context.site",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": []}},
}

# Database and files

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
    }
}

# Jobs

REDIS_URL = text("REDIS_URL")
CELERY_BROKER_URL = REDIS_URL or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
else:
    _QUEUE = ARENA_DATA_DIR / "run" / "queue"
    _QUEUE.mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_QUEUE),
        "data_folder_out": str(_QUEUE),
        "control_folder": str(ARENA_DATA_DIR / "run" / "queue-control"),
    }
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULE_FILENAME = str(ARENA_DATA_DIR / "run" / "beat")
# Asking often whether today's dump is missing survives downtime, which a nightly crontab does not.
_SWEEP_SECONDS = number("ARENA_SWEEP_SECONDS", 60, low=1, high=3600)
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": _SWEEP_SECONDS, "options": {"expires": _SWEEP_SECONDS * 5}}
    for task in ["ratings.tasks.publish_nightly", "battles.tasks.generate", "voting.tasks.sweep_questions"]
}

# Accounts

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "vote"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_SIGNUP_FORM_CLASS = "voting.forms.ConsentForm"
ACCOUNT_EMAIL_VERIFICATION = SOCIALACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_ADAPTER = "arena.accounts.AccountAdapter"
ACCOUNT_RATE_LIMITS = {"signup": f"{number('ARENA_SIGNUPS_PER_HOUR', 30, low=1)}/h/ip"}
ALLAUTH_TRUSTED_PROXY_COUNT = number("ARENA_TRUSTED_PROXIES", 0, high=10)

EMAIL_URL = text("EMAIL_URL")
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
if EMAIL_URL:
    globals().update(environ.Env.email_url_config(EMAIL_URL))
    if EMAIL_BACKEND.endswith("dummy.EmailBackend"):
        raise ImproperlyConfigured("EMAIL_URL must look like smtp+tls://user:password@host:587.")
    EMAIL_TIMEOUT = 10
    DEFAULT_FROM_EMAIL = text("ARENA_EMAIL_FROM", f"arena@{urlsplit(ARENA_URL).hostname or 'localhost'}")
    ACCOUNT_SIGNUP_FIELDS.insert(1, "email*")
    ACCOUNT_LOGIN_METHODS = {"username", "email"}
    ACCOUNT_EMAIL_VERIFICATION = SOCIALACCOUNT_EMAIL_VERIFICATION = "mandatory"
    ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{ARENA_NAME}] "
    ACCOUNT_CHANGE_EMAIL = True

_issuer = text("ARENA_OIDC_ISSUER")
SOCIALACCOUNT_AUTO_SIGNUP = False  # the sign-up form asks for consent
if _issuer:
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    _provider = {
        "provider_id": "sso",
        "name": text("ARENA_OIDC_NAME", "Single sign-on"),
        "client_id": text("ARENA_OIDC_CLIENT_ID"),
        "secret": text("ARENA_OIDC_SECRET"),
        "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
    }
    if not _provider["client_id"]:
        raise ImproperlyConfigured("ARENA_OIDC_ISSUER needs ARENA_OIDC_CLIENT_ID too.")
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}

# Security

_site = urlsplit(ARENA_URL)
if ARENA_URL and (_site.scheme not in ("http", "https") or not _site.hostname or _site.path):
    raise ImproperlyConfigured(f"ARENA_URL is {ARENA_URL!r}. It must look like https://arena.example.org.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([_site.hostname] if _site.hostname else [])]
CSRF_TRUSTED_ORIGINS = [ARENA_URL] if ARENA_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _site.scheme == "https"
if ARENA_DEMO:
    SESSION_COOKIE_NAME = "demo_sessionid"  # cookies ignore ports, and a real arena may share the host
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        # Browsers apply this to the redirect to a sign-in provider, whose address only its issuer knows.
        "form-action": ["'self'", *([f"{urlsplit(_issuer).scheme}:"] if _issuer else [])],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
}
