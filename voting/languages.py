"""Which language a page, a prompt and a criterion are shown in."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils import translation
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes
from django.utils.translation.trans_real import get_supported_language_variant, parse_accept_lang_header

from battles.models import Translation
from battles.models.staged import up_to_date
from infra.staff_texts import default_language
from infra.statements import compiled
from voting.blind import hides_prompt
from voting.models import Showing

# Unused, and kept as a released name.
VOTERS_PATHS = ("/vote/", "/account/", "/accounts/", "/join/")
ENGLISH_PATHS = ("/admin/", "/api/", "/setup/")
# The switch is a link with this parameter. A form would need a CSRF token, which a kept page cannot hold.
SWITCH = "lang"
# In another site's frame no cookie is kept, so there the parameter holds for its own request.
FRAMED_PATH = "/leaderboard/embed/"
REMEMBERED_SECONDS = 365 * 24 * 3600


class VoterLocaleMiddleware:
    """Answers the language switch, and puts every page but the admin's and the API's in its language."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not is_translated(request):
            return self.get_response(request)
        tag = _switching_to(request)
        if tag and request.path != FRAMED_PATH:
            return _switch(request, tag)
        language = request.LANGUAGE_CODE = tag or page_language(request)
        with translation.override(language, deactivate=True):
            response = self.get_response(request)
        if response.get("Content-Type", "").startswith("text/html"):
            response.setdefault("Content-Language", language)
            patch_vary_headers(response, ["Cookie", "Accept-Language"])
        return response


def is_translated(request: HttpRequest) -> bool:
    return not request.path.startswith(ENGLISH_PATHS)


def page_language(request: HttpRequest) -> str:
    """By the switch, then the browser, then the arena's default."""
    if chosen := _chosen(request):
        return chosen
    for tag in _browser_languages(request):
        if offered := _offered(tag):
            return offered
    return default_language()


def _browser_languages(request: HttpRequest) -> list[str]:
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    return [tag for tag, weight in accepted if weight]


def _offered(tag: str) -> str | None:
    with suppress(LookupError):
        return get_supported_language_variant(tag)
    return None


def _chosen(request: HttpRequest) -> str | None:
    tag = request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME)
    return tag if tag in dict(settings.LANGUAGES) else None


def _switching_to(request: HttpRequest) -> str | None:
    if request.method not in ("GET", "HEAD") or f"{SWITCH}=" not in request.META.get("QUERY_STRING", ""):
        return None
    tag = request.GET.get(SWITCH)
    return tag if tag in dict(settings.LANGUAGES) else None


def _switch(request: HttpRequest, tag: str) -> HttpResponseBase:
    query = request.GET.copy()
    del query[SWITCH]
    path = escape_leading_slashes(escape_uri_path(request.path))
    response = HttpResponseRedirect(f"{path}?{query.urlencode()}" if query else path)
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        tag,
        max_age=REMEMBERED_SECONDS,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    add_never_cache_headers(response)
    return response


@dataclass(frozen=True)
class Translations:
    prompt: Translation | None = None
    criterion: Translation | None = None

    @property
    def machine_made(self) -> bool:
        return any(each and each.machine_made for each in (self.prompt, self.criterion))


def translations_for(request: HttpRequest, showing: Showing) -> Translations:
    wanted = _reading_language(request)
    # The query that reads a showing's texts also tells whether its prompt has any translation.
    if not wanted or not (getattr(showing, "translated", True) or showing.battle.dimension_id):
        return Translations()
    parts = wanted.split("-")[:3]
    tags = ["-".join(parts[:length]) for length in range(1, len(parts) + 1)]
    found = _closest_first(tags, showing.prompt_id, showing.battle.dimension_id)
    return Translations(
        next((each for each in found if each.prompt_id and not hides_prompt(showing)), None),
        next((each for each in found if each.dimension_id), None),
    )


def _reading_language(request: HttpRequest) -> str:
    """Of the browser's, only the first: someone who lists German second prefers an English original."""
    first = next(iter(_browser_languages(request)), settings.ARENA_LANGUAGE)
    chosen = _chosen(request)
    # Where the two agree, the browser's tag is the closer one, as pt-br is beside pt.
    return chosen if chosen and chosen != _offered(first) else first


@compiled
def _closest_first(tags: list[str], prompt_id: int, dimension_id: int | None) -> QuerySet[Translation]:
    wanted = Q(prompt=prompt_id) | (Q() if dimension_id is None else Q(dimension=dimension_id))
    return up_to_date(Translation.objects.filter(wanted, language__in=tags)).order_by("-language")
