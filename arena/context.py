from django.conf import settings
from django.http import HttpRequest


def site(request: HttpRequest) -> dict[str, object]:
    """What every page's header and footer need."""
    return {
        "site_name": settings.ARENA_NAME,
        "data_licence": settings.ARENA_DATA_LICENCE,
        "has_mail": bool(settings.EMAIL_URL),
        "is_demo": settings.ARENA_DEMO,
    }
