from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from voting.ad_hoc.asking import is_available
from voting.models import Report

register = template.Library()
register.simple_tag(is_available, name="ad_hoc_available")
register.simple_tag(lambda: Report.Kind.choices, name="report_kinds")


@register.simple_tag
def fixed(name: str, **context: str | bool) -> SafeString:
    """Include a template that depends only on the language and on these few values. It is rendered once."""
    return _rendered(name, get_language(), **context)


@lru_cache(maxsize=1024)
def _rendered(name: str, language: str, **context: str | bool) -> SafeString:
    return render_to_string(name, context)
