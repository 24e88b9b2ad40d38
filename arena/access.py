"""Who gets in, by ARENA_ACCESS: guests may vote, or only members may read."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.cache import add_never_cache_headers, patch_cache_control
from django_htmx.http import HttpResponseClientRedirect
from rest_framework.exceptions import AuthenticationFailed

from ratings.own_pages import is_for_everyone
from remote.tokens import BearerToken
from voting.guests import guest_of

Handler = Callable[[HttpRequest], HttpResponse]

GUESTS_PATHS = ("/vote/", "/account/")
ROUNDS_PATH = "/vote/round/"
# The ways in, and what their pages load.
OPEN_PATHS = ("/accounts/", "/join/", "/rejoin/", "/setup/")
OPEN_FILES = ("/logo", "/accent.css")
TOKENS_PATHS = ("/api/", "/downloads/", "/files/")


def guest_middleware(get_response: Handler) -> Handler:
    """A guest is a user on the voters' pages alone. Elsewhere, as when signing up, they are no one."""

    def middleware(request: Any) -> HttpResponse:
        for_guests = request.path.startswith(GUESTS_PATHS) and not request.path.startswith(ROUNDS_PATH)
        if settings.ARENA_ACCESS == "guests" and for_guests and not request.user.is_authenticated:
            guest = guest_of(request)
            request.user = guest or request.user
            request.as_guest = guest is not None
        return get_response(request)

    return middleware


def members_middleware(get_response: Handler) -> Handler:
    """It lets through only what it lists, so a new route is closed until someone opens it here."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if settings.ARENA_ACCESS != "members":
            return get_response(request)
        if not request.user.is_authenticated and (refusal := _refusal(request)):
            add_never_cache_headers(refusal)
            return refusal
        response = get_response(request)
        patch_cache_control(response, private=True)  # or a proxy would hand it to the next one who asks
        return response

    return middleware


def _refusal(request: Any) -> HttpResponse | None:
    path = request.path
    if path == reverse("account_signup"):
        return redirect("account_login")
    if path.startswith(OPEN_PATHS) or path in OPEN_FILES or is_for_everyone(path):
        return None
    has_token = "Authorization" in request.headers
    if path == reverse("metrics") and has_token:  # it checks its own
        return None
    for_programs = path.startswith("/api/") and path != reverse("api_docs")
    if for_programs or (path.startswith(TOKENS_PATHS) and has_token):
        return _refusal_of_token(request)
    sign_in = redirect_to_login(request.get_full_path() if request.method == "GET" else reverse("vote"))
    return HttpResponseClientRedirect(sign_in.url) if request.htmx else sign_in


def _refusal_of_token(request: Any) -> HttpResponse | None:
    try:
        BearerToken().authenticate(request)
    except AuthenticationFailed as failure:
        return JsonResponse({"detail": failure.detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    return None
