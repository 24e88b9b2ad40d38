"""Telling from a provider's error whether to wait, to try another prompt, or to stop and say what to do."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from django.utils import timezone

from battles.generation.failures import CallFailed, RateLimited, Reach
from battles.generation.keys import without_key

SETTING_REFUSALS = ("unsupported_parameter", "unsupported_value", "unknown_parameter")
UNKNOWN_MODEL = re.compile(r"model \S+ not found|(invalid|not a valid) model", re.IGNORECASE)  # sent as a 400
# These are looked for first, as they may quote the prompt.
_ABOUT_THE_PROMPT = re.compile(
    r"content.?(filter|policy|management)|moderation|(input|prompt|content) was flagged|inappropriate"
    r"|safety (system|filter)|context.(length|window|size|limit)"
    r"|(prompt|input|request|message)s? (is |are )?too l",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"credit balance|insufficient.(quota|balance|credit|fund)|billing.hard.limit", re.IGNORECASE
)
_KEY_LIMIT = re.compile(r"key limit|(usage|spend\w*) limit", re.IGNORECASE)
_BAD_KEY = re.compile(r"api.key.(not valid|invalid|expired)|(invalid|incorrect) api.key", re.IGNORECASE)
_DAILY_LIMIT = re.compile(r"per.?day", re.IGNORECASE)
_SETTING = re.compile(r"temperature|system (role|message|prompt)|developer instruction", re.IGNORECASE)
_DELAY = re.compile(r"(?:retryDelay\W+|(?:retry|try again) in )(\d{1,6}(?:\.\d+)?) ?s", re.IGNORECASE)
_CHECK_KEY = "Check the variable that holds it, and restart the server and the workers."


def refusal(status: int, error: object, headers: Mapping[str, str], key: str) -> CallFailed:
    """`error` is the reply's body, or the part of it under "error"."""
    details = _details(error)
    everything = str(error)[:20_000]
    cause = f"The endpoint reported an error ({status}): {quote(_words(details) or str(error), key)}"
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(cause)):
        # Without the server's words, which may quote the key's ends.
        return CallFailed(f"The endpoint refused the key ({status}). {_CHECK_KEY}", Reach.MODEL)
    if 300 <= status < 400:
        return CallFailed(f"The endpoint redirects ({status}). Give its final address.", Reach.MODEL)
    if status == 402 or "insufficient_quota" in (details.get("code"), details.get("type")):
        return _lasting(cause, "Add credit at the provider.")
    if status in (404, 405) or UNKNOWN_MODEL.search(cause):
        return _lasting(cause, "Check the model's API name, and the endpoint's address and extra fields.")
    if status == 429:
        return _over_a_limit(cause, everything, headers)
    if status in (200, 408, 409) or status >= 500:
        return CallFailed(cause, Reach.CALL, _seconds(headers.get("retry-after", "")))
    if status == 413 or _ABOUT_THE_PROMPT.search(everything):
        return CallFailed(cause, Reach.PROMPT)
    if spent := _out_of_money(cause):
        return spent
    if (
        _SETTING.search(cause)
        or details.get("code") in SETTING_REFUSALS
        or details.get("type") in SETTING_REFUSALS
    ):
        return _lasting(cause, "Record an exception on the model's page.")
    return CallFailed(cause, Reach.UNKNOWN)


def _over_a_limit(cause: str, everything: str, headers: Mapping[str, str]) -> CallFailed:
    if spent := _out_of_money(cause):
        return spent
    seconds = _seconds(headers.get("retry-after", ""))
    # Gemini names a short delay even for a quota that is counted by the day.
    if seconds is None and "PerDay" not in everything and (delay := _DELAY.search(everything)):
        seconds = float(delay[1])
    if seconds is None and _DAILY_LIMIT.search(everything):
        return _lasting(cause, "The day's limit is used up: run it again tomorrow, or raise that limit.")
    return RateLimited(cause, Reach.CALL, seconds)


def _out_of_money(cause: str) -> CallFailed | None:
    if _NO_CREDIT.search(cause):
        return _lasting(cause, "Add credit at the provider.")
    if _KEY_LIMIT.search(cause):
        return _lasting(cause, "Raise the key's limit at the provider.")
    return None


def _lasting(cause: str, remedy: str) -> CallFailed:
    return CallFailed(f"{cause.rstrip('.')}. {remedy}", Reach.MODEL)


def _details(error: object) -> Mapping[str, object]:
    match error:
        case [{"error": dict(details)}, *_] | {"error": dict(details)} | dict(details):  # Gemini sends a list
            return details
    return {}


def _words(details: Mapping[str, object]) -> str:
    words = str(details.get("message") or "")
    match details:
        case {"metadata": {"raw": passed_on}}:  # OpenRouter's, from the provider behind it
            return f"{words}: {passed_on}"
    return words


def _seconds(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    with suppress(ValueError):
        return max(seconds, 0) if math.isfinite(seconds := float(retry_after)) else None
    with suppress(ValueError, TypeError, OverflowError):
        return max((parsedate_to_datetime(retry_after) - timezone.now()).total_seconds(), 0)
    return None


def quote(text: str, key: str) -> str:
    """A server's words, fit for a terminal and a database."""
    words = " ".join(without_key(text[:2000], key).split())
    return "".join(filter(str.isprintable, words))[:300]
