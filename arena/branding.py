"""The arena's own name, logo, colour and contact, on every page."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from arena.accent import accent_style


def site(request: HttpRequest) -> dict[str, object]:
    """What every page's header and footer need."""
    return {
        "site_name": settings.ARENA_NAME,
        "site_logo": lambda: reverse("logo") if settings.ARENA_LOGO else static("icon.svg"),
        "site_accent": settings.ARENA_ACCENT.removeprefix("#"),
        "site_access": settings.ARENA_ACCESS,
        "site_contact": settings.ARENA_CONTACT,
        "site_source": settings.ARENA_SOURCE_URL,
        "data_licence": settings.ARENA_DATA_LICENCE,
        "has_mail": bool(settings.EMAIL_URL),
        "is_demo": settings.ARENA_DEMO,
    }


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


@require_safe
@cache_control(max_age=3600)
def accent(request: HttpRequest) -> HttpResponse:
    if not settings.ARENA_ACCENT:
        raise Http404
    return HttpResponse(accent_style(settings.ARENA_ACCENT), content_type="text/css")
