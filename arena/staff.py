"""How staff get into the admin: through the site's own sign-in and, if it is required, a second factor."""

from collections.abc import Callable
from typing import Any

from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_added, authenticator_used
from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from ratings.pages.serving import asks_for_own_results

Handler = Callable[[HttpRequest], HttpResponse]
STAFF_PATHS = ("/admin/", "/metrics")
FACTOR_PATHS = "/accounts/2fa/"
PROVEN_FOR = "second_factor_user"


def admin_login(request: HttpRequest, extra_context: Any = None) -> HttpResponse:
    """In place of the admin's own form, which has no rate limit and asks for no second factor."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
    if not request.user.is_staff:
        raise PermissionDenied
    return redirect("admin:index")


@receiver([authenticator_added, authenticator_used])
def remember_second_factor(request: HttpRequest, user: User, **kwargs: Any) -> None:
    request.session[PROVEN_FOR] = user.pk


def second_factor_middleware(get_response: Handler) -> Handler:
    """Goes by the session, so that one from before the factor was set up cannot use it, or take it away."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path, user = request.path, request.user
        for_staff = path.startswith(STAFF_PATHS) or asks_for_own_results(request)
        guarded = (for_staff or path.startswith(FACTOR_PATHS)) and path != reverse("admin:logout")
        if guarded and user.is_staff:
            if not is_mfa_enabled(user, [Authenticator.Type.TOTP]):
                if for_staff:
                    messages.info(request, "Staff need a second factor here. Set one up to go on.")
                    return redirect("mfa_activate_totp")
            elif request.session.get(PROVEN_FOR) != user.pk and path != reverse("mfa_reauthenticate"):
                return redirect_to_login(request.get_full_path(), "mfa_reauthenticate")
        return get_response(request)

    return middleware
