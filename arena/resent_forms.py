"""Forms that create something are safe to send twice: by a double click, or after the reply was lost.

The second sending waits for the first, and then gets the first one's reply in place of being carried out. A
form is known by its CSRF token, which is different on every page that is drawn and belongs to one browser.
"""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django.views import csrf
from django_stubs_ext import StrOrPromise

from arena.intake import refuse
from infra.locks import job_lock
from voting.guests import SESSION_KEY as GUEST_KEY
from voting.guests import remember_guest

TOKEN_FIELD = "csrfmiddlewaretoken"
KEPT_SECONDS = 24 * 60 * 60
SIGNING_UP = {"join", "rejoin", "first_admin", "account_signup", "socialaccount_signup"}
SIGNING_IN = SIGNING_UP | {"account_login", "mfa_authenticate"}
# Besides these, every "add" page of the admin.
CREATING = SIGNING_UP | {
    "consent",
    "ask",
    "follow_up",
    "account_email",
    "account_confirm_email",
    "account_reset_password",
    "account_delete",
    "correct_address",
    "mfa_activate_totp",
    "import_prompts",
    "import_outputs",
    "import_wide",
    "import_cards",
    "round_from_file",
    "extend_round",
    "copy_gold",
    "order_job",
    "study_columns",
}
# What the second sending is told. The first one's messages are not kept, as they quote what was typed.
CARRIED_OUT = _("That form was sent twice, and was carried out once.")
OUTCOMES = {
    "account_delete": _("Your account is deleted."),
    "account_confirm_email": _("Your email address is confirmed."),
}


@dataclass(frozen=True)
class Sending:
    """A form on its way in. Its parts are keyed digests, as they cover passwords."""

    page: str
    browser: str
    contents: str
    sender: int | None

    @classmethod
    def of(cls, request: HttpRequest) -> "Sending":
        fields = [field for field in request.POST.lists() if field[0] != TOKEN_FIELD]
        return cls(
            page=_digest("page", request.POST[TOKEN_FIELD]),
            browser=_digest("browser", request.COOKIES[settings.CSRF_COOKIE_NAME]),
            contents=_digest(request.get_full_path(), fields),
            sender=request.user.pk,
        )


@dataclass(frozen=True)
class Reply:
    """What a form that was carried out got back. It is stored as a plain dict, for later releases to read."""

    contents: str
    path: str
    location: str
    notice: str
    signed_in: tuple[int, str] | None  # the user, and the hash that changes with their password
    guest: str = ""  # whom it admitted


class ResentFormMiddleware:
    """It comes after the CSRF check, so a token that gets here was sent with its own browser's cookie."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        request.first_sending = None
        with ExitStack() as request.form_lock:
            response = self.get_response(request)
            if request.first_sending and isinstance(response, HttpResponseRedirect):
                remember(request, response.url, OUTCOMES.get(_view_name(request), CARRIED_OUT))
        return response

    def process_view(self, request: Any, *view: Any) -> HttpResponse | None:
        if _view_name(request) == "join":  # it offers the form even when that browser took the last place
            request.lost_its_reply = _lost_a_reply_here(request)
        if not _creates_something(request):
            return None
        sending = Sending.of(request)
        # Two browsers that want one username take turns too. The name is cut short so that locks are few.
        rival = _digest(request.POST.get("username", "").strip().casefold() or sending.browser)
        request.form_lock.enter_context(job_lock(f"form-{rival[:3]}", wait=True))
        if request.FILES:  # an import knows by itself what it has stored already, and says so
            return None
        if repeated := _repeat_reply(request, sending):
            return repeated
        request.first_sending = sending
        return None


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in changes the CSRF cookie, so a second click on the same form fails the check."""
    name = _view_name(request)
    if request.headers.get("HX-Request"):
        return refuse(request, 403, str(_("Nothing was stored, as this page is out of date. Reload it.")))
    if not (name in SIGNING_IN and request.user.is_authenticated and TOKEN_FIELD in request.POST):
        return csrf.csrf_failure(request, reason)
    if name == "first_admin":
        return redirect("admin:index")
    return HttpResponseRedirect(request.get_full_path())  # which leads on, for someone who is signed in


def _view_name(request: HttpRequest) -> str:
    match = request.resolver_match
    return str(match.url_name) if match else ""


def _creates_something(request: HttpRequest) -> bool:
    name = _view_name(request)
    if request.method != "POST" or not (name in CREATING or name.endswith("_add")):
        return False
    return TOKEN_FIELD in request.POST and settings.CSRF_COOKIE_NAME in request.COOKIES


def remember(request: Any, location: str, notice: StrOrPromise) -> None:
    """Note that this request's form was carried out, and what to answer if it comes again."""
    sending = request.first_sending
    if sending is None:
        return
    user = request.user
    signed_in = None
    if isinstance(user, User) and user.pk != sending.sender:
        signed_in = (user.pk, user.get_session_auth_hash())
    guest = request.session.get(GUEST_KEY, "") if _view_name(request) == "consent" else ""
    reply = vars(Reply(sending.contents, request.path, location, str(notice), signed_in, guest))
    # Signing in changes the cookie. So the old one, even from a reloaded page, means that the reply was lost.
    cache.set(sending.browser if signed_in else sending.page, reply, KEPT_SECONDS)


def _lost_a_reply_here(request: HttpRequest) -> bool:
    stored = cache.get(_digest("browser", request.COOKIES.get(settings.CSRF_COOKIE_NAME)))
    return bool(stored) and stored["path"] == request.path


def _repeat_reply(request: HttpRequest, sending: Sending) -> HttpResponse | None:
    earlier = [Reply(**stored) for stored in cache.get_many([sending.page, sending.browser]).values()]
    reply = next((each for each in earlier if each.contents == sending.contents), None)
    if reply is None:
        return None
    if reply.signed_in:
        user_id, password_hash = reply.signed_in
        user = User.objects.filter(pk=user_id, is_active=True).first()
        if user is None or user.get_session_auth_hash() != password_hash:
            return None
        login(request, user)
    elif reply.guest:
        remember_guest(request, reply.guest)
    else:
        messages.info(request, reply.notice)
    return HttpResponseRedirect(reply.location)


def _digest(*parts: object) -> str:
    return salted_hmac(__name__, json.dumps(parts), algorithm="sha256").hexdigest()
