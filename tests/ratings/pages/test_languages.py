import html
import re

import polib
import pytest
from django.test import Client
from django.utils import translation

from battles.models import Contestant
from humaneval_ratings.combine.weights import parse_weights, shares_of
from humaneval_ratings.errors import InputError
from infra.catalogues import compile_folder
from ratings import notation
from ratings.pages.given_sentences import translated
from tests.support.builders import command, write_history
from tests.support.languages import fill_public_pages, kind_of
from tests.support.pages import duel, links, publish, words

pytestmark = pytest.mark.one_database

FRENCH = {"Accept-Language": "fr-CH, fr;q=0.9, en;q=0.8"}
KEPT_AS_IT_IS = r"(<[^>]*>|%\(\w+\)[sd]|%%|&\w+;|\{\w+\})"
# Names and texts, commands, and the switch, in which each language has its own name.
NOT_OURS = (
    r'<(bdi|code|pre)\b.*?</\1>|<div class="rendered.*?</div>'
    r'|<nav class="languages".*?</nav>|<span translate="no">.*?</span>'
)
# Also a credit and a notice that the samples give, and units as Django's own Greek has them.
GIVEN = r"The votes are simulated|This snapshot is made up|max_size|USD|KB|bytes"
NAMES = r"""HumanEval Arena|CC BY|CSV|simulated-\d+|<b>&x</b>|\S+\.(json|jsonl|whl)\b|\.gz|http\S+"""


def language_of(response):
    return re.search('<html lang="([^"]+)"', response.text)[1]


def meta(response, name):
    return html.unescape(re.search(f'<meta (?:name|property)="{name}" content="([^"]*)">', response.text)[1])


@pytest.fixture
def board(tmp_path):
    command("import_dump", write_history(tmp_path / "old", duel('x"<i>', "y", 700, 400)))
    publish()


@pytest.fixture
def without_latin_letters(settings, tmp_path):
    """An operator's Greek in which every sentence is there, and none has a Latin letter."""

    def blotted(text):
        pieces = re.split(KEPT_AS_IT_IS, text)
        pieces[::2] = [re.sub("[A-Za-z]", "ω", piece) for piece in pieces[::2]]
        return "".join(pieces)

    settings.OWN_LANGUAGES_DIR = tmp_path / "languages"
    command("add_language", "el")
    messages = polib.pofile(str(tmp_path / "languages/el.po"))
    for entry in messages:
        entry.msgstr = "" if entry.msgid_plural else blotted(entry.msgid)
        entry.msgstr_plural = dict.fromkeys(entry.msgstr_plural, blotted(entry.msgid_plural))
    messages.save()
    (own,) = compile_folder(tmp_path / "languages", tmp_path / "compiled")
    settings.LOCALE_PATHS = [own.locale_path, *settings.LOCALE_PATHS]
    settings.LANGUAGES = [*settings.LANGUAGES, (own.tag, own.name)]
    settings.ARENA_LANGUAGE = own.tag


def latin_words(page):
    page = re.sub(NOT_OURS, " ", page, flags=re.DOTALL)
    spoken = re.findall(r'(?:aria-label|alt|title|placeholder|description" content)="([^"]*)"', page)
    text = html.unescape(" ".join([re.sub("<[^>]*>", " ", page), *spoken]))
    return set(re.findall("[A-Za-z]{2,}", re.sub(f"{NAMES}|{GIVEN}", " ", text)))


def test_no_public_page_keeps_an_english_word_in_an_operators_own_language(
    client, settings, tmp_path, without_latin_letters
):
    fill_public_pages(tmp_path, settings)
    given = {"spring", "clarity", "history", "main", "Which", "has", "more"}
    given |= {"general", "coding", "reasoning", "writing"}
    for model in Contestant.objects.all():
        given |= set(re.findall("[A-Za-z]+", f"{model.name} {model.maker} {model.licence}"))
    waiting = ["/", "/nowhere/", "/rejoin/old/", "/models/?max_size=x", "/leaderboard/combine/?w.clarity=-1"]
    seen, left = set(), {}
    for address in waiting:
        response = client.get(address, follow=True)
        assert language_of(response) == "el", address
        assert "<b>&x" not in response.text, address
        drawn = re.findall(r'\s(?:c?[xy][12]?|width|height|value)="([^"]*)"', response.text)
        assert not [each for each in drawn if re.search(r"\d,\d", each)], address
        shown = re.sub("<[^>]*>", "", re.sub(NOT_OURS, "x", response.text, flags=re.DOTALL))
        assert not re.findall(r"\S* [:.] \S*", " ".join(shown.split())), address
        if english := latin_words(response.text) - given:
            left[address] = english
        for link in links(response.text):
            if (kind := kind_of(link)) and kind not in seen:
                seen.add(kind)
                waiting.append(link)
    assert len(seen) > 25
    assert left == {}


