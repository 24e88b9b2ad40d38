"""Where the write API begins: whose token this is, and the schema, made from the routes' annotations."""

import re
from datetime import datetime
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from msgspec import Struct

from ratings.api.endpoint import Call, Endpoint, Error
from ratings.api.schema import described
from remote.api.routes import CUT_OFF, KEY_HEADER, Operation, Route, StaffCall
from remote.models import Token

PREFIX = "/api/v1/manage/"
ERRORS = {
    "400": "The request cannot be carried out. Nothing was stored.",
    "401": "The token is missing, wrong, expired or revoked.",
    "403": "The token is read-only, or its user lacks a permission.",
    "404": "There is no such thing, as far as you may know.",
    "408": CUT_OFF,
    "409": f"The {KEY_HEADER} was used for another request.",
    "413": "The request is too large.",
    "429": "Too many requests. Retry-After says how many seconds to wait.",
    "503": "The database or the file store is out of reach. Try again.",
}
KEY = {
    "name": KEY_HEADER,
    "in": "header",
    "schema": {"type": "string"},
    "description": "Any text that is new. Sent again with it, a request makes no second job or invitation.",
}


class Identity(Struct):
    username: str
    read_only: bool
    expires_at: datetime | None
    permissions: list[str]
    schema: str


class Whoami(Route):
    def on_get(self, call: StaffCall) -> Identity:
        """Whose token this is, and what it may do."""
        token = cast(Token, call.request.auth)
        permissions = sorted(
            each for each in call.user.get_all_permissions() if each.startswith(("battles.", "voting."))
        )
        return Identity(
            call.user.username, token.read_only, token.expiry_date, permissions, call.url("manage_schema")
        )


@csrf_exempt
def unknown(request: HttpRequest) -> JsonResponse:
    detail = f"There is no such route. Each ends in a slash, and {reverse('manage_schema')} lists them."
    return JsonResponse({"detail": detail}, status=404)


class Schema(Endpoint):
    """It needs no token, as it is the same for everyone."""

    routes: dict[str, type[Route]] = {}

    def answer(self, call: Call) -> dict[str, Any]:
        listed = [
            (route, view, *each) for route, view in self.routes.items() for each in view.operations().items()
        ]
        types = [Error, *(kind for *_, operation in listed for kind in _json_types(operation).values())]
        references, components = described(types)
        reference = dict(zip(types, references, strict=True))
        paths: dict[str, dict[str, Any]] = {}
        for route, view, method, operation in listed:
            address = PREFIX + route.replace("<str:id>", "{id}")
            paths.setdefault(address, {})[method] = {
                "operationId": f"{method}{re.sub('(?=[A-Z])', '_', view.__name__).lower()}",
                "tags": [route.partition("/")[0] or "token"],
                **_describe(address, operation, reference, components),
            }
        return {
            "openapi": "3.1.0",
            "info": {"title": f"{settings.ARENA_NAME} write API", "version": "1"},
            "paths": paths,
            "security": [{"token": []}],
            "components": {
                "schemas": components,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        }


def _json_types(operation: Operation) -> dict[str, Any]:
    types = operation.types
    return {
        part: types[part]
        for part in ("query", "body", "return")
        if types.get(part, bytes) not in (bytes, HttpResponseBase)
    }


def _describe(
    address: str, operation: Operation, reference: dict[Any, Any], components: dict[str, Any]
) -> dict[str, Any]:
    types = _json_types(operation)

    def content(kind: Any, otherwise: str) -> dict[str, Any]:
        if kind is None:
            return {otherwise: {"schema": {"type": "string", "format": "binary"}}}
        return {"application/json": {"schema": reference[kind]}}

    parameters: list[dict[str, Any]] = [KEY]
    if "{id}" in address:
        parameters.append(
            {
                "name": "id",
                "in": "path",
                "required": True,
                "schema": {"type": "string", "pattern": "^[0-9a-f]+$"},
            }
        )
    if "query" in types:
        query = components[types["query"].__name__]
        for name, schema in query["properties"].items():
            parameters.append(
                {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
            )
    responses = {
        "200": {"description": "What stands now.", "content": content(types.get("return"), "application/zip")}
    }
    responses |= {
        status: {"description": meaning, "content": content(Error, "")} for status, meaning in ERRORS.items()
    }
    description: dict[str, Any] = {
        "description": operation.description,
        "parameters": parameters,
        "responses": responses,
    }
    if "body" in operation.types:
        description["requestBody"] = {
            "required": True,
            "content": content(types.get("body"), "application/octet-stream"),
        }
    return description
