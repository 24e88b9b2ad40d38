"""What every request must pass, and how one is refused.

There are limits on its size, and it may hold no text that a database would refuse. A refusal says why, in the
form that its sender can show.
"""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import DatabaseError, DataError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _
from psycopg.errors import DiskFull, ReadOnlySqlTransaction

from arena.branding import site
from arena.health import can_store
from infra.admin_pages import MAX_UPLOAD_BYTES

logger = logging.getLogger(__name__)
REPLACEMENT = "\N{REPLACEMENT CHARACTER}"
ROOM_FOR_FIELDS = 100_000
NO_ROOM = _("The server has no room to store that. Please try again later.")
NOT_AN_ID = "Field 'id' expected a number"


class IntakeMiddleware:
    """Django reads broken UTF-8 as U+FFFD, and this does the same for NUL in all but a form's fields.

    Those are left to the form, which refuses a NUL and gives back what was typed.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" in request.path:
            request.path, request.path_info = _without_nul(request.path), _without_nul(request.path_info)
        meta = request.META
        for key, value in meta.items():
            if type(value) is str and "\0" in value:
                meta[key] = value.replace("\0", "%00" if key == "QUERY_STRING" else "?")
        if "%00" in meta.get("QUERY_STRING", ""):
            meta["QUERY_STRING"] = meta["QUERY_STRING"].replace("%00", "%EF%BF%BD")
        if "\\000" in meta.get("HTTP_COOKIE", ""):  # a quoted cookie's way to spell it
            meta["HTTP_COOKIE"] = meta["HTTP_COOKIE"].replace("\\000", "?")
        if "'" in meta.get("HTTP_ACCEPT", ""):  # name*=charset''value, and Django fails on a false charset
            del meta["HTTP_ACCEPT"]
        response = self.get_response(request)
        # Sign-in takes an attempt that it cannot count for one too many.
        if response.status_code == 429 and request.path.startswith("/accounts/") and not can_store():
            return refuse(request, 503, str(NO_ROOM))
        return response

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        """Runs before the CSRF check, which is the first to read the body."""
        declared = str(request.META.get("CONTENT_LENGTH") or 0)
        if not (declared.isascii() and declared.isdigit() and len(declared) < 20):
            return refuse(request, 400, "The request does not say how long it is.")
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if int(declared) <= limit:
            return None
        if request.content_type == "multipart/form-data" and request.user.is_staff:
            if int(declared) <= MAX_UPLOAD_BYTES + ROOM_FOR_FIELDS:
                return None
            limit = MAX_UPLOAD_BYTES
        return refuse(request, 413, f"That is too large. The limit is {limit / 10**6:g} MB.")

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """For a full disk, and for a field that reaches the database without passing a form."""
        if isinstance(error, DataError | ValueError) and _has_nul_in_form(request):
            return refuse(request, 400, "A field contains a NUL character.")
        if isinstance(error, ValueError) and request.path.startswith("/admin/") and NOT_AN_ID in str(error):
            return refuse(request, 400, "A field that refers to a row holds something other than its number.")
        if isinstance(error, DatabaseError) and _disk_is_full(error):
            logger.error("Nothing can be stored: %s", error)
            return refuse(request, 503, str(NO_ROOM))
        return None


def _disk_is_full(error: DatabaseError) -> bool:
    if connection.vendor == "postgresql":
        return isinstance(error.__cause__, DiskFull | ReadOnlySqlTransaction)
    return not can_store()


def _without_nul(text: str) -> str:
    return text.replace("\0", REPLACEMENT)


def _has_nul_in_form(request: HttpRequest) -> bool:
    return any("\0" in text for name, values in request.POST.lists() for text in (name, *values))


def refuse(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": reason}, status=status)
    if request.headers.get("HX-Request") and not request.path.startswith("/admin/"):
        return HttpResponse(reason, "text/plain; charset=utf-8", status=status)
    # Without the request, whose session and query may be the very things that cannot be read.
    return HttpResponse(render_to_string("refused.html", site(request) | {"reason": reason}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    match exception:
        case DisallowedHost():
            reason = "This arena does not answer to that name. Its operator can set ARENA_URL."
        case RequestDataTooBig():
            reason = f"That is too large. The limit is {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 10**6:g} MB."
        case TooManyFieldsSent():
            reason = f"That has too many fields. The limit is {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,}."
        case TooManyFilesSent():
            reason = f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at a time, or a ZIP file."
        case _:
            reason = "That request could not be understood."
    return refuse(request, 400, reason)
