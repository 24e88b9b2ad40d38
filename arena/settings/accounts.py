"""Signing up and signing in."""

from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from arena.environment import connection, flag, number, text
from arena.settings.product import ARENA_NAME, ARENA_URL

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

ARENA_REQUIRE_SECOND_FACTOR = flag("ARENA_REQUIRE_SECOND_FACTOR")
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_ALLOW_UNVERIFIED_EMAIL = not text("EMAIL_URL")  # without mail, none can be verified
MFA_TOTP_ISSUER = ARENA_NAME
MFA_TOTP_TOLERANCE = 1  # half a minute either way, for a phone's clock and slow typing

EMAIL_URL = text("EMAIL_URL")
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
if EMAIL_URL:
    _schemes = set(environ.Env.EMAIL_SCHEMES) - {"dummymail"}
    globals().update(
        connection("EMAIL_URL", environ.Env.email_url_config, "smtp+tls://user:password@host:587", *_schemes)
    )
    EMAIL_TIMEOUT = 10
    DEFAULT_FROM_EMAIL = text("ARENA_EMAIL_FROM", f"arena@{urlsplit(ARENA_URL).hostname or 'localhost'}")
    ACCOUNT_SIGNUP_FIELDS.insert(1, "email*")
    ACCOUNT_LOGIN_METHODS = {"username", "email"}
    ACCOUNT_EMAIL_VERIFICATION = SOCIALACCOUNT_EMAIL_VERIFICATION = "mandatory"
    ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{ARENA_NAME}] "
    ACCOUNT_CHANGE_EMAIL = True

OIDC_ISSUER = text("ARENA_OIDC_ISSUER")
SOCIALACCOUNT_AUTO_SIGNUP = False  # the sign-up form asks for consent
if not EMAIL_URL:
    SOCIALACCOUNT_FORMS = {"signup": "arena.accounts.SignOnForm"}
if OIDC_ISSUER:
    _provider = {
        "provider_id": "sso",
        "name": text("ARENA_OIDC_NAME", "Single sign-on"),
        "client_id": text("ARENA_OIDC_CLIENT_ID"),
        "secret": text("ARENA_OIDC_SECRET"),
        "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True},
    }
    if not _provider["client_id"]:
        raise ImproperlyConfigured("ARENA_OIDC_ISSUER needs ARENA_OIDC_CLIENT_ID too.")
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}
