"""Turning untrusted text into safe HTML."""

import re
import time
import unicodedata
from collections.abc import Sequence
from functools import cache
from html import escape
from itertools import pairwise
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, newline
from markdown_it.token import Token
from pygments import format as format_tokens
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound

from battles.typesetting import typeset
from humaneval_ratings.markdown import output_parser
from humaneval_ratings.tex import tex_plugin

# Some lexers are slow on long input, and colour matters little there.
MAX_HIGHLIGHTED_CHARACTERS = 20_000
# Others take quadratic time on odd input. This is about ten times what ordinary code needs.
HIGHLIGHTING_SECONDS_A_CHARACTER = 1e-4
# One match over this much white space can stall a lexer, where no deadline is checked.
_LONG_GAP = re.compile(r"\s{100}")
# Of a block's words, those that run from right to left: if its first one does, and if it does not.
SHARE_TO_STAY = 0.25
SHARE_TO_TURN = 0.6
_WORD = re.compile(r"[^\W\d_]\S*")

_HTML_TAGS = (
    "a blockquote br code div em h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"
)
_MATHML_TAGS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup "
    "mtable mtd mtext mtr munder munderover"
)
_MATHML_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form largeop linethickness mathvariant movablelimits "
    "lspace notation rspace separator stretchy"
)
_ALIGNMENTS = {"align-left", "align-center", "align-right"}
_FORMATTER = HtmlFormatter(nowrap=True)
_CLEANER = nh3.Cleaner(
    tags={*_HTML_TAGS.split(), *_MATHML_TAGS.split()},
    attributes={
        "*": {"dir"},
        "a": {"href", "title"},
        "ol": {"start"},
        "li": {"value"},
        "mspace": {"width", "linebreak"},
        **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML_TAGS.split() if tag != "mspace"},
    },
    allowed_classes={
        "div": {"scroll"},
        "ol": {"long-numbers"},
        "p": {"code-label"},
        "span": {"formula", "formula-part", "long-formula", *STANDARD_TYPES.values()} - {""},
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
    if len(code) > MAX_HIGHLIGHTED_CHARACTERS or _LONG_GAP.search(code):
        return ""
    try:
        lexer = get_lexer_by_name(language, stripnl=False, startinline="<?" not in code)
    except ClassNotFound:
        return ""
    deadline = time.thread_time() + (len(code) + 200) * HIGHLIGHTING_SECONDS_A_CHARACTER
    tokens = []
    for token in lexer.get_tokens(code):
        if time.thread_time() > deadline:
            return ""
        tokens.append(token)
    return format_tokens(tokens, _FORMATTER)


def _maths(_renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    inline = token.type == "math_inline"
    mathml = typeset(token.content, inline=inline)
    if mathml is None:
        source = f"<code>{escape(token.markup)}</code>"
        return f"<pre>{source}</pre>" if token.block else source
    if token.block:
        return f'<div class="scroll">{mathml}</div>'
    return mathml if inline else f'<span class="formula">{mathml}</span>'


def _labelled_fence(renderer: RendererHTML, tokens: Sequence[Token], index: int, *more: Any) -> str:
    """What follows the backticks is shown, unless it only names a language that is known."""
    code = RendererHTML.fence(renderer, tokens, index, *more)
    label = tokens[index].info.strip()
    if not label or label.lower() in _languages():
        return code
    return f'<p class="code-label">{escape(label)}</p>{code}'


@cache
def _languages() -> set[str]:
    return {"plaintext", "txt"}.union(*(aliases for _, aliases, *_ in get_all_lexers()))


def _table_opening(_renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<div class="scroll" dir="{tokens[index].attrs.get("dir", "auto")}"><table>'


def _image_as_link(_renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    address = escape(str(tokens[index].attrs["src"]))
    return f'<a href="{address}">[image: {escape(tokens[index].content) or address}]</a>'


def _fit_into_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"  # below the page's own headings
        if alignment := token.attrs.pop("style", None):
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")


def _set_directions(state: StateCore) -> None:
    """A browser goes by a block's first letter, but Arabic about Python may well begin with "Python"."""
    words: list[str] = []
    for token in state.tokens:
        if token.level == 0 and token.nesting == 1:
            block = token
            words = []
        for child in token.children or ():
            if child.type == "text":
                words += _WORD.findall(child.content)
        if token.level == 0 and token.nesting == -1:
            block.attrs["dir"] = _direction(words)


def _direction(words: list[str]) -> str:
    """That of the first word, unless it is clearly a borrowed one."""
    right_to_left = [unicodedata.bidirectional(word[0]) in ("R", "AL") for word in words]
    if not any(right_to_left):
        return "auto"
    share = sum(right_to_left) / len(words)
    if right_to_left[0]:
        return "rtl" if share >= SHARE_TO_STAY else "ltr"
    introduces = words[right_to_left.index(True) - 1].endswith(":")  # as in "Translation: …"
    return "rtl" if share > SHARE_TO_TURN and not introduces else "ltr"


def _keep_list_numbers(state: StateCore) -> None:
    """Markdown counts on from a list's first number, so "3. 2. 1." would read 3, 4, 5."""
    lists: list[tuple[Token, int]] = []  # those that are open, each with the number that would come next
    for token in state.tokens:
        if token.type == "ordered_list_open":
            lists.append((token, int(token.attrs.get("start", 1))))
        elif token.type == "ordered_list_close":
            lists.pop()
        elif token.type == "list_item_open" and token.info:
            opening, expected = lists.pop()
            number = int(token.info)
            if number != expected:
                token.attrs["value"] = number
            if number > 99:
                opening.attrs["class"] = "long-numbers"
            lists.append((opening, number + 1))


def _break_lines_in_cells(state: StateCore) -> None:
    """A cell cannot hold a line break, so models write <br> there."""
    for opener, cell in pairwise(state.tokens):
        if opener.type in ("td_open", "th_open"):
            for child in cell.children or ():
                if child.type == "text":
                    child.type = "cell_text"


def _cell_text(_renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return "<br>".join(map(escape, re.split(r"<br ?/?>", tokens[index].content)))


def _indented_line(state: StateInline, silent: bool) -> bool:
    """Markdown drops the indentation inside a paragraph, which flattens outlines and unfenced code."""
    start = state.pos
    if not newline(state, silent):
        return False
    if not silent and (indentation := state.pos - start - 1) > 1:
        state.pending += "\N{NO-BREAK SPACE}" * indentation
    return True


def _keep_indentation(state: StateCore) -> None:
    lines = state.src.split("\n")
    for token in state.tokens:
        if token.type == "inline" and token.map:
            token.content = "\n".join(lines[token.map[0] : token.map[1]])


def _for_pages(parser: MarkdownIt) -> MarkdownIt:
    parser.options["highlight"] = _highlight
    parser.core.ruler.push("fit_into_page", _fit_into_page)
    parser.core.ruler.push("set_directions", _set_directions)
    parser.add_render_rule("fence", _labelled_fence)
    for kind in ("math_inline", "math_display", "math_block"):
        parser.add_render_rule(kind, _maths)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("table_open", _table_opening)
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


_OUTPUTS = _for_pages(output_parser())
_OUTPUTS.core.ruler.push("break_lines_in_cells", _break_lines_in_cells)
_OUTPUTS.core.ruler.push("keep_list_numbers", _keep_list_numbers)
_OUTPUTS.inline.ruler.at("newline", _indented_line)
_OUTPUTS.add_render_rule("cell_text", _cell_text)
_PROMPTS = _for_pages(MarkdownIt("zero").enable(["fence", "backticks"]).use(tex_plugin))
_PROMPTS.core.ruler.after("block", "keep_indentation", _keep_indentation)
