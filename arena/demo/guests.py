"""In the demo, a visitor to the voting page becomes a guest voter, with no sign-up and no waiting."""

from collections.abc import Callable

from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from battles.tokens import new_token
from voting.models import Voter

Handler = Callable[[HttpRequest], HttpResponse]


def guest_middleware(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path == reverse("vote") and not request.user.is_authenticated:
            guest = User.objects.create_user(f"guest-{new_token()[:10]}")
            Voter.objects.create(user=guest, window_waived=True)
            login(request, guest)
        return get_response(request)

    return middleware
