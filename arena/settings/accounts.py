"""Signing up and signing in."""

from urllib.parse import urlsplit

import environ

from arena.environment import choice, connection, flag, number, text
from arena.settings.product import ARENA_DEMO, ARENA_NAME, ARENA_URL

ARENA_ACCESS = choice(
    "ARENA_ACCESS", "guests" if ARENA_DEMO else "accounts", ("accounts", "guests", "members")
)
ARENA_GUEST_VOTES_PER_HOUR = number("ARENA_GUEST_VOTES_PER_HOUR", 240, low=1)
ARENA_GUEST_DAYS = number("ARENA_GUEST_DAYS", 30, low=2, high=400)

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
ACCOUNT_RATE_LIMITS = {
    "signup": f"{number('ARENA_SIGNUPS_PER_HOUR', 30, low=1)}/h/ip",
    "new_guest": f"{number('ARENA_GUESTS_PER_HOUR', 60, low=1)}/h/ip",
}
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
SOCIALACCOUNT_ADAPTER = "arena.accounts.SignOnAdapter"
SOCIALACCOUNT_AUTO_SIGNUP = False  # the sign-up form asks for consent
if not EMAIL_URL:
    SOCIALACCOUNT_FORMS = {"signup": "arena.accounts.SignOnForm"}
