"""Requests that are tried again until they get an answer. The arena makes each safe to repeat."""

import json
import random
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import httpx

from . import errors
from .replies import Reply
from .terminal import status_line

PREFIX = "/api/v1/manage/"
PASSING_STATUSES = (408, 429, 502, 503, 504)
REFUSALS: dict[int, type[errors.ArenaError]] = {
    401: errors.AuthenticationError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
}
# An address that has never answered is more likely wrong than down.
FIRST_CONTACT_SECONDS = 10
LONGEST_PAUSE = 5
TIMEOUT = httpx.Timeout(300, connect=10, write=60)


class TryAgainError(Exception):
    def __init__(self, cause: str, after: float = 0) -> None:
        super().__init__(cause)
        self.after = after


class Connection:
    def __init__(self, url: str, token: str, patience: float) -> None:
        self.url = url.rstrip("/").removesuffix(PREFIX.rstrip("/"))
        self._patience = patience
        self._has_connected = False
        self.http = httpx.Client(
            base_url=self.url + PREFIX, headers={"Authorization": f"Bearer {token}"}, timeout=TIMEOUT
        )

    def call(self, method: str, path: str, body: object = None, key: str | None = None, **query: Any) -> Any:
        headers = {"Idempotency-Key": key or uuid.uuid4().hex, "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body, default=str).encode()
        given = {name: value for name, value in query.items() if value is not None}
        return self.persist(lambda: self.once(method, path, params=given, content=content, headers=headers))

    def listing(self, path: str, **query: Any) -> Iterator[Reply]:
        offset = 0
        while True:
            page = self.call("GET", path, offset=offset, **query)
            yield from page.results
            offset += len(page.results)
            if page.next is None:
                return

    def once(self, method: str, path: str, **request: Any) -> Any:
        response = self.http.request(method, path, **request)
        self.check(response)
        try:
            return response.json(object_hook=Reply)
        except ValueError:
            if "json" in response.headers.get("Content-Type", "") or not response.content:
                raise TryAgainError("the answer was cut off") from None
            raise errors.ServerError(f"What answers at {self.url} is not an arena.") from None

    def persist(self, attempt: Callable[[], Any], advanced: Callable[[], bool] = lambda: False) -> Any:
        """`advanced` says whether a failed attempt got somewhere, which renews the patience."""
        if self.http.is_closed:
            raise errors.InputError("This Arena was closed at the end of its `with` block.")
        began, failures = time.monotonic(), 0
        while True:
            try:
                return attempt()
            except (httpx.UnsupportedProtocol, httpx.LocalProtocolError):
                raise errors.InputError(f"No request can be sent to {self.url} with that token.") from None
            except (httpx.TransportError, TryAgainError) as error:
                self._has_connected |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                if advanced():
                    began, failures = time.monotonic(), 0
                patience = (
                    self._patience if self._has_connected else min(self._patience, FIRST_CONTACT_SECONDS)
                )
                if time.monotonic() - began >= patience:
                    cause = str(error) or type(error).__name__
                    raise errors.UnreachableError(f"No answer from {self.url}: {cause}") from None
                pause = min(0.05 * 1.5 ** min(failures, 20), LONGEST_PAUSE) * random.uniform(0.5, 1)
                time.sleep(max(pause, min(getattr(error, "after", 0), patience)))
                failures += 1

    def check(self, response: httpx.Response) -> None:
        self._has_connected = True
        if response.is_success:
            return
        status, message = response.status_code, _message(response)
        if status in PASSING_STATUSES:
            after = response.headers.get("Retry-After", "")
            raise TryAgainError(message, int(after) if after.isdecimal() else 0)
        refusal = REFUSALS.get(status, errors.InputError if response.is_client_error else errors.ServerError)
        raise refusal(message, status)

    def watch(
        self,
        path: str,
        is_over: Callable[[Any], bool],
        in_words: Callable[[Any], str],
        timeout: float | None = None,
        longest_pause: float = 2,
    ) -> Any:
        """Ask again and again, more slowly as time passes."""
        began = time.monotonic()
        with status_line() as show:
            while not is_over(reply := self.call("GET", path)):
                show(in_words(reply))
                waited = time.monotonic() - began
                if timeout is not None and waited >= timeout:
                    raise errors.WaitTimeoutError(
                        f"Not finished after {timeout:g} seconds. {in_words(reply)}"
                    )
                pause = min(0.1 + waited / 10, longest_pause)
                time.sleep(pause if timeout is None else min(pause, timeout - waited))
        return reply

    def finish(self, job: Reply, doing: str, timeout: float | None = None) -> Reply:
        """Wait for a job, and raise its error if it has one."""

        def in_words(job: Reply) -> str:
            if job.state == "waiting":
                return f"{doing}: waiting for the arena's worker"
            return f"{doing}: {job.done:,} of {job.total:,}" if job.total else doing

        job = self.watch(f"jobs/{job.id}/", lambda job: job.state in ("done", "failed"), in_words, timeout)
        if job.state == "failed":
            raise errors.InputError(job.error)
        return Reply(job)


def _message(response: httpx.Response) -> str:
    if response.is_redirect:  # following it could hand the token to another host
        return (
            f"That address leads on to {response.headers.get('Location')}. Give the arena's own front page."
        )
    try:
        response.read()
        return str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return (
            f"{response.url.copy_with(query=None)} answered {response.status_code} {response.reason_phrase}."
        )
