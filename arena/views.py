from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from arena.first_admin import setup_token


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
