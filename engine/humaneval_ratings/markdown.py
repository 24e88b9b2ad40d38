"""The Markdown dialect of outputs. Pages and style counts share it, so what is counted is what was seen."""

import re
from collections import defaultdict
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from humaneval_ratings.tex import tex_plugin

MAX_LINK_TEXT = 1000
MAX_BRACKETS_IN_LINK = 6
# The star in "2*3*4" or "f(x)*g(x)", and the underscores in "__init__".
_CODE_NOT_EMPHASIS = re.compile(r"(?<=[A-Za-z0-9)\]])\*(?=[A-Za-z0-9(])|(?<!\w)__[a-z]{2,20}__(?!\w)")
# As in "C:\" and "me\.ssh": these marks need no escape, except for the dot that would make "1." a list.
_BACKSLASH_NOT_ESCAPE = re.compile(r"""\\["'/:;?@]|(?<!\d)\\\.""")
_BAR_OR_SPAN = re.compile(r"`[^`]{1,200}`|\$[^$]{0,200}[^$\s]\$(?!\d)|\\\(.{1,200}?\\\)|\\\||\|")
_CHINESE_JAPANESE_OR_KOREAN = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]")


def output_parser() -> MarkdownIt:
    """CommonMark with tables, strikethrough and maths. HTML is text and a line break is a line break."""
    parser = MarkdownIt("js-default", {"breaks": True}).use(tex_plugin)
    parser.inline.ruler.before("emphasis", "emphasis_as_meant", _emphasis_as_meant)
    parser.inline.ruler.before("escape", "plain_backslash", _plain_backslash)
    parser.inline.ruler.before("link", "plain_bracket", _plain_bracket)
    parser.block.ruler.at("table", _bounded_table, {"alt": ["paragraph"]})
    # Link definitions would vanish from the page, and models use that form for lists of sources.
    return parser.disable("reference")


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
    before, after = text[start - 1 : start], text[start + 2 : start + 3]
    if text.startswith("**", start) and after != "*" and _CHINESE_JAPANESE_OR_KOREAN.search(before + after):
        emphasis.tokenize(state, silent)
        for star in state.delimiters[-2:]:
            star.open, star.close = bool(after.strip()), bool(before.strip())
        return True
    return False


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


def _bounded_table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Short rows are filled up with empty cells, so a small text could ask for millions of them."""
    earlier = len(state.tokens)
    if earlier > 2 * len(state.src) or not table(state, first, end, silent):
        return False
    rows: dict[int, list[Token]] = defaultdict(list)
    for token in state.tokens[earlier:]:
        if token.type == "inline" and token.map:
            rows[token.map[0]].append(token)
    for line, cells in rows.items():
        _keep_whole_row(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]], cells)
    return True


def _keep_whole_row(row: str, cells: list[Token]) -> None:
    """A bar in code or maths makes a row too long, and Markdown would drop its last cells."""
    row = row.strip().removeprefix("|").removesuffix("|")
    if row.count("|") - row.count("\\|") < len(cells):
        return
    bars = [match.start() for match in _BAR_OR_SPAN.finditer(row) if match[0] == "|"]
    edges = [-1, *bars[: len(cells) - 1], len(row)]
    texts = [row[before + 1 : after].strip() for before, after in pairwise(edges)]
    for cell, text in zip(cells, texts + [""] * len(cells), strict=False):
        cell.content = text
