"""A mock OpenAI-compatible server on loopback. Its answers and faults are simulated."""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import arena.celery  # noqa: F401  (points tasks at the scratch folder's broker)
from battles.models import Contestant, Endpoint


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    trickle: float = 0
    cut_short: bool = False


def chat(content, finish_reason="stop", usage=None, **message):
    choice = {"finish_reason": finish_reason, "message": {"content": content, **message}}
    return Reply({"choices": [choice], "usage": usage or {"prompt_tokens": 4, "completion_tokens": 6}})


@dataclass
class Events:
    """A streamed reply. A step is a chunk to send, or a function to call before going on."""

    steps: list
    delay: float = 0


def piece(content=None, finish_reason=None, **delta):
    return {"choices": [{"delta": {"content": content, **delta}, "finish_reason": finish_reason}]}


def streamed(*steps, finish_reason="stop"):
    """A text among the steps is a piece of the answer."""
    chunks = [piece(step) if isinstance(step, str) else step for step in steps]
    return Events([*chunks, piece(finish_reason=finish_reason)])


def error(status, message="Something is wrong", headers=None, **details):
    return Reply({"error": {"message": message, **details}}, status, headers or {})


@dataclass
class Received:
    path: str
    headers: object
    body: dict
    at: float


class MockEndpoint(ThreadingHTTPServer):
    """Gives the replies in `script`, and then whatever `usual` makes of each request's body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.received = deque(), []
        self.usual = lambda body: chat(f"Answer number {sum(body['model'].encode())}")
        self.counting = threading.Lock()
        self.at_once = self.most_at_once = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add_model(self, name="aardvark-1", endpoint=None, **fields):
        served = Endpoint.objects.update_or_create(name="mock", base_url=self.url, defaults=endpoint)[0]
        return Contestant.objects.create(name=name, endpoint=served, **{"api_name": name, **fields})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        with server.counting:
            server.received.append(Received(self.path, self.headers, body, time.monotonic()))
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
            reply = server.script.popleft() if server.script else None
        reply = reply or server.usual(body)
        time.sleep(reply.delay)
        with server.counting:
            server.at_once -= 1
        with suppress(ConnectionError):
            if isinstance(reply, Events):
                self._stream(reply)
            else:
                self._send(reply)

    do_GET = do_POST

    def _stream(self, reply):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for step in reply.steps:
            if callable(step):
                step()
            else:
                self.wfile.write(f"data: {json.dumps(step)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, reply):
        data = reply.body.encode() if isinstance(reply.body, str) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        data = data[: len(data) // 2] if reply.cut_short else data
        for part in [data[n : n + 1] for n in range(len(data))] if reply.trickle else [data]:
            self.wfile.write(part)
            time.sleep(reply.trickle)

    def log_message(self, *_):
        pass
