"""A loopback proxy that delays what it carries, as a phone's connection does."""

import socket
import socketserver
import threading
import time
from contextlib import suppress


class SlowLink(socketserver.ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False

    def __init__(self, port, seconds=0.15):
        super().__init__(("127.0.0.1", 0), _Carrier)
        self.target = ("127.0.0.1", port)
        self.seconds = seconds
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Carrier(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as server:
            threading.Thread(target=_carry, args=(self.request, server, 0), daemon=True).start()
            _carry(server, self.request, self.server.seconds)


def _carry(source, target, seconds):
    with suppress(OSError):
        while data := source.recv(2**20):
            time.sleep(seconds)
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
