"""Serving the pages that are made from a snapshot. Each process keeps them ready to send."""

import hashlib
import re
from collections.abc import Callable
from functools import wraps

from django.contrib.messages import get_messages
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import GZipMiddleware
from django.shortcuts import render
from django.utils import translation
from django.utils.cache import (
    get_conditional_response,
    patch_cache_control,
    patch_vary_headers,
    set_response_etag,
)
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ratings.snapshots import OWN_RESULTS, newest_folder

# A new snapshot shows at once. This is how long an edit to a model's maker or licence can take.
KEPT_SECONDS = 60
# Django's own test overlooks "gzip;q=0".
TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))")

View = Callable[[HttpRequest], HttpResponse]

kept_pages = LocMemCache("pages", {"TIMEOUT": KEPT_SECONDS, "OPTIONS": {"MAX_ENTRIES": 200}})


class AddressError(Exception):
    """The address asks for something that is not there, or makes no sense."""

    def __init__(self, message: str, status: int = 404) -> None:
        super().__init__(message)
        self.status = status


def asks_for_own_results(request: HttpRequest) -> bool:
    """Those of a round, which only its organisers get."""
    return request.GET.get("snapshot", "").startswith(OWN_RESULTS)


def public_page(view: View) -> View:
    """For a view that is the same for all readers. It must print nothing personal, such as a CSRF token."""

    @require_safe
    @wraps(view)
    def serve(request: HttpRequest) -> HttpResponse:
        # A file is the same for everyone, and what it says of models must not be translated.
        language = "en" if request.GET.get("format") == "csv" else translation.get_language()
        try:
            with translation.override(language):
                return _answer(request, view)
        except AddressError as error:
            return render(request, "ratings/no_such.html", {"error": error}, status=error.status)

    return serve


def _answer(request: HttpRequest, view: View) -> HttpResponse:
    if asks_for_own_results(request):
        return never_cache(view)(request)
    folder = newest_folder()
    if folder is None or get_messages(request):
        return view(request)
    return _kept(request, view, folder)


def _kept(request: HttpRequest, view: View, folder: str) -> HttpResponse:
    compressed = bool(TAKES_GZIP.search(request.META.get("HTTP_ACCEPT_ENCODING", "")))
    header_links = request.user.is_authenticated, request.user.is_staff
    address = request.path, request.META.get("QUERY_STRING")
    variant = folder, address, header_links, translation.get_language(), compressed
    key = hashlib.sha256(ascii(variant).encode()).hexdigest()
    page: HttpResponse | None = kept_pages.get(key)
    if page is None:
        page = _ready_to_send(request, view, compressed)
        kept_pages.set(key, page)
    return get_conditional_response(request, page["ETag"], response=page) or page


def _ready_to_send(request: HttpRequest, view: View, compressed: bool) -> HttpResponse:
    page = view(request)
    set_response_etag(page)
    patch_cache_control(page, no_cache=True)
    patch_vary_headers(page, ["Accept-Encoding"])
    if compressed:
        GZipMiddleware(view).process_response(request, page)
    return page
