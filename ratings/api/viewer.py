"""The schema as a page. Swagger UI and Redoc would each need the Content-Security-Policy loosened."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from battles.visibility import public_models, public_rounds
from infra.site_address import site_address
from ratings import snapshots
from ratings.api.ids import board_id, model_id
from ratings.api.schema import ERRORS, openapi

Json = dict[str, Any]


@dataclass(frozen=True)
class Word:
    """A piece of a type, which links to the component of that name if it is one."""

    text: str
    is_component: bool = False


@require_safe
def viewer(request: HttpRequest) -> HttpResponse:
    document, examples = openapi(), _examples()
    context = {
        "info": document["info"],
        "site": site_address(request),
        "errors": ERRORS,
        "operations": [_operation(path, item["get"], examples) for path, item in document["paths"].items()],
        "components": [_component(*entry) for entry in sorted(document["components"]["schemas"].items())],
    }
    return render(request, "api/viewer.html", context)


def _examples() -> dict[str, str]:
    """A real value for each group's path, and for each required parameter, as far as the arena has one."""
    newest, model, round_ = snapshots.current(), public_models().first(), public_rounds().last()
    board = snapshots.opening_board(newest.boards) if newest else None
    leaders = [each.model for each in board.models] if board else []
    return {
        **dict(zip("ab", leaders, strict=False)),
        "snapshots": "latest",
        "dumps": "latest",
        "boards": board_id(board) if board else "",
        "models": model_id(model.name) if model else "",
        "rounds": round_.token if round_ else "",
    }


def _operation(path: str, operation: Json, examples: dict[str, str]) -> Json:
    example = examples.get(path.split("/")[3], "")
    parameters = operation.get("parameters", [])
    return {
        "id": operation["operationId"],
        "path": path,
        "example": example,
        "example_path": path.format(id=example, name=example),
        "description": operation["description"],
        "parameters": [
            each | {"type": _words(each["schema"]), "example": examples.get(each["name"], "")}
            for each in parameters
        ],
        "returns": _words(operation["responses"]["200"]["content"]["application/json"]["schema"]),
    }


def _component(name: str, schema: Json) -> Json:
    fields = {field: _words(kind) for field, kind in schema["properties"].items()}
    return {"name": name, "description": schema.get("description", ""), "fields": list(fields.items())}


def _words(schema: Json) -> list[Word]:
    if "$ref" in schema:
        return [Word(schema["$ref"].rpartition("/")[2], is_component=True)]
    if "anyOf" in schema:
        options = sorted(schema["anyOf"], key=lambda option: option.get("type") == "null")
        return [word for option in options for word in (Word("or"), *_words(option))][1:]
    if "items" in schema:
        return [Word("list of"), *_words(schema["items"])]
    if "additionalProperties" in schema:
        return [Word("map to"), *_words(schema["additionalProperties"])]
    return [Word(" | ".join(schema.get("enum", ())) or schema.get("format") or schema["type"])]
