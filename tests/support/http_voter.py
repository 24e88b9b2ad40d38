"""An invited voter who has only HTTP."""

import re

import httpx


class HttpVoter:
    def __init__(self, link):
        self.http = httpx.Client(base_url=link.partition("/join/")[0], follow_redirects=True, timeout=60)
        self.http.get(link)
        self.page = self._send(link, consent="on")

    def _send(self, address, **form):
        return self.http.post(
            address, data={"csrfmiddlewaretoken": self.http.cookies["csrftoken"], **form}
        ).raise_for_status()

    def vote(self, choice="left"):
        """False once there is nothing to judge. The round must keep its authors secret."""
        if action := re.search(r'<form\s+id="ballot"[^>]*\saction="([^"]+)"', self.page.text):
            self.page = self._send(action[1], choice=choice)
        return bool(action)
