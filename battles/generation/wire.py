"""One exchange with an endpoint through the official client, with a deadline for the whole of it."""

import asyncio
import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from battles.generation.failures import CallFailed, Reach
from battles.generation.keys import read_key, without_key
from battles.models import Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI

Body = dict[str, Any]
# Gets the client's `with_streaming_response` view, and opens the response.
Request = Callable[[Any], Any]

MAX_REPLY_BYTES = 64 * 2**20
SHORTEST_SECRET = 16  # below it are stand-ins such as "ollama", which an answer may well contain
SETTING_REFUSALS = ("unsupported_parameter", "unsupported_value", "unknown_parameter")
UNKNOWN_MODEL = re.compile(r"model \S+ not found|(invalid|not a valid) model", re.IGNORECASE)  # sent as a 400


def exchange(endpoint: Endpoint, request: Request, seconds: float) -> Body:
    """The reply's JSON object. Raises CallFailed, without the client's error, which may hold the key."""
    import openai  # it takes over a second, which pages and other commands need not pay

    key = read_key(endpoint)
    try:
        raw = asyncio.run(_receive(_client(endpoint, key), request, seconds))
    except TimeoutError:
        raise CallFailed(f"No complete reply came within {seconds:.0f} s.", Reach.CALL) from None
    except openai.APIStatusError as error:
        raise _refusal(error.status_code, error.body, error.response.headers, key) from None
    except CallFailed:
        raise
    except Exception as error:  # once the headers are in, the transport's own errors come through
        cause = _quote(str(error.__cause__ or error), key) or type(error).__name__
        raise CallFailed(f"The connection failed: {cause}", Reach.CALL) from None
    return _parse(raw, key)


def _client(endpoint: Endpoint, key: str) -> "AsyncOpenAI":
    import openai

    # Whatever is left unset, the client takes from OPENAI_* variables and sends to any server.
    token = key or "none"
    headers: dict[str, Any] = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
    return openai.AsyncOpenAI(
        base_url=endpoint.base_url,
        api_key=token,
        default_headers={**headers, "Authorization": f"Bearer {token}"},
        max_retries=0,
        timeout=None,
        http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
    )


async def _receive(client: "AsyncOpenAI", request: Request, seconds: float) -> bytearray:
    """The client's own timeout is per read, so a server that trickles would never meet it."""
    raw = bytearray()
    async with client, asyncio.timeout(seconds), request(client.with_streaming_response) as response:
        async for chunk in response.iter_bytes():
            raw += chunk
            if len(raw) > MAX_REPLY_BYTES:
                raise CallFailed(f"The reply is larger than {MAX_REPLY_BYTES >> 20} MB.", Reach.PROMPT)
    return raw


def _parse(raw: bytearray, key: str) -> Body:
    text = raw.decode("utf-8-sig", "replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise CallFailed(f"The reply is not a whole JSON object: {_quote(text, key)}", Reach.CALL)
    if error := body.get("error"):
        code = error.get("code") if isinstance(error, dict) else None
        raise _refusal(code if isinstance(code, int) else 200, error, {}, key)
    if len(key) >= SHORTEST_SECRET and key in text:
        raise CallFailed("The reply contains the key, so it was dropped.", Reach.PROMPT)
    return body


def _refusal(status: int, error: object, headers: Mapping[str, str], key: str) -> CallFailed:
    details = error if isinstance(error, dict) else {}
    codes = (details.get("code"), details.get("type"))
    cause = f"The endpoint reported an error ({status}): {_quote(str(details.get('message') or error), key)}"
    if status == 401:  # its text often quotes the ends of the key
        return CallFailed("The endpoint refused the key (401).", Reach.MODEL)
    if 300 <= status < 400:
        return CallFailed(f"The endpoint redirects ({status}). Give its final address.", Reach.MODEL)
    if status in (402, 404, 405) or "insufficient_quota" in codes or UNKNOWN_MODEL.search(cause):
        return CallFailed(cause, Reach.MODEL)
    if any(code in SETTING_REFUSALS for code in codes):
        return CallFailed(f"{cause} Record an exception on the model's page.", Reach.MODEL)
    if status in (200, 408, 409, 429) or status >= 500:
        return CallFailed(cause, Reach.CALL, _seconds(headers.get("retry-after", "")))
    return CallFailed(cause, Reach.PROMPT)


def _seconds(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    with suppress(ValueError):
        return max(seconds, 0) if math.isfinite(seconds := float(retry_after)) else None
    with suppress(ValueError, TypeError, OverflowError):
        return max((parsedate_to_datetime(retry_after) - timezone.now()).total_seconds(), 0)
    return None


def _quote(text: str, key: str) -> str:
    """A server's words, fit for a terminal and a database."""
    words = " ".join(without_key(text[:2000], key).split())
    return "".join(filter(str.isprintable, words))[:300]
