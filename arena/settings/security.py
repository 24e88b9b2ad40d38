"""Hosts, TLS, cookies, sizes and the Content-Security-Policy."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from arena.environment import flag
from arena.settings.accounts import ALLAUTH_TRUSTED_PROXY_COUNT
from arena.settings.product import ARENA_DEMO, ARENA_URL
from arena.settings.sign_on import SIGN_ON_SCHEMES

_site = urlsplit(ARENA_URL)
if ARENA_URL and (_site.scheme not in ("http", "https") or not _site.hostname or _site.path):
    raise ImproperlyConfigured(f"ARENA_URL is {ARENA_URL!r}. It must look like https://arena.example.org.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([_site.hostname] if _site.hostname else [])]
CSRF_TRUSTED_ORIGINS = [ARENA_URL] if ARENA_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _site.scheme == "https"
SECURE_SSL_HOST = _site.netloc
SECURE_REDIRECT_EXEMPT = [r"^metrics$"]  # for a scraper on the same host
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if ALLAUTH_TRUSTED_PROXY_COUNT else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = flag("ARENA_HSTS_SUBDOMAINS", True)
if ARENA_DEMO:
    SESSION_COOKIE_NAME = "demo_sessionid"  # cookies ignore ports, and a real arena may share the host
DATA_UPLOAD_MAX_MEMORY_SIZE = 2_500_000  # the longest prompt, at 12 encoded bytes for each character
DATA_UPLOAD_MAX_NUMBER_FIELDS = 1000
DATA_UPLOAD_MAX_NUMBER_FILES = 50
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        # Browsers apply this to the redirect to a sign-in provider, whose address only its issuer knows.
        "form-action": ["'self'", *SIGN_ON_SCHEMES],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
