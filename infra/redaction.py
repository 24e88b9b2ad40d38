"""Keeping secrets and people's addresses out of logs, stored errors and cache keys."""

import ipaddress
import os
import re
from contextlib import suppress
from urllib.parse import unquote

from django.conf import settings
from django.utils.crypto import salted_hmac

HIDDEN = "[hidden]"
SHORTEST_SECRET = 6  # a shorter one would match ordinary words

_SECRET_VARIABLE = re.compile(r"^ARENA_KEY_|(?:SECRET|TOKEN|PASSWORD|_KEY)$")
_URL_PASSWORD = re.compile(r"(://[^\s/:]{0,200}:)(\S{1,500})(?=@)")
# Each keeps its first group and hides the rest.
_SECRET_SHAPES = [
    _URL_PASSWORD,
    re.compile(r"(/(?:setup|join|rejoin|confirm-email|password/reset/key)/)[^\s/'\"]+"),
    re.compile(r"(\?)[\w.%-]{1,100}=[^\s'\"]*"),  # a query can hold a sign-in code or a participant's id
    re.compile(r"(\bBearer )\S+", re.IGNORECASE),
    re.compile(r"(\b[A-Za-z0-9]{8}\.)[A-Za-z0-9]{32}\b"),  # an API token
    re.compile(r"()(?<![\w.+/:-])[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]+"),  # an email address
]
_IP_ADDRESS = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)|(?<!\w)[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}(?!\w)",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    for secret in sorted(_known_secrets(), key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    for shape in _SECRET_SHAPES:
        text = shape.sub(rf"\1{HIDDEN}", text)
    return _IP_ADDRESS.sub(_without_address, text)


def _known_secrets() -> set[str]:
    secrets = {settings.SECRET_KEY}
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name):
            secrets.add(value.strip())
        elif name.endswith("_URL") and (match := _URL_PASSWORD.search(value)):
            secrets |= {match[2], unquote(match[2])}
    return {secret for secret in secrets if len(secret) >= SHORTEST_SECRET}


def _without_address(match: re.Match[str]) -> str:
    for candidate in (match[0], match[0].removesuffix(":")):
        with suppress(ValueError):  # a time of day has the same shape
            ipaddress.ip_address(candidate)
            return "[address]" + match[0].removeprefix(candidate)
    return match[0]


def hashed_cache_key(key: str, prefix: str, version: int) -> str:
    """Rate limits are keyed by IP address, and none may be stored. The hash needs the secret key to test."""
    return salted_hmac("arena.cache", f"{prefix}:{version}:{key}", algorithm="sha256").hexdigest()
