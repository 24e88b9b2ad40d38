"""The OpenAPI schema. drf-spectacular finds the routes and parameters, and msgspec describes the answers."""

import re
import threading
from collections.abc import Iterable
from functools import cache
from typing import Any, cast

from django.conf import settings
from django.urls import include, path
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from msgspec import json

from ratings.api.endpoint import Call, Endpoint, Error
from ratings.api.ids import PART

_describing = threading.Lock()

REFERENCE = "#/components/schemas/{name}"
ERRORS = {
    "400": "A parameter cannot be used.",
    "404": "There is no such thing, or nothing has been published yet.",
    "429": "Too many requests. Retry-After says how many seconds to wait.",
}
PATH_PARTS = {
    "snapshots": "The snapshot's name, or latest.",
    "dumps": "The dump's name, or latest.",
    "boards": "The board's id, from the list of boards.",
    "models": "The model's id: its name, percent-encoded with ~ for %. A name like heron-1.5 is its own id.",
    "rounds": "The round's id, from the list of rounds.",
}


class EndpointSchema(AutoSchema):
    @property
    def endpoint(self) -> Endpoint:
        return cast(Endpoint, self.view)

    def is_excluded(self) -> bool:
        return not hasattr(self.view, "returns")

    def get_operation_id(self) -> str:
        return re.sub(r"(?<=.)(?=[A-Z])", "_", type(self.view).__name__).lower()

    def get_auth(self) -> list[Any]:
        return []

    def get_override_parameters(self) -> list[Any]:
        parts = [
            OpenApiParameter(
                name, str, "path", description=PATH_PARTS[self.get_tags()[0]], pattern=f"^{PART}$"
            )
            for name in re.findall(r"{(\w+)}", self.path)
        ]
        return [*parts, self.endpoint.query] if self.endpoint.query().fields else parts

    def get_response_serializers(self) -> Any:
        (answer, error), _ = described([self.endpoint.returns, Error])
        return {
            "200": OpenApiResponse(answer, "The answer, with an ETag."),
            "304": OpenApiResponse(None, "It has not changed since the ETag in If-None-Match."),
            "414": OpenApiResponse(None, "The web server refused an address of more than 4 kB."),
            **{status: OpenApiResponse(error, meaning) for status, meaning in ERRORS.items()},
        }

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        for parameter in (operation or {}).get("parameters", ()):
            if parameter["in"] == "query" and not parameter.get("required"):
                parameter["allowEmptyValue"] = True
        return operation

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False  # a page describes itself


class Schema(Endpoint):
    def answer(self, call: Call) -> dict[str, Any]:
        return openapi()


def openapi() -> dict[str, Any]:
    with _describing:  # drf-spectacular loads its parts on first use, which two threads must not do at once
        return _document()


@cache
def _document() -> dict[str, Any]:
    routes = path("api/", include("ratings.api.urls"))
    document: dict[str, Any] = SchemaGenerator(patterns=[routes]).get_schema(public=True)  # type: ignore[no-untyped-call]
    views = [getattr(pattern.callback, "cls", None) for pattern in routes.url_patterns]
    _, components = described([Error, *(view.returns for view in views if view and hasattr(view, "returns"))])
    document["components"] = {"schemas": components}
    access = "Free and read-only, with no key."
    if settings.ARENA_ACCESS == "members":
        access = "Read-only, for members. A program sends a staff member's token."
    document["info"] |= {
        "title": f"{settings.ARENA_NAME} API",
        "description": (
            f"{access} The numbers are exactly those of leaderboard.json. "
            f"Each address may make {settings.ARENA_API_PER_MINUTE:,} requests a minute."
        ),
    }
    return document


def described(types: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
    """References to the types, and the components behind them. msgspec's Page_Model_ becomes ModelPage."""
    text = json.encode(json.schema_components(types, ref_template=REFERENCE))
    references, components = json.decode(re.sub(rb"Page(?:_|\[)([A-Za-z]+)(?:_|\])", rb"\1Page", text))
    return references, components
