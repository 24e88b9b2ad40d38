import time
from typing import Any

from django.conf import settings
from django.core.cache import caches
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle


class PerMinute(BaseThrottle):
    """One counter for each address and minute. DRF's own throttle copies a list of times at each request."""

    scope = ""

    def limit(self) -> int:
        return int(settings.ARENA_API_PER_MINUTE)

    def allow_request(self, request: Request, view: Any) -> bool:
        counts, key = caches["api"], f"{self.scope}{self.get_ident(request)} {time.time() // 60}"
        try:
            count = counts.incr(key)
        except ValueError:
            counts.set(key, count := 1, timeout=60)
        return bool(count <= self.limit())

    def wait(self) -> float:
        return 60 - time.time() % 60
