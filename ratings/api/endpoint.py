"""What every endpoint shares: checked parameters, pages, ETags, CORS and the rate limit."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Generic, Self, TypeVar
from urllib.parse import urlsplit

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import get_conditional_response
from msgspec import Struct, json
from rest_framework import exceptions
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from infra.site_address import site_address
from ratings.api.queries import DEFAULT_LIMIT, Query
from ratings.api.throttle import PerMinute

Row = TypeVar("Row")
Item = TypeVar("Item")

CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "ETag, Retry-After"}
METHODS = "GET, HEAD, OPTIONS"
PREFLIGHT = {
    "Access-Control-Allow-Methods": METHODS,
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Max-Age": "86400",
}


class Error(Struct):
    """What went wrong, in a sentence."""

    detail: str


class Page(Struct, Generic[Item]):
    """A part of a list. `count` is the length of the whole; follow `next` until it is null."""

    count: int
    next: str | None
    previous: str | None
    results: list[Item]


class Pages(LimitOffsetPagination):
    """With the parameters as they were checked. DRF's own reading takes "2.0" for none at all."""

    def __init__(self, query: dict[str, Any]) -> None:
        self.query = query

    def get_limit(self, request: Request) -> int:
        return int(self.query.get("limit", DEFAULT_LIMIT))

    def get_offset(self, request: Request) -> int:
        return int(self.query.get("offset", 0))


@dataclass(frozen=True)
class Encoded:
    """An answer that is ready to send, and so can be kept."""

    body: bytes
    etag: str

    @classmethod
    def of(cls, body: bytes) -> Self:
        return cls(body, f'"{hashlib.sha256(body).hexdigest()}"')


@dataclass(frozen=True)
class Call:
    """A request, with the parameters that it gave."""

    request: Request
    query: dict[str, Any]

    @cached_property
    def _site(self) -> str:
        return site_address(self.request)

    def url(self, route: str, *arguments: str) -> str:
        return self._site + _path(route, *arguments)

    def matches(self, **values: object) -> bool:
        """Whether each parameter of these names is absent, or has that value."""
        return all(self.query.get(name, value) == value for name, value in values.items())

    def page(self, rows: Sequence[Row] | QuerySet[Any, Row], describe: Callable[[Row], Item]) -> Page[Item]:
        pages = Pages(self.query)
        chosen: list[Row] = pages.paginate_queryset(rows, self.request) or []  # type: ignore[arg-type]
        return Page(
            count=pages.count or 0,
            next=self._on_site(pages.get_next_link()),
            previous=self._on_site(pages.get_previous_link()),
            results=[describe(row) for row in chosen],
        )

    def _on_site(self, link: str | None) -> str | None:
        """Under ARENA_URL, whichever host the request named."""
        return link and f"{self._site}{self.request.path}?{urlsplit(link).query}"


@lru_cache(maxsize=8192)
def _path(route: str, *arguments: str) -> str:
    """A page of results holds hundreds of links."""
    return reverse(route, args=arguments)


class Endpoint(APIView):
    """A subclass gives `answer`, and for the schema what it `returns` and the `query` that it takes."""

    authentication_classes = permission_classes = parser_classes = ()
    throttle_classes = (PerMinute,)
    http_method_names = ["get", "head", "options"]
    returns: Any
    query: type[Query] = Query
    answer: Callable[..., object]

    def get(self, request: Request, **parts: str) -> HttpResponse:
        answer = self.answer(Call(request, self._parameters(request)), **parts)
        encoded = answer if isinstance(answer, Encoded) else Encoded.of(json.encode(answer))
        headers = {"ETag": encoded.etag, "Cache-Control": "public, max-age=60"}
        response = HttpResponse(encoded.body, content_type="application/json", headers=headers)
        return get_conditional_response(request, encoded.etag, response=response) or response

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return HttpResponse(status=204, headers=PREFLIGHT)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """There is one format, whatever was asked for."""
        return JSONRenderer(), JSONRenderer.media_type

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Allow": METHODS, **CORS}

    def _parameters(self, request: Request) -> dict[str, Any]:
        """An empty parameter counts as absent, as a form sends those."""
        if not request.META.get("QUERY_STRING") and not self.query.needs_parameters:
            return {}
        checked = self.query(data={name: value for name, value in request.query_params.items() if value})
        if not checked.is_valid():
            raise exceptions.ParseError(" ".join(f"{name}: {why[0]}" for name, why in checked.errors.items()))
        return dict(checked.validated_data)
