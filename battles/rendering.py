"""Turning untrusted text into safe HTML."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any
from xml.etree.ElementTree import tostring

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound

from humaneval_ratings.markdown import output_parser
from humaneval_ratings.maths import maths_plugin

# Some lexers are slow on long input, and colour matters little there.
MAX_HIGHLIGHTED_CHARACTERS = 20_000

_HTML_TAGS = (
    "a blockquote br code div em h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
)
_MATHML_TAGS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup "
    "mtable mtd mtext mtr munder munderover"
)
_MATHML_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form largeop linethickness mathvariant movablelimits "
    "notation separator stretchy"
)
_ALIGNMENTS = {"align-left", "align-center", "align-right"}
_CLEANER = nh3.Cleaner(
    tags={*_HTML_TAGS.split(), *_MATHML_TAGS.split()},
    attributes={
        "*": {"dir"},
        "a": {"href", "title"},
        "ol": {"start"},
        "mspace": {"width", "linebreak"},
        **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML_TAGS.split() if tag != "mspace"},
    },
    allowed_classes={
        "div": {"scroll"},
        "span": {"formula", *STANDARD_TYPES.values()} - {""},
        "td": _ALIGNMENTS,
        "th": _ALIGNMENTS,
    },
    # A box that scrolls sideways must be reachable from the keyboard.
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}, "div": {"tabindex": "0"}},
    link_rel="nofollow noopener noreferrer",
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)


def render_output(text: str) -> str:
    return _CLEANER.clean(_OUTPUTS.render(text))


def render_prompt(text: str) -> str:
    """Only code and maths are marked up. Prompts often hold pasted code, which Markdown would mangle."""
    return _CLEANER.clean(_PROMPTS.render(text))


def _highlight(code: str, language: str, _attributes: str) -> str:
    if len(code) > MAX_HIGHLIGHTED_CHARACTERS:
        return ""
    try:
        lexer = get_lexer_by_name(language, stripnl=False, startinline="<?" not in code)
    except ClassNotFound:
        return ""
    return highlight(code, lexer, HtmlFormatter(nowrap=True))


def _maths(_renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    inline = token.type == "math_inline"
    try:
        tree = convert_to_element(token.content, display="inline" if inline else "block")
    except Exception:  # the converter has no base error, and raises built-in ones too
        return f"<code>{escape(token.markup)}</code>"
    # The converter writes symbols as character references inside its text. Nothing else there is markup.
    mathml = re.sub(r"&amp;(#x[0-9A-Fa-f]+;)", r"&\1", tostring(tree, "unicode", short_empty_elements=False))
    if token.block:
        return f'<div class="scroll">{mathml}</div>'
    return mathml if inline else f'<span class="formula">{mathml}</span>'


def _image_as_link(_renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    address = escape(str(tokens[index].attrs["src"]))
    return f'<a href="{address}">[image: {escape(tokens[index].content) or address}]</a>'


def _fit_into_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"  # below the page's own headings
        if alignment := token.attrs.pop("style", None):
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
        if token.nesting == 1 and token.level == 0:
            token.attrs["dir"] = "auto"


def _keep_indentation(state: StateCore) -> None:
    lines = state.src.split("\n")
    for token in state.tokens:
        if token.type == "inline" and token.map:
            token.content = "\n".join(lines[token.map[0] : token.map[1]])


def _for_pages(parser: MarkdownIt) -> MarkdownIt:
    parser.options["highlight"] = _highlight
    parser.core.ruler.push("fit_into_page", _fit_into_page)
    for kind in ("math_inline", "math_display", "math_block"):
        parser.add_render_rule(kind, _maths)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll"><table dir="auto">')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


_OUTPUTS = _for_pages(output_parser())
_PROMPTS = _for_pages(MarkdownIt("zero").enable(["fence", "backticks"]).use(maths_plugin))
_PROMPTS.core.ruler.after("block", "keep_indentation", _keep_indentation)
