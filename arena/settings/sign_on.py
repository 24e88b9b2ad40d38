"""The providers that people can sign in with."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from arena.environment import text, web_address
from arena.settings.accounts import OIDC_ISSUER

# Anyone can have an account with these, so they prove no membership.
OPEN_ISSUERS = {
    "google": ("Google", "https://accounts.google.com"),
    "huggingface": ("Hugging Face", "https://huggingface.co"),
}
OPEN_PROVIDERS = {"github", *OPEN_ISSUERS}
FIRST_ISSUER = "sso"


def _open_client(provider: str) -> dict[str, Any] | None:
    prefix = f"ARENA_{provider.upper()}"
    client = {"client_id": text(f"{prefix}_CLIENT_ID"), "secret": text(f"{prefix}_SECRET")}
    if any(client.values()) and not all(client.values()):
        raise ImproperlyConfigured(f"Set both {prefix}_CLIENT_ID and {prefix}_SECRET, or neither.")
    return client if all(client.values()) else None


def _issuer(provider: str, name: StrOrPromise, address: str, client: dict[str, Any]) -> dict[str, Any]:
    options = {"server_url": address, "oauth_pkce_enabled": True}
    return {"provider_id": provider, "name": name, "settings": options, **client}


def _own_issuer(
    provider: str, prefix: str, name: StrOrPromise, client_id: str, secret: str
) -> dict[str, Any]:
    if not client_id:
        raise ImproperlyConfigured(f"{prefix}_ISSUER needs {prefix}_CLIENT_ID too.")
    return _issuer(provider, name, text(f"{prefix}_ISSUER"), {"client_id": client_id, "secret": secret})


def _further_issuer(word: str) -> dict[str, Any]:
    prefix = f"ARENA_OIDC_{word}"
    if word.lower() in {*OPEN_PROVIDERS, FIRST_ISSUER}:
        raise ImproperlyConfigured(f"{prefix}_ISSUER: {word} is taken. Choose another word for it.")
    name = text(f"{prefix}_NAME", word.replace("_", " ").title())
    return _own_issuer(word.lower(), prefix, name, text(f"{prefix}_CLIENT_ID"), text(f"{prefix}_SECRET"))


_issuers = []
if OIDC_ISSUER:
    _name = text("ARENA_OIDC_NAME") or gettext_lazy("Single sign-on")
    _client = text("ARENA_OIDC_CLIENT_ID"), text("ARENA_OIDC_SECRET")
    _issuers.append(_own_issuer(FIRST_ISSUER, "ARENA_OIDC", _name, *_client))
for _variable in sorted(filter(text, os.environ)):
    if _named := re.fullmatch(r"ARENA_OIDC_([A-Z0-9_]+)_ISSUER", _variable):
        _issuers.append(_further_issuer(_named[1]))
for _provider, (_name, _address) in OPEN_ISSUERS.items():
    if _given := _open_client(_provider):
        _issuers.append(_issuer(_provider, _name, _address, _given))
if len({issuer["client_id"] for issuer in _issuers}) < len(_issuers):  # allauth tells them apart by it
    raise ImproperlyConfigured("Two sign-in providers have the same client id. Register another with one.")
_addresses = [issuer["settings"]["server_url"] for issuer in _issuers]

SOCIALACCOUNT_PROVIDERS: dict[str, dict[str, Any]] = {}
if _issuers:
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": _issuers}
if _given := _open_client("github"):
    _github = web_address("ARENA_GITHUB_URL")
    SOCIALACCOUNT_PROVIDERS["github"] = {"APPS": [_given], **({"GITHUB_URL": _github} if _github else {})}
    _addresses.append(_github or "https://github.com")
SIGN_ON_SCHEMES = sorted({f"{urlsplit(address).scheme}:" for address in _addresses})