def test_pages_follow_the_browser_until_the_switch_is_used(client, board):
    for path in ("/leaderboard/", "/nowhere/", "/rejoin/old/"):
        assert language_of(client.get(path)) == "en"
        assert language_of(client.get(path, headers=FRENCH)) == "fr"
    link = next(each for each in links(client.get("/leaderboard/?q=y").text) if each.endswith("lang=de"))
    page = client.get(f"/leaderboard/{link}", headers=FRENCH, follow=True)
    assert (language_of(page), page.redirect_chain) == ("de", [("/leaderboard/?q=y", 302)])
    assert language_of(client.get("/accounts/login/", headers=FRENCH)) == "de"


def test_the_default_language_comes_last_and_no_reader_gets_anothers_page(settings, board):
    settings.ARENA_LANGUAGE = "es"
    for accepted, language in (("fr-CH", "fr"), ("nl, de;q=0.5", "de"), ("nl, fr;q=0", "es"), ("en", "en")):
        page = Client().get("/leaderboard/", headers={"Accept-Language": accepted})
        assert language_of(page) == page["Content-Language"] == language
        assert "Accept-Language" in page["Vary"] and "Cookie" in page["Vary"]
    assert language_of(Client().get("/leaderboard/?lang=ar", headers=FRENCH, follow=True)) == "ar"


def test_the_switch_takes_only_offered_languages_and_stays_on_this_site(client):
    assert not client.get("/?lang=xx").cookies
    client.cookies["django_language"] = "../fr"
    assert language_of(client.get("/")) == "en"
    assert client.get("/", {"lang": "fr"}, PATH_INFO="//example.org/")["Location"] == "/%2Fexample.org/"


def test_files_the_api_and_the_admin_stay_english(admin_client, settings, board):
    Contestant.objects.filter(name="y").update(takes_temperature=False)
    paths = ("/leaderboard/?format=csv", "/models/?format=csv", "/api/v1/models/")
    english = [admin_client.get(path).text for path in paths]
    assert "It takes no temperature" in english[0]
    settings.ARENA_LANGUAGE = "fr"
    assert [admin_client.get(path, headers=FRENCH).text for path in paths] == english
    assert language_of(admin_client.get("/admin/", headers=FRENCH)) == "en"
    assert "1\N{NO-BREAK SPACE}100 votes" in admin_client.get("/leaderboard/").text


def test_the_page_for_a_fault_follows_the_browser(settings, monkeypatch):
    settings.ARENA_LANGUAGE = "de"
    monkeypatch.setattr("ratings.snapshots.current", lambda: 1 / 0)
    page = Client(raise_request_exception=False).get("/rounds/", headers=FRENCH)
    assert page.status_code == 500 and "Une erreur s’est produite" in page.text


def test_a_shared_link_says_what_it_shows(client, board):
    page = client.get("/leaderboard/")
    assert meta(page, "og:title") == "Leaderboard: old, general"
    assert meta(page, "og:site_name") == "HumanEval Arena"
    assert meta(page, "og:description") == meta(page, "description")
    assert "1,100 blind votes" in meta(page, "description")
    assert 'Highest rated: x"<i>. A clear lead.' in meta(page, "description")
    page = client.get("/leaderboard/compare/")
    assert meta(page, "og:title").startswith('x"<i> against y') and "<i>" not in page.text
    assert "clearly ahead" in words(page) and "Clearly ahead" in meta(page, "description")


def test_numbers_are_written_as_the_language_writes_them():
    with translation.override("de"):
        assert [notation.whole(1234567), notation.decimal(1.25, 2)] == ["1.234.567", "1,25"]
        assert [notation.rate(0.503), notation.rate(0.999)] == ["50,3\xa0%", "über 99\xa0%"]


@pytest.mark.parametrize(
    "typed",
    [
        [("a", "1"), ("a", "2")],
        [("a", "1,000")],
        [("a", "%(x)s")],
        [("a", "1%"), ("b", "2")],
        [("a", "-1")],
        [("a", "0")],
        [("c", "1")],
    ],
)
def test_the_engines_refusals_of_weights_are_recognised(typed):
    with pytest.raises(InputError) as refusal:
        shares_of(parse_weights(typed), ["a", "b"])
    assert translated(str(refusal.value)) == str(refusal.value)
    with translation.override("fr"):
        assert translated(str(refusal.value)) != str(refusal.value)
