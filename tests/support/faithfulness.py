"""Whether a page shows every letter and digit of its source, in order. It knows nothing of the renderer."""

import re
import unicodedata
from html.parser import HTMLParser
from urllib.parse import unquote

# What a page may turn into a layout or a symbol: a fence's language, TeX commands, entities and line breaks.
MARKUP = re.compile(
    r"(?:```|~~~) ?[\w+#.-]+[ \t]*\r?$|\\begin\{array\}\{[^}]*\}"
    r"|\\(?:begin|end)\{[^}]*\}|\\[A-Za-z]+|&#?\w+;|<br ?/?>",
    re.MULTILINE,
)


class _Reader(HTMLParser):
    """The text as a browser shows it, with the numbers of list items, and each link's address after it."""

    def __init__(self):
        super().__init__()
        self.parts, self.counters, self.addresses = [], [], []

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag in ("ol", "ul"):
            self.counters.append(int(given.get("start", 1)) if tag == "ol" else None)
        elif tag == "li" and self.counters[-1] is not None:
            number = int(given.get("value", self.counters[-1]))
            self.parts.append(str(number))
            self.counters[-1] = number + 1
        elif tag == "a":
            self.addresses.append(unquote(given.get("href", "")) + given.get("title", ""))

    def handle_endtag(self, tag):
        if tag in ("ol", "ul"):
            self.counters.pop()
        elif tag == "a":
            self.parts.append(self.addresses.pop())

    def handle_data(self, data):
        self.parts.append(data)


def _letters(text):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def first_loss(source, html):
    """The letters around the first that is missing from the page, or None."""
    reader = _Reader()
    reader.feed(html)
    reader.close()
    page = iter(_letters("".join(reader.parts)))
    wanted = _letters(MARKUP.sub("", source))
    for place, letter in enumerate(wanted):
        if letter not in page:
            return wanted[max(place - 30, 0) : place + 30]
    return None
