"""Signed-in clients on loopback that send one request after another, for a fixed time.

They share the machine with the server, so they speak just enough HTTP and cost little.
"""

import asyncio
import random
import re
import secrets
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

BALLOT = re.compile(rb'<form\s+id="ballot"[^>]*\saction="([^"]+)"')
LENGTH = re.compile(rb"\r\nContent-Length: (\d+)", re.IGNORECASE)


class Client:
    """Without `keep_alive`, each request has a connection of its own, as it does from nginx by default."""

    def __init__(self, port: int, session: str, *, keep_alive: bool = False) -> None:
        csrf = secrets.token_hex(16)
        self.port, self.ballot, self._keep_alive, self._writer = port, b"", keep_alive, None
        self._headers = (
            f"Host: 127.0.0.1:{port}\r\nCookie: sessionid={session}; csrftoken={csrf}\r\n"
            f"X-CSRFToken: {csrf}\r\nHX-Request: true\r\nAccept-Language: en-US,en;q=0.9\r\n"
            "Content-Type: application/x-www-form-urlencoded\r\n"
            f"Connection: {'keep-alive' if keep_alive else 'close'}\r\n"
        ).encode()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    async def send(self, path: bytes, form: bytes = b"") -> bytes:
        if self._writer is None:
            self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self.port)
        method = b"POST" if form else b"GET"
        self._writer.write(
            b"%s %s HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s"
            % (method, path, self._headers, len(form), form)
        )
        head = await self._reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise SystemExit(f"{path.decode()} answered {head.splitlines()[0].decode()}")
        body = await self._reader.readexactly(int(LENGTH.search(head)[1]))
        if not self._keep_alive:
            self.close()
        return body


async def vote(client: Client) -> None:
    """Vote, and have the next battle in hand."""
    if not client.ballot:
        client.ballot = BALLOT.search(await client.send(b"/vote/"))[1]
    page = await client.send(client.ballot, b"ahead=1&choice=" + random.choice([b"left", b"right", b"tie"]))
    client.ballot = (BALLOT.search(page) or BALLOT.search(await client.send(b"/vote/")))[1]


async def insert(client: Client) -> None:
    await client.send(b"/baseline/insert/", b"choice=left")


@dataclass
class Load:
    seconds: float
    waits: list[float]

    def __add__(self, other: "Load") -> "Load":
        return Load(self.seconds + other.seconds, self.waits + other.waits)

    @property
    def rate(self) -> float:
        return len(self.waits) / self.seconds

    def milliseconds(self, percentile: int) -> float:
        return 1000 * statistics.quantiles(self.waits, n=100)[percentile - 1]


def run_load(
    clients: Sequence[Client],
    act: Callable[[Client], Awaitable[None]],
    seconds: float,
    *,
    pause: float = 0,
    until: Callable[[], bool] = lambda: False,
) -> Load:
    waits: list[float] = []

    async def keep_acting(client: Client) -> None:
        while (began := time.perf_counter()) < start + seconds and not until():
            await act(client)
            waits.append(time.perf_counter() - began)
            if pause:
                await asyncio.sleep(random.uniform(0, 2 * pause))
        client.close()

    async def all_at_once() -> None:
        await asyncio.wait_for(asyncio.gather(*map(keep_acting, clients)), seconds + 60)

    start = time.perf_counter()
    asyncio.run(all_at_once())
    return Load(time.perf_counter() - start, waits)
