"""Markdown's rules for headings, code and tables, changed where models mean something else by them."""

import re
from collections import defaultdict
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, lheading, paragraph, table
from markdown_it.token import Token

# Of the parser's levels: a list takes two, and a quote one. Deeper than this, a phone has no room left.
MAX_LEVEL = 20
LONGEST_TITLE = 100
FENCE_SEARCH_LINES = 12

_UNDERLINE = re.compile(r"-{3,}|={3,}")
_CODE = re.compile(r"[=;{}]")
_CALL_OR_SENTENCE = re.compile(r"\w\(|[.,:。]$")
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})\s*(.*)")
_RULE_UNDER_HEADER = re.compile(r"[-:| \t]+")
_BAR_OR_SPAN = re.compile(r"`[^`]{1,200}`|\$[^$]{0,200}[^$\s]\$(?!\d)|\\\(.{1,200}?\\\)|\\\||\|")
_UNBALANCED = "its fences do not nest"


def blocks_plugin(parser: MarkdownIt) -> None:
    rules = parser.block.ruler
    rules.at("table", _table, {"alt": ["paragraph"]})
    rules.at("lheading", _underlined_title)
    rules.at("paragraph", _paragraph)
    rules.before("table", "too_deep", _too_deep)
    rules.before("code", "any_fence", _fence, {"alt": ["paragraph", "blockquote", "list"]})
    rules.disable("fence")


def line_of(state: StateBlock, number: int) -> str:
    """Without its indentation, the marks of the quotes around it, and trailing space."""
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _too_deep(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Show the rest of a deep list or quote as source. At its own limit the parser drops all that follows."""
    if state.level <= MAX_LEVEL:
        return False
    last = first + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] >= state.blkIndent):
        last += 1
    token = state.push("code_block", "code", 0)
    token.content = state.getLines(first, last, state.blkIndent, True)
    token.map = [first, last]
    state.line = last
    return True


def _underlined_title(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Models draw lines of dashes around code and between paragraphs. Only a title is made a heading."""
    if first + 1 >= end or not _UNDERLINE.fullmatch(underline := line_of(state, first + 1)):
        return False
    title = line_of(state, first).strip("*_")
    if len(title) > LONGEST_TITLE or _CODE.search(title):
        return False
    if underline.startswith("-"):
        stands_alone = first == 0 or state.isEmpty(first - 1)
        fits = abs(len(underline) - len(title)) <= 2 + len(title) // 3
        if not (stands_alone and fits) or _CALL_OR_SENTENCE.search(title):
            return False
    return lheading(state, first, first + 2, silent)


def _paragraph(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """It ends at an indented fence too, where Markdown would run the code together as one line."""
    line_max = state.lineMax
    for number in range(first + 1, min(end, first + FENCE_SEARCH_LINES)):
        if state.isEmpty(number):
            break
        if state.is_code_block(number) and _fence(state, number, end, True):
            state.lineMax = number
            break
    found = paragraph(state, first, end, silent)
    state.lineMax = line_max
    return found


def _fence(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """As CommonMark's, but it may be indented, and may hold other fences of the same length."""
    if not state.src.startswith(("```", "~~~"), state.bMarks[first] + state.tShift[first]):
        return False
    opener = _FENCE.fullmatch(line_of(state, first))
    if opener is None:
        return False
    if silent:
        return True
    last, closed = _end_of_fence(state, first, end, opener, nesting=not state.env.get(_UNBALANCED))
    if not closed:
        state.env[_UNBALANCED] = True  # or every later fence might search to the end again
        last, closed = _end_of_fence(state, first, end, opener, nesting=False)
    token = state.push("fence", "code", 0)
    token.markup = opener[1]
    token.info = opener[2]
    token.content = state.getLines(first + 1, last, state.sCount[first], True)
    state.line = last + closed
    token.map = [first, state.line]
    return True


def _end_of_fence(
    state: StateBlock, first: int, end: int, opener: re.Match[str], *, nesting: bool
) -> tuple[int, bool]:
    """The line after the code, and whether that line closes the fence."""
    holds_fences = opener[2].lower() in ("markdown", "md")
    depth = 1
    for number in range(first + 1, end):
        if state.isEmpty(number):
            continue
        if state.sCount[number] < state.blkIndent:
            return number, False
        fence = _FENCE.fullmatch(line_of(state, number))
        if not (fence and fence[1].startswith(opener[1]) and state.sCount[number] < state.sCount[first] + 4):
            continue
        if nesting and (fence[2] or (holds_fences and _leads_into_code(state, number, end))):
            depth += 1
            holds_fences = True
        elif not fence[2]:
            depth -= 1
        if depth == 0:
            return number, True
    return end, False


def _leads_into_code(state: StateBlock, number: int, end: int) -> bool:
    """Whether a fence that names no language stands where an opening one does."""
    introduced = state.isEmpty(number - 1) or line_of(state, number - 1).endswith(":")
    return introduced and number + 1 < end and not state.isEmpty(number + 1)


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    earlier = len(state.tokens)
    # Short rows are filled up with empty cells, so a small text could ask for millions of them.
    if earlier > 2 * len(state.src):
        return False
    if not (table(state, first, end, silent) or _table_with_bars_in_header(state, first, end, silent)):
        return False
    rows: dict[int, list[Token]] = defaultdict(list)
    for token in state.tokens[earlier:]:
        if token.type == "inline" and token.map:
            rows[token.map[0]].append(token)
    for line, cells in rows.items():
        _keep_whole_row(line_of(state, line), cells)
    return True


def _table_with_bars_in_header(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A bar in code or maths gives the header too many cells. So it is hidden while they are counted."""
    if first + 1 >= end or not _RULE_UNDER_HEADER.fullmatch(line_of(state, first + 1)):
        return False
    header = line_of(state, first)
    masked = _BAR_OR_SPAN.sub(_without_inner_bars, header)
    if masked.count("|") == header.count("|"):
        return False
    source = state.src
    start = state.bMarks[first] + state.tShift[first]
    state.src = source[:start] + masked + source[start + len(masked) :]
    found = table(state, first, end, silent)
    state.src = source
    return found


def _without_inner_bars(span: re.Match[str]) -> str:
    if span[0] == "|":
        return "|"
    return re.sub(r"(?<!\\)\|", " ", span[0])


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
