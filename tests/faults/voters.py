"""Simulated voters who keep voting over HTTP and, like people, try again when a request fails."""

import random
import re
import threading
import time
from http.client import HTTPConnection, HTTPException

BALLOT = re.compile(r'<form\s+id="ballot"[^>]*\saction="/vote/(\w+)/"')
CSRF = "x" * 32


class Voters:
    def __init__(self, port, sessions):
        self.port, self.acknowledged, self.failures = port, {}, 0
        self._done = threading.Event()
        self._threads = [threading.Thread(target=self._keep_voting, args=[each]) for each in sessions]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _keep_voting(self, session):
        chance, page = random.Random(session), self._insist(session, "GET", "/vote/")
        while page:
            token, choice = BALLOT.search(page)[1], chance.choice(["left", "right", "tie"])
            if page := self._insist(session, "POST", f"/vote/{token}/", f"ahead=1&choice={choice}"):
                self.acknowledged[token] = choice
            time.sleep(0.2)

    def _insist(self, session, method, path, body=None):
        headers = {
            "Cookie": f"sessionid={session}; csrftoken={CSRF}",
            "X-CSRFToken": CSRF,
            "HX-Request": "true",
            "Content-Type": "application/x-www-form-urlencoded",
        }
        while not self._done.is_set():
            connection = HTTPConnection("127.0.0.1", self.port, timeout=20)
            try:
                connection.request(method, path, body, headers)
                if (response := connection.getresponse()).status == 200:
                    return response.read().decode()
            except (OSError, HTTPException):
                pass
            finally:
                connection.close()
            self.failures += 1
            time.sleep(0.2)
        return None
