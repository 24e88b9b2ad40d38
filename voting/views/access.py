"""Who gets into the voters' pages, and where the others are sent."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from battles.models import Round
from voting.consent import ConsentOutdatedError
from voting.models import Voter
from voting.rate_limits import TooFastError
from voting.voters import voter_of

View = Callable[..., HttpResponse]


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def voting_url(round_: Round | None) -> str:
    return reverse("vote_in_round", args=[round_.token]) if round_ else reverse("vote")


def signed_in_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)  # the view's decorator has seen to it
    return request.user


def account_view(view: View) -> View:
    """For signed-in people. Its pages are never cached, so Back cannot show a stale form."""

    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not request.user.is_authenticated:
            back = request.get_full_path() if request.method == "GET" else reverse("vote")
            return send_to(request, _way_in(back))
        try:
            return view(request, **kwargs)
        except ConsentOutdatedError:
            if request.method == "POST":
                messages.warning(request, _("Nothing was stored, as you have yet to agree to the new terms."))
            onward = {"next": request.path} if request.method == "GET" else {}
            return send_to(request, reverse("consent", query=onward))
        except TooFastError as error:
            return _slow_down(error.seconds)

    return guarded


def _way_in(back: str) -> str:
    if settings.ARENA_ACCESS != "guests" or back not in (reverse("vote"), reverse("ask")):
        return redirect_to_login(back).url
    return reverse("consent", query={} if back == reverse("vote") else {"next": back})


def voter_view(view: View) -> View:
    """As `own_data_view`, for a voter whose consent stands."""

    @own_data_view
    @wraps(view)
    def guarded(request: HttpRequest, voter: Voter, **kwargs: Any) -> HttpResponse:
        if voter.must_consent:
            raise ConsentOutdatedError
        return view(request, voter, **kwargs)

    return guarded


def own_data_view(view: View) -> View:
    """As `account_view`, and pass the voter to the view."""

    @account_view
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        voter = voter_of(signed_in_user(request).pk)
        return view(request, voter, **kwargs) if voter else send_to(request, reverse("consent"))

    return guarded


def send_to(request: HttpRequest, url: str) -> HttpResponse:
    # htmx would follow a plain redirect and put a whole page where the battle was.
    return HttpResponseClientRedirect(url) if is_htmx(request) else redirect(url)


def _slow_down(seconds: int) -> HttpResponse:
    message = _("That was too quick after the last ones. Try again in %(seconds)s s.") % {"seconds": seconds}
    headers = {"Retry-After": str(seconds)}
    return HttpResponse(message, status=429, content_type="text/plain; charset=utf-8", headers=headers)
