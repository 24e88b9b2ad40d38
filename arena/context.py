from django.conf import settings
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse


def site(request: HttpRequest) -> dict[str, object]:
    """What every page's header and footer need."""
    return {
        "site_name": settings.ARENA_NAME,
        "site_logo": lambda: reverse("logo") if settings.ARENA_LOGO else static("icon.svg"),
        "site_contact": settings.ARENA_CONTACT,
        "data_licence": settings.ARENA_DATA_LICENCE,
        "has_mail": bool(settings.EMAIL_URL),
        "is_demo": settings.ARENA_DEMO,
    }
