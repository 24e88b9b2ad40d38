"""What base.html needs for a shared link and for the language switch."""

import re
from dataclasses import dataclass

from django import template
from django.conf import settings
from django.http import HttpRequest, QueryDict
from django.utils.html import strip_tags
from django.utils.safestring import SafeString, mark_safe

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
    """To this very page, unless it answers a form: then its address may have nothing to show."""
    request: HttpRequest | None = context.get("request")
    if request is None or not is_translated(request):
        return []
    is_form = request.method not in ("GET", "HEAD")
    query = QueryDict(mutable=True) if is_form else request.GET.copy()
    links = []
    for tag, name in settings.LANGUAGES:
        query[SWITCH] = tag
        links.append(LanguageLink(tag, name, f"{'/' if is_form else ''}?{query.urlencode()}"))
    return links


@register.filter
def is_machine_made(language: str) -> bool:
    return language in settings.MACHINE_MADE_LANGUAGES
