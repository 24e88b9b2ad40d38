"""Looking at Redis from outside Celery."""

import json
import time
from dataclasses import dataclass

import redis
from django.conf import settings

QUEUE = "celery"


@dataclass(frozen=True)
class Backlog:
    messages: int
    oldest_seconds: float


def _client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1)


def refusal_by_redis() -> str | None:
    """What a Redis that answers has against our address. One that is down has said nothing."""
    try:
        with _client() as client:
            client.ping()
    except (redis.AuthenticationError, redis.ResponseError) as error:
        return str(error)
    except redis.RedisError:
        pass
    return None


def backlog() -> Backlog | None:
    """The messages that no worker has taken. None when Redis does not answer."""
    try:
        with _client() as client:
            messages, oldest = client.pipeline().llen(QUEUE).lindex(QUEUE, -1).execute()
    except redis.RedisError:
        return None
    sent_at = json.loads(oldest)["headers"].get("sent_at") if oldest else None
    return Backlog(messages, max(time.time() - sent_at, 0) if sent_at else 0)
