"""Texts that staff write in Markdown, in one language or several."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

import nh3
from django import forms
from django.conf import settings
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language
from markdown_it import MarkdownIt

# This preset escapes HTML. Pages may load no picture from elsewhere.
_MARKDOWN = MarkdownIt("js-default").disable("image")
_CLEANER = nh3.Cleaner(url_schemes={"http", "https", "mailto", "tel"})
# A form's link must not take away what has been typed.
_INLINE_CLEANER = nh3.Cleaner(
    url_schemes={"http", "https", "mailto"}, set_tag_attribute_values={"a": {"target": "_blank"}}
)


class InALanguage(Protocol):
    @property
    def language(self) -> str: ...


Text = TypeVar("Text", bound=InALanguage)


def render_page(markdown: str) -> SafeString:
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:
        if token.tag == "h1":  # the page has its title
            token.tag = "h2"
    return mark_safe(_CLEANER.clean(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})))


def render_line(markdown: str) -> SafeString:
    return mark_safe(_INLINE_CLEANER.clean(_MARKDOWN.renderInline(markdown)))


def in_readers_language(versions: Iterable[Text]) -> Text | None:
    """Or else in the arena's default language, in English, or the first one."""
    reader = get_language() or ""
    wanted = [reader, reader.partition("-")[0], default_language(), "en"]

    def distance(version: Text) -> int:
        return wanted.index(version.language) if version.language in wanted else len(wanted)

    return min(versions, key=distance, default=None)


def default_language() -> str:
    return settings.ARENA_LANGUAGE or settings.LANGUAGE_CODE


def language_field() -> forms.ChoiceField:
    return forms.ChoiceField(choices=lambda: settings.LANGUAGES, initial=default_language)
