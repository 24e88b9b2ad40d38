"""Reading the public pages as a visitor would."""

import csv
import html
import io
import re
from urllib.parse import parse_qsl, urlsplit

from django.test import Client, TestCase

from tests.support.builders import command

AWKWARD_NAMES = ("<script>", "=1+1", "a/b:1.0", "W" * 200)
CRAWLED = ("/leaderboard/", "/models/", "/methodology/", "/rounds/")
LAYOUT_PARAMETERS = ("sort", "top", "rates", "snapshot")


def publish():
    """With what follows the commit, which never comes in a test."""
    with TestCase.captureOnCommitCallbacks(execute=True):
        command("publish")


def duel(a, b, wins, losses, ties=0):
    return [(a, b, "model_a")] * wins + [(a, b, "model_b")] * losses + [(a, b, "tie")] * ties


def words(response):
    """The page's main text, with each run of tags and spaces as one space."""
    assert response.status_code == 200
    main = re.search("<main.*</main>", response.text, re.DOTALL)[0]
    return html.unescape(" ".join(re.sub("<[^>]*>", " ", re.sub("</?bdi>", "", main)).split()))


def markup(response):
    """The page's HTML without the templates' layout: single spaces, and none beside a tag."""
    return re.sub(r" ?(<|>) ?", r"\1", " ".join(response.text.split()))


def csv_rows(response):
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def links(text):
    return [html.unescape(link).partition("#")[0] for link in re.findall(r'<a\s[^>]*?href="([^"]+)"', text)]


def crawl():
    """Every page and CSV file that links lead to from the front page, in one sort order each."""
    client, waiting, seen, found = Client(), ["/"], set(), {}
    for address in waiting:
        found[address] = response = client.get(address)
        assert response.status_code == 200, address
        for link in links(response.text):
            parts = urlsplit(link)
            subject = (
                parts.path,
                frozenset(p for p in parse_qsl(parts.query) if p[0] not in LAYOUT_PARAMETERS),
            )
            if link.startswith(CRAWLED) and subject not in seen:
                seen.add(subject)
                waiting.append(link)
    return found
