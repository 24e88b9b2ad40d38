"""The Markdown dialect of outputs. Pages and style counts share it, so what is counted is what was seen."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis

from humaneval_ratings.blocks import blocks_plugin
from humaneval_ratings.tex import tex_plugin

MAX_LINK_TEXT = 1000
MAX_BRACKETS_IN_LINK = 6
# The stars in "2*3*4", "f(x)*g(x)" or "x**2", and the underscores in "__init__".
_CODE_NOT_EMPHASIS = re.compile(
    r"(?<=[A-Za-z0-9)\]])\*(?:(?=[A-Za-z0-9(])|\*(?=\d))|(?<!\w)__[a-z]{2,20}__(?!\w)"
)
# As in "C:\" and "me\.ssh": these marks need no escape, except for the dot that would make "1." a list.
_BACKSLASH_NOT_ESCAPE = re.compile(r"""\\["'/:;?@]|(?<!\d)\\\.""")
_STARS = re.compile(r"\*{1,3}(?!\*)")
_CHINESE_JAPANESE_OR_KOREAN = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]")


def output_parser() -> MarkdownIt:
    """CommonMark with tables, strikethrough and maths. HTML is text and a line break is a line break."""
    parser = MarkdownIt("js-default", {"breaks": True}).use(blocks_plugin).use(tex_plugin)
    parser.validateLink = _is_address  # type: ignore[method-assign]
    parser.inline.ruler.before("emphasis", "emphasis_as_meant", _emphasis_as_meant)
    parser.inline.ruler.before("escape", "plain_backslash", _plain_backslash)
    parser.inline.ruler.before("link", "plain_bracket", _plain_bracket)
    # Link definitions would vanish from the page, and models use that form for lists of sources.
    return parser.disable("reference")


def _is_address(url: str) -> bool:
    """Anything else could not be followed, and would vanish: "handlers[name](event)" is no link."""
    return url.lower().startswith(("http://", "https://", "mailto:"))


def _emphasis_as_meant(state: StateInline, silent: bool) -> bool:
    """Two cases in which CommonMark reads models' text otherwise than they mean it."""
    text, start = state.src, state.pos
    if silent or text[start] not in "*_":
        return False
    if literal := _CODE_NOT_EMPHASIS.match(text, start, state.posMax):
        state.pending += literal[0]
        state.pos = literal.end()
        return True
    # Without spaces between words, "**注意：**这里" would keep its stars.
    stars = _STARS.match(text, start)
    if stars is None:
        return False
    before = text[start - 1 : start]
    after = text[stars.end() : stars.end() + 1]
    if not _CHINESE_JAPANESE_OR_KOREAN.search(before + after):
        return False
    emphasis.tokenize(state, silent)
    for star in state.delimiters[-len(stars[0]) :]:
        star.open = bool(after.strip())
        star.close = bool(before.strip())
    return True


def _plain_backslash(state: StateInline, silent: bool) -> bool:
    if not _BACKSLASH_NOT_ESCAPE.match(state.src, state.pos, state.posMax):
        return False
    return _keep_character(state, silent)


def _plain_bracket(state: StateInline, silent: bool) -> bool:
    """A bracket that opens no link. Finding that out by parsing is a hundred times slower."""
    text, start = state.src, state.pos
    if not text.startswith(("[", "!["), start):
        return False
    end = text.find("](", start, start + MAX_LINK_TEXT)
    if end >= 0 and text.count("[", start, end) <= MAX_BRACKETS_IN_LINK:
        return False
    return _keep_character(state, silent)


def _keep_character(state: StateInline, silent: bool) -> bool:
    if not silent:
        state.pending += state.src[state.pos]
    state.pos += 1
    return True
