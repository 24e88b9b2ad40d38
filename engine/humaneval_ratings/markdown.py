"""The Markdown dialect of outputs. Pages and style counts share it, so what is counted is what was seen."""

from markdown_it import MarkdownIt

from humaneval_ratings.maths import maths_plugin


def output_parser() -> MarkdownIt:
    """CommonMark with tables, strikethrough and maths. HTML is text and a line break is a line break."""
    parser = MarkdownIt("js-default", {"breaks": True}).use(maths_plugin)
    # Link definitions would vanish from the page, and models use that form for lists of sources.
    return parser.disable("reference")
