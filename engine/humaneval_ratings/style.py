"""Style counts: how long an output is and how heavily it is formatted."""

from collections import Counter
from collections.abc import Sequence

from humaneval_ratings.markdown import output_parser
from humaneval_ratings.records import Style

_PARSER = output_parser()
_MARKS = (
    "strong_open",
    "em_open",
    "s_open",
    "code_inline",
    "link_open",
    "image",  # shown as a link
    "fence",
    "code_block",
    "table_open",
    "blockquote_open",
)


def count_style(turns: Sequence[str]) -> Style:
    """Sum the counts over an output's turns. `length` is the number of characters as written."""
    tokens: Counter[str] = Counter()
    for turn in turns:
        for block in _PARSER.parse(turn):
            tokens[block.type] += 1
            tokens.update(child.type for child in block.children or ())
    return Style(
        length=sum(len(turn) for turn in turns),
        markdown=sum(tokens[mark] for mark in _MARKS),
        lists=tokens["list_item_open"],
        headers=tokens["heading_open"],
    )
