"""One exchange with an endpoint through the official client, with a deadline for the whole of it."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from battles.generation.failures import CallFailed, Halted, Reach
from battles.generation.keys import SHORTEST_SECRET, read_key
from battles.generation.refusals import quote, refusal
from battles.generation.streams import Stream
from battles.models import Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI

Body = dict[str, Any]
# Gets the client's `with_streaming_response` view, and opens the response.
Request = Callable[[Any], Any]

MAX_REPLY_BYTES = 64 * 2**20
WATCH_SECONDS = 0.05


def exchange(endpoint: Endpoint, request: Request, seconds: float, stream: Stream | None = None) -> Body:
    """The reply's JSON object. Raises CallFailed, without the client's error, which may hold the key."""
    import openai  # it takes over a second, which pages and other commands need not pay

    key = read_key(endpoint)
    try:
        receiving = _receive(_client(endpoint, key), request, seconds, stream)
        if stream:
            stream.begin(key)
            receiving = _until_called_off(receiving, stream)
        raw = asyncio.run(receiving)
    except TimeoutError:
        raise CallFailed(f"No complete reply came within {seconds:.0f} s.", Reach.CALL) from None
    except openai.APIStatusError as error:
        raise refusal(error.status_code, error.body, error.response.headers, key) from None
    except (CallFailed, Halted):
        raise
    except Exception as error:  # once the headers are in, the transport's own errors come through
        if type(error) is openai.APIError:  # an event in a stream
            raise _refusal_in_body(error.body, key) from None
        cause = quote(str(error.__cause__ or error), key) or type(error).__name__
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


async def _receive(client: "AsyncOpenAI", request: Request, seconds: float, stream: Stream | None) -> bytes:
    """The client's own timeout is per read, so a server that trickles would never meet it."""
    async with client, asyncio.timeout(seconds), request(client.with_streaming_response) as response:
        # Some servers answer a request for a stream in one piece.
        if stream and "text/event-stream" in response.headers.get("content-type", "").lower():
            return await _read_events(response, stream)
        raw = bytearray()
        async for chunk in response.iter_bytes():
            raw += chunk
            if len(raw) > MAX_REPLY_BYTES:
                raise CallFailed(f"The reply is larger than {MAX_REPLY_BYTES >> 20} MB.", Reach.PROMPT)
        return bytes(raw)


async def _read_events(response: Any, stream: Stream) -> bytes:
    import openai

    async with await response.parse(to=openai.AsyncStream[object]) as chunks:
        async for chunk in chunks:
            stream.add(chunk)
    return json.dumps(stream.as_body()).encode()


async def _until_called_off(receiving: Coroutine[Any, Any, bytes], stream: Stream) -> bytes:
    """On Halted, `asyncio.run` cancels the call. That closes the connection, and the server stops writing."""
    task = asyncio.create_task(receiving)
    while not task.done():
        stream.allowance.wait()
        await asyncio.wait([task], timeout=WATCH_SECONDS)
    return task.result()


def _refusal_in_body(error: object, key: str) -> CallFailed:
    code = error.get("code") if isinstance(error, dict) else None
    return refusal(code if isinstance(code, int) else 200, error, {}, key)


def _parse(raw: bytes, key: str) -> Body:
    text = raw.decode("utf-8-sig", "replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    match body:
        case [{"error": _} as first, *_]:
            body = first
        case list():  # Together lists its models so
            body = {"data": body}
    if not isinstance(body, dict):
        raise CallFailed(f"The reply is not a whole JSON object: {quote(text, key)}", Reach.CALL)
    if error := body.get("error"):
        raise _refusal_in_body(error, key)
    if len(key) >= SHORTEST_SECRET and key in text:
        raise CallFailed("The reply contains the key, so it was dropped.", Reach.PROMPT)
    return body
