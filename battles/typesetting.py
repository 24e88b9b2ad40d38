"""Turning TeX into MathML that browsers lay out as it was meant. The result still has to be sanitised."""

import re
import unicodedata
from collections import Counter
from html import unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

MAX_FORMULA_CHARACTERS = 10_000
# An inline formula with more symbols than this may not fit on a phone's line.
SHORT_FORMULA_SYMBOLS = 12

# Macros that use each other grow without bound.
_DEFINES_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment)(?![A-Za-z])")
# The converter knows few of these, and would number every block's lines from 1.
_LINES = re.compile(r"\\(begin|end)\{(?:align|aligned|eqnarray|gather|gathered|multline|split)\*?\}")
_BARE_PERCENT = re.compile(r"(?<!\\)((?:\\\\)*)%")
# Commands, with the arguments of those that only set a layout, a colour or a length.
_NOT_SHOWN = re.compile(
    r"\\begin\{array\}\s*\{[^{}]*\}|\\(?:begin|end|color|textcolor|hspace\*?)\s*\{[^{}]*\}"
    r"|\\\\\s*\[[\d.]+[a-z]{2}\]|\\[A-Za-z]+|\\."
)
_BREAK_BEFORE = set("=+−<>≤≥≈≠≡→⇒")
_FUNCTIONS = set("sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan log ln exp det".split())  # noqa: SIM905


def typeset(tex: str, *, inline: bool) -> str | None:
    """None when the formula is better shown as written."""
    if len(tex) > MAX_FORMULA_CHARACTERS or _DEFINES_MACRO.search(tex):
        return None
    tex = _BARE_PERCENT.sub(r"\1\\%", tex)  # models mean the sign, where TeX would start a comment
    tex = _LINES.sub(r"\\\1{align*}", tex)
    if not inline and "\\\\" in tex and not re.search(r"\\begin|\\substack|matrix", tex):
        tex = rf"\begin{{align*}}{tex}\end{{align*}}"  # browsers break lines only between a table's rows
    try:
        tree = convert_to_element(tex, display="inline" if inline else "block")
        if not _shows_everything(tree, tex):
            return None
        _space_functions(tree)
        for words in tree.iter("mtext"):  # the converter leaves their escapes in
            words.text = re.sub(r"\\([%$&_#])", r"\1", words.text or "")
        if not inline or sum(not len(element) for element in tree.iter()) <= SHORT_FORMULA_SYMBOLS:
            return _markup(tree)
        parts = "".join(f'<span class="formula-part">{_markup(part)}</span>' for part in _parts(tree))
        return f'<span class="long-formula">{parts}</span>'
    except Exception:  # the converter has no base error, and raises built-in ones too
        return None


def _shows_everything(tree: Element, tex: str) -> bool:
    """The converter prints a command that it does not know, and drops what some others enclose."""
    shown = unescape("".join(tree.itertext()))
    if re.search(r"\\[A-Za-z]{2}", shown):
        return False
    return _letters_and_digits(_NOT_SHOWN.sub("", tex)) <= _letters_and_digits(shown)


def _letters_and_digits(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text)))  # a double-struck R is an R


def _space_functions(tree: Element) -> None:
    """Browsers set "sin x" as "sinx", unless the name is an operator."""
    for name in tree.iter("mi"):
        if name.text in _FUNCTIONS:
            name.tag, name.attrib = "mo", {"lspace": "0.1em", "rspace": "0.15em"}


def _parts(tree: Element) -> list[Element]:
    """Browsers do not wrap a formula, so it is cut where a line may break."""
    parts = [Element("math", tree.attrib)]
    for child in tree[0]:
        if child.tag == "mo" and unescape(child.text or "") in _BREAK_BEFORE and len(parts[-1]) > 2:
            child.set("form", "infix")
            parts.append(Element("math", tree.attrib))
        parts[-1].append(child)
    return parts


def _markup(tree: Element) -> str:
    # The converter writes symbols as character references inside its text. Nothing else there is markup.
    return re.sub(r"&amp;(#x[0-9A-Fa-f]+;)", r"&\1", tostring(tree, "unicode", short_empty_elements=False))
