from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from battles.models import Round
from voting.pace import TooFastError
from voting.voters import voter_of


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def voting_url(round_: Round | None) -> str:
    return reverse("vote_in_round", args=[round_.token]) if round_ else reverse("vote")


def signed_in_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)  # the view's decorator has seen to it
    return request.user


def voter_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass the signed-in voter to the view. Its pages are never cached, so Back cannot show a stale form."""

    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not request.user.is_authenticated:
            elsewhere = redirect_to_login(
                request.get_full_path() if request.method == "GET" else reverse("vote")
            )
        elif voter := voter_of(request.user.pk):
            try:
                return view(request, voter, **kwargs)
            except TooFastError as error:
                return _slow_down(error.seconds)
        else:
            elsewhere = redirect("consent")
        # htmx would follow a plain redirect and put a whole page where the battle was.
        return HttpResponseClientRedirect(elsewhere.url) if is_htmx(request) else elsewhere

    return guarded


def _slow_down(seconds: int) -> HttpResponse:
    message = _("That was too quick after the last ones. Try again in %(seconds)s s.") % {"seconds": seconds}
    headers = {"Retry-After": str(seconds)}
    return HttpResponse(message, status=429, content_type="text/plain; charset=utf-8", headers=headers)
