"""A loopback proxy that cuts connections: within a request, before its reply, or within the reply."""

import random
import socket
import socketserver
import threading
from contextlib import suppress

from tests.support.slow_link import SlowLink


class FlakyLink(SlowLink):
    """Each block that it carries, in either direction, is the last with the chance `rate`."""

    def __init__(self, port, rate):
        super().__init__(port)
        self.RequestHandlerClass = _Cutter
        self.rate, self.chance = rate, random.Random(1)
        self.cuts = {"request": 0, "reply": 0}


class _Cutter(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as server:
            threading.Thread(target=self._carry, args=(self.request, server, "request"), daemon=True).start()
            self._carry(server, self.request, "reply")

    def _carry(self, source, target, direction):
        link = self.server
        with suppress(OSError):
            while data := source.recv(2**18):
                if link.chance.random() < link.rate:
                    link.cuts[direction] += 1
                    target.sendall(data[: len(data) // 2])
                    break
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
