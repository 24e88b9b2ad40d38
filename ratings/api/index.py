"""Where the API begins and ends."""

from typing import NoReturn

from django.conf import settings
from msgspec import Struct
from rest_framework.exceptions import NotFound

from ratings.api.endpoint import Call, Endpoint

LINKS = ("leaderboard", "snapshots", "boards", "models", "categories", "dimensions", "rounds", "dumps")


class Index(Struct):
    name: str
    requests_per_minute: int
    links: dict[str, str]


class Root(Endpoint):
    """The site's name, its rate limit and where everything is."""

    returns = Index

    def answer(self, call: Call) -> Index:
        links = {name: call.url(f"api_{name}") for name in (*LINKS, "schema", "docs")}
        return Index(settings.ARENA_NAME, settings.ARENA_API_PER_MINUTE, links)


class Unknown(Endpoint):
    def answer(self, call: Call) -> NoReturn:
        raise NotFound(f"There is no such endpoint. {call.url('api_root')} lists them.")
