from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_safe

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


@require_safe
@cache_control(max_age=3600)
def logo(request: HttpRequest) -> HttpResponse:
    """Served from here, as pages may load nothing from elsewhere."""
    path = settings.ARENA_LOGO
    if path is None:
        raise Http404
    # Drawing programs style an SVG inline. Opened by itself, it must still run no script.
    policy = {
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    }
    kind = settings.LOGO_TYPES[path.suffix.lower()]
    return HttpResponse(path.read_bytes(), content_type=kind, headers=policy)
