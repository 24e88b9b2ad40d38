"""Saying why a request was refused, in the form that its sender can show."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from arena.context import site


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
            reason = "Send one file at a time."
        case _:
            reason = "That request could not be understood."
    return refuse(request, 400, reason)
