"""The link that creates the first admin. Only someone who can read the server's output has it."""

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache


def setup_token() -> str | None:
    """None once there is an admin."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("arena.first_admin", "", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str | None:
    token = setup_token()
    return reverse("first_admin", args=[token]) if token else None


@never_cache
def create_first_admin(request: HttpRequest, token: str) -> HttpResponse:
    expected = setup_token()
    if expected is None or not constant_time_compare(token, expected):
        raise Http404
    form = UserCreationForm[User](request.POST or None, instance=User(is_staff=True, is_superuser=True))
    if form.is_valid():
        login(request, form.save())
        return redirect("admin:index")
    return render(request, "arena/first_admin.html", {"form": form})
