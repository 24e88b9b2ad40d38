"""Django's apps, middleware and templates."""

from pathlib import Path

from arena.environment import flag, stored_secret_key, text
from arena.settings.accounts import ARENA_REQUIRE_SECOND_FACTOR, EMAIL_URL
from arena.settings.languages import LANGUAGE_CODE, LANGUAGES, LOCALE_PATHS  # noqa: F401
from arena.settings.product import ARENA_DATA_DIR
from arena.settings.sign_on import SOCIALACCOUNT_PROVIDERS

DEBUG = flag("ARENA_DEBUG")
SECRET_KEY = text("ARENA_SECRET_KEY") or stored_secret_key(ARENA_DATA_DIR)
ROOT_URLCONF = "arena.urls"
CSRF_FAILURE_VIEW = "arena.resent_forms.csrf_failure"
WSGI_APPLICATION = "arena.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
INSTALLED_APPS = [
    "arena",
    "remote",
    "ratings",
    "dumps",
    "rounds",
    "voting",
    "battles",
    "arena.workspace.apps.WorkspaceConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "rest_framework",
    "rest_framework_api_key",
]
INSTALLED_APPS += [f"allauth.socialaccount.providers.{kind}" for kind in SOCIALACCOUNT_PROVIDERS]

MIDDLEWARE = [
    "arena.health.probe_middleware",
    "arena.intake.IntakeMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "voting.languages.VoterLocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "arena.access.members_middleware",
    "arena.access.guest_middleware",
    "arena.resent_forms.ResentFormMiddleware",
]
if ARENA_REQUIRE_SECOND_FACTOR:
    MIDDLEWARE.append("arena.staff.second_factor_middleware")
if EMAIL_URL or SOCIALACCOUNT_PROVIDERS:
    MIDDLEWARE.append("arena.accounts.OutageMiddleware")

# Templates and static files sit beside the package in a checkout, and inside it in a wheel.
_PACKAGE = Path(__file__).resolve().parents[1]
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # In a wheel they are this app's own. Listed twice, one that extends its namesake would extend itself.
        "DIRS": [] if _ASSETS == _PACKAGE else [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "arena.branding.site",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
