"""The pages that an arena's staff write: About, Privacy, Terms, any other, and the home page's words."""

import html
import re
from collections import defaultdict

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import strip_tags
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from infra.staff_texts import in_readers_language
from ratings.models import OwnPage

ALWAYS_LEGAL = ("privacy", "terms")
DESCRIPTION_LENGTH = 200


def _pages_for(signed_in: bool) -> QuerySet[OwnPage]:
    pages = OwnPage.objects.exclude(slug=OwnPage.HOME)
    if signed_in or settings.ARENA_ACCESS != "members":
        return pages
    return pages.filter(Q(legal=True) | Q(slug__in=ALWAYS_LEGAL))


def is_for_everyone(path: str) -> bool:
    named = re.fullmatch(r"/pages/([\w-]+)/", path, re.ASCII)
    return named is not None and _pages_for(signed_in=False).filter(slug=named[1]).exists()


def footer_pages(signed_in: bool) -> list[OwnPage]:
    versions = defaultdict(list)
    try:
        for page in _pages_for(signed_in).filter(in_footer=True).defer("body"):
            versions[page.slug].append(page)
    except DatabaseError:  # the page that says so has a footer too
        return []
    return list(filter(None, map(in_readers_language, versions.values())))


def home_words() -> OwnPage | None:
    return in_readers_language(OwnPage.objects.filter(slug=OwnPage.HOME))


def summary_of(page: OwnPage) -> str:
    """For a shared link."""
    words = " ".join(html.unescape(strip_tags(page.html)).split())
    return Truncator(words or page.title).chars(DESCRIPTION_LENGTH)


@require_safe
def own_page(request: HttpRequest, slug: str) -> HttpResponse:
    page = in_readers_language(_pages_for(request.user.is_authenticated).filter(slug=slug))
    if page is None:
        raise Http404
    return render(request, "arena/own_page.html", {"page": page, "summary": summary_of(page)})
