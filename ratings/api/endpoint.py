"""What every endpoint shares: checked parameters, pages, ETags, CORS, the rate limit and JSON errors."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Generic, Self, TypeVar

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.utils.cache import get_conditional_response
from msgspec import Struct, json
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.views import APIView

from dumps.listing import site_address
from ratings.api.queries import DEFAULT_LIMIT, Query
from ratings.api.throttle import PerMinute

logger = logging.getLogger(__name__)
Row = TypeVar("Row")
Item = TypeVar("Item")

CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "ETag, Retry-After"}
METHODS = "GET, HEAD, OPTIONS"
PREFLIGHT = {
    "Allow": METHODS,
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

    request: HttpRequest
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
        limit, offset = self.query.get("limit", DEFAULT_LIMIT), self.query.get("offset", 0)
        count = rows.count() if isinstance(rows, QuerySet) else len(rows)
        chosen: Iterable[Row] = rows[offset : offset + limit]
        return Page(
            count,
            self._page_url(offset + limit) if offset + limit < count else None,
            self._page_url(max(offset - limit, 0)) if offset else None,
            [describe(row) for row in chosen],
        )

    def _page_url(self, offset: int) -> str:
        query = self.request.GET.copy()
        query["offset"] = str(offset)
        return f"{self._site}{self.request.path}?{query.urlencode()}"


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
        answer = self.answer(Call(request._request, self._parameters(request)), **parts)
        encoded = answer if isinstance(answer, Encoded) else Encoded.of(json.encode(answer))
        headers = {"ETag": encoded.etag, "Cache-Control": "public, max-age=60"}
        response = HttpResponse(encoded.body, content_type="application/json", headers=headers)
        if "HTTP_IF_NONE_MATCH" in request._request.META:
            return get_conditional_response(request._request, encoded.etag, response=response) or response
        return response

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return HttpResponse(status=204, headers=PREFLIGHT)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """There is one format and no sign-in, so the limit is all there is to check."""
        self.check_throttles(request)

    def finalize_response(
        self, request: Request, response: HttpResponseBase, *args: Any, **kwargs: Any
    ) -> Any:
        for name, value in CORS.items():
            response[name] = value
        return response

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, SuspiciousOperation):
            exc = exceptions.ParseError("The request cannot be read. It may have too many parameters.")
        if isinstance(exc, exceptions.APIException):
            status, detail = exc.status_code, str(exc.detail)
        elif isinstance(exc, OperationalError | InterfaceError):
            logger.error("The API cannot reach the database: %s", exc)
            status, detail = 503, "The database is out of reach. Try again shortly."
        else:
            logger.error("The API failed at %s", self.request.path, exc_info=exc)
            status, detail = 500, "The server failed. The error has been logged."
        headers = {"Allow": METHODS, "Cache-Control": "no-store"}
        if wait := getattr(exc, "wait", None):
            headers["Retry-After"] = str(wait)
        return HttpResponse(json.encode(Error(detail)), "application/json", status, headers=headers)

    def _parameters(self, request: Request) -> dict[str, Any]:
        """An empty parameter counts as absent, as a form sends those."""
        if not request._request.META.get("QUERY_STRING"):
            return {}
        checked = self.query(data={name: value for name, value in request.query_params.items() if value})
        if not checked.is_valid():
            raise exceptions.ParseError(" ".join(f"{name}: {why[0]}" for name, why in checked.errors.items()))
        return dict(checked.validated_data)
