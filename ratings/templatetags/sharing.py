"""What base.html needs for a shared link and for the language switch."""

import re
from dataclasses import dataclass

from django import template
from django.conf import settings
from django.http import HttpRequest, QueryDict
from django.utils.html import strip_tags
from django.utils.safestring import SafeString, mark_safe

from ratings.pages.serving import AddressError
from voting.languages import SWITCH, is_translated

register = template.Library()


@dataclass(frozen=True)
class LanguageLink:
    tag: str
    name: str
    url: str


@register.simple_block_tag
def one_line(content: str) -> SafeString:
    """Rendered HTML as text that can stand in an attribute. It is already escaped, but for its own quotes."""
    text = re.sub(r"[ \n]+", " ", strip_tags(content)).strip()  # not \s, which takes in no-break spaces
    return mark_safe(text.replace('"', "&quot;"))


@register.simple_tag(takes_context=True)
def language_links(context: template.Context) -> list[LanguageLink]:
    """To this very page, unless its address may have nothing to show. Then they lead to the front page."""
    request: HttpRequest | None = context.get("request")
    if request is None or not is_translated(request):
        return []
    dead_end = request.method not in ("GET", "HEAD") or isinstance(context.get("error"), AddressError)
    query = QueryDict(mutable=True) if dead_end else request.GET.copy()
    links = []
    for tag, name in settings.LANGUAGES:
        query[SWITCH] = tag
        links.append(LanguageLink(tag, name, f"{'/' if dead_end else ''}?{query.urlencode()}"))
    return links


@register.filter
def is_machine_made(language: str) -> bool:
    return language in settings.MACHINE_MADE_LANGUAGES
