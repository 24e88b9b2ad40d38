"""Markdown rules that find TeX maths before escapes and emphasis can damage it."""

import re
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from humaneval_ratings.blocks import line_of

# The bounds keep an unclosed delimiter from costing a scan of the whole text.
MAX_BLOCK_LINES = 60
_DELIMITED = (
    ("math_display", re.compile(r"\$\$((?:[^$\\`]|\\.){1,2000})\$\$", re.DOTALL)),
    ("math_display", re.compile(r"\\\[((?:[^\\`]|\\[^\[\]]){1,2000})\\\]")),
    ("math_inline", re.compile(r"\\\(((?:[^\\`]|\\[^()]){1,1000})\\\)")),
)
# A closing dollar before a letter or digit is the start of a price or a variable: "$5-$10", "$a=$b".
_DOLLARS = re.compile(r"\$((?:[^$\\`\n]|\\.){1,1000})\$(?=th\b|s\b|[^A-Za-z0-9_{$]|\Z)")
_LOOKS_LIKE_TEX = re.compile(
    r"\\[A-Za-z]{2}|[A-Za-z)][\^_]|^ [A-Za-z] (?:[=<>+].* )?$|^[^A-Za-z=]+=[ -]*\d[^A-Za-z]*$"
)
# "**$5** or **$**" and "($5) or ($)" end on an opening mark, which no formula does. "$10 (US$)" is a price.
_NO_END_OF_TEX = re.compile(r"""(?:\*\*|[("\[/=,]|(?<=\s)'|\b(?:US|AU|CA|NZ|HK|SG|MX|NT))$""")
_ENVIRONMENTS = "align|aligned|equation|eqnarray|gather|gathered|multline|split|cases|array|[pbvBV]?matrix"
_BLOCK_OPENER = re.compile(rf"\$\$|\\\[|\\begin\{{((?:{_ENVIRONMENTS})\*?)\}}")


def tex_plugin(parser: MarkdownIt) -> None:
    """Add the tokens `math_inline`, `math_display` and `math_block`, whose content is TeX."""
    parser.inline.ruler.before("escape", "maths", _inline_maths)
    parser.block.ruler.before("table", "maths", _block_maths, {"alt": ["paragraph", "blockquote", "list"]})


def _inline_maths(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    found = _match_at(state.src, state.pos, state.posMax)
    if found is None:
        return False
    kind, match = found
    if not silent:
        token = state.push(kind, "math", 0)
        token.content, token.markup = match[1].strip(), match[0]
    state.pos = match.end()
    return True


def _match_at(text: str, start: int, end: int) -> tuple[str, re.Match[str]] | None:
    for kind, pattern in _DELIMITED:
        if (match := pattern.match(text, start, end)) and match[1].strip():
            return kind, match
    match = _DOLLARS.match(text, start, end)
    if match is None or re.match(r"[A-Za-z0-9$]", text[start - 1 : start]):
        return None
    tex = match[1]
    padded = tex[0] == tex[-1] == " " and _LOOKS_LIKE_TEX.search(tex)
    tight = tex == tex.strip() and not _NO_END_OF_TEX.search(tex)
    return ("math_inline", match) if padded or tight else None


def _block_maths(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, inside which a leading `-` or `=` is not Markdown."""
    line = partial(line_of, state)
    opener = _BLOCK_OPENER.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[first])
    if opener is None or state.is_code_block(first):
        return False
    environment = opener[1]
    closer = rf"\end{{{environment}}}" if environment else {"$$": "$$", r"\[": r"\]"}[opener[0]]
    end = min(end, first + MAX_BLOCK_LINES)
    if state.src.find(closer, opener.end(), state.eMarks[end - 1]) < 0:
        return False
    for last in range(first, end):
        text = line(last)[len(opener[0]) :] if last == first else line(last)
        if closer in text or text.startswith("```"):
            break
    if not text.endswith(closer) or text.count(closer) > 1:
        return False
    if not silent:
        source = "\n".join(line(number) for number in range(first, last + 1))
        token = state.push("math_block", "math", 0)
        token.content = source if environment else source[2:-2].strip()
        token.markup, token.block, token.map = source, True, [first, last + 1]
        state.line = last + 1
    return True
