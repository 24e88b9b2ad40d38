"""What every route shares: the token, permissions, checked input, and doing a thing only once."""

import hashlib
import inspect
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import msgspec
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpResponse, HttpResponseBase, UnreadablePostError
from msgspec import Meta, Struct, json
from rest_framework import exceptions
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from humaneval_ratings.errors import InputError
from infra.locks import transaction_lock
from infra.value_checks import in_words
from ratings.api.endpoint import Call
from ratings.api.errors import Unavailable
from ratings.api.queries import DEFAULT_LIMIT, MAX_LIMIT
from ratings.api.throttle import PerMinute
from remote.models import Receipt, Token
from remote.tokens import BearerToken

logger = logging.getLogger(__name__)
Row = TypeVar("Row", bound=Model)
Handler = TypeVar("Handler", bound=Callable[..., object])

KEY_HEADER = "Idempotency-Key"
CUT_OFF = "The request was cut off. Send it again."


class Paged(Struct, kw_only=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0


class Changed(Struct):
    """How many rows this request changed. It is 0 when it is repeated."""

    changed: int


class Conflict(exceptions.APIException):
    status_code = 409


class CutOff(exceptions.APIException):
    status_code = 408
    default_detail = CUT_OFF


@dataclass(frozen=True)
class StaffCall(Call):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def read_only(self) -> bool:
        return cast(Token, self.request.auth).read_only

    def require(self, *permissions: str) -> None:
        if lacking := [each for each in permissions if not self.user.has_perm(each)]:
            raise exceptions.PermissionDenied(f"{self.user} lacks the permission {', '.join(lacking)}.")

    def log(self, row: Model, message: str) -> None:
        """In the row's history in the admin."""
        LogEntry.objects.log_actions(
            self.user.pk, [row], CHANGE, f"{message} With the token {self.request.auth}."
        )

    def once(self, rows: QuerySet[Row], make: Callable[[], Row]) -> Row:
        """What `make` makes or, if the request's key was seen before, what it made then."""
        if not (key := self.request.headers.get(KEY_HEADER)):
            with transaction.atomic():
                return make()
        with transaction.atomic():
            transaction_lock(f"receipt-{self.user.pk}-{digest(key)}", shared=False)
            if (receipt := self.receipt(key)) is None:
                return self.note(key, make())
            if receipt.request != self.fingerprint:
                raise Conflict(f"That {KEY_HEADER} was used for another request.")
            return found(rows.filter(pk=receipt.made), "thing any longer")

    @property
    def fingerprint(self) -> str:
        return digest(self.request.path, self.request.body)

    def receipt(self, key: str) -> Receipt | None:
        return Receipt.objects.filter(user=self.user, key=digest(key)).first()

    def note(self, key: str, made: Row, fingerprint: str = "") -> Row:
        what = {"request": fingerprint or self.fingerprint, "made": made.pk}
        Receipt.objects.update_or_create(user=self.user, key=digest(key), defaults=what)
        return made


def digest(*parts: str | bytes) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def found(rows: QuerySet[Row], what: str) -> Row:
    """What is hidden from this user is missing in the same words as what does not exist."""
    if (row := rows.first()) is None:
        raise exceptions.NotFound(f"There is no such {what}.")
    return row


def needs(*permissions: str) -> Callable[[Handler], Handler]:
    def mark(handler: Handler) -> Handler:
        handler.permissions = permissions  # type: ignore[attr-defined]
        return handler

    return mark


@dataclass(frozen=True)
class Operation:
    """A route's method. Its annotations say what `query` and `body` it takes, and what it returns."""

    handler: Callable[..., object]

    @property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @property
    def permissions(self) -> tuple[str, ...]:
        return cast(tuple[str, ...], getattr(self.handler, "permissions", ()))

    @property
    def description(self) -> str:
        needed = f" It needs the permission {' and '.join(self.permissions)}." if self.permissions else ""
        return (inspect.getdoc(self.handler) or "") + needed


class _PerMinute(PerMinute):
    """Far above the public API's limit, as an upload sends a request for each megabyte."""

    scope = "manage"

    def limit(self) -> int:
        return 20_000


class Route(APIView):
    """A subclass gives `on_get`, `on_post`, `on_put` or `on_delete`."""

    authentication_classes = (BearerToken,)
    permission_classes = parser_classes = ()
    throttle_classes = (_PerMinute,)

    @classmethod
    def operations(cls) -> dict[str, Operation]:
        handlers = {method: getattr(cls, f"on_{method}", None) for method in ("get", "post", "put", "delete")}
        return {method: Operation(handler) for method, handler in handlers.items() if handler}

    @property
    def allowed_methods(self) -> list[str]:
        return [method.upper() for method in self.operations()]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return JSONRenderer(), JSONRenderer.media_type

    def get(self, request: Request, **parts: str) -> HttpResponseBase:
        method = request.method or ""
        if (operation := self.operations().get(method.lower())) is None:
            raise exceptions.MethodNotAllowed(method)
        types = operation.types
        call = StaffCall(request, {})
        if call.read_only and method != "GET":
            raise exceptions.PermissionDenied("That token is read-only.")
        call.require(*operation.permissions)
        arguments: dict[str, object] = dict(parts)
        if "query" in types:
            given = {name: value for name, value in request.query_params.items() if value}
            arguments["query"] = query = _checked(
                lambda: msgspec.convert(given, types["query"], strict=False)
            )
            call.query.update(msgspec.structs.asdict(query))
        if "body" in types:
            data = _whole_body(request, keep=types["body"] is not bytes)
            decode = json.Decoder(types["body"]).decode
            arguments["body"] = data if types["body"] is bytes else _checked(lambda: decode(data or b"{}"))
        answer = _explaining(lambda: operation.handler(self, call, **arguments))
        if not isinstance(answer, HttpResponseBase):
            answer = HttpResponse(json.encode(answer), content_type="application/json")
        answer["Cache-Control"] = "no-store"
        return answer

    post = put = delete = options = get  # type: ignore[assignment]


def _whole_body(request: Request, *, keep: bool) -> bytes:
    """A request lives on until the garbage collector comes, so it must not keep a part of an upload."""
    try:
        data: bytes = request.body if keep else request.read()
    except UnreadablePostError:
        raise CutOff from None
    if "chunked" in request.headers.get("Transfer-Encoding", "").lower():
        raise exceptions.ParseError("The request must say how long it is, in Content-Length.")
    if len(data) < int(request.META.get("CONTENT_LENGTH") or 0):
        raise CutOff
    return data


def _checked(read: Callable[[], Any]) -> Any:
    try:
        given = read()
        if any("\0" in text for text in _texts(msgspec.to_builtins(given))):
            raise exceptions.ParseError("A field contains a NUL character.")
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        cause = str(error).replace("`$.", "`")
        if "matching regex" in cause:
            field = cause.rpartition(" - at ")[2]
            cause = f"{field} is not in the right form. A name is one line of text, with no space around it."
        raise exceptions.ParseError(cause) from None
    except RecursionError:
        raise exceptions.ParseError("The JSON is nested too deeply.") from None
    return given


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _explaining(act: Callable[[], object]) -> object:
    try:
        return act()
    except InputError as error:
        raise exceptions.ParseError(str(error)) from None
    except ValidationError as error:
        raise exceptions.ParseError(in_words(error)) from None
    except OSError as error:
        logger.error("The API cannot use the file store: %s", error)
        raise Unavailable("The file store is out of reach, or full. Try again shortly.") from None
