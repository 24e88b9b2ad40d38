import random
from datetime import date
from types import SimpleNamespace

import pytest

from battles.models import Contestant
from ratings.pages.value_chart import Offer, frontier
from tests.support.builders import command, write_history
from tests.support.pages import csv_rows, duel, links, publish, words

CARDS = {
    "big": {"input_price": 8, "output_price": 16, "open_weights": False, "release_date": date(2030, 5, 1)},
    "dear": {"input_price": 4, "output_price": 4, "size": 70 * 10**9, "context_length": 128_000},
    "free": {"input_price": 0, "output_price": 0, "size": 10**9, "open_weights": True, "description": "<b>"},
}


@pytest.fixture
def board(tmp_path, settings):
    settings.ARENA_MIN_VOTES = 50
    results = duel("big", "free", 150, 50) + duel("free", "dear", 150, 50) + duel("dear", "plain", 30, 30)
    command("import_dump", write_history(tmp_path / "old", results))
    publish()
    for name, card in CARDS.items():
        Contestant.objects.filter(name=name).update(**card)
    Contestant.objects.create(name="secret", unreleased=True, size=5 * 10**9, release_date=date(2033, 1, 1))


def test_the_chart_has_a_table_with_the_frontier_and_verdicts_and_names_what_it_leaves_out(client, board):
    address = next(link for link in links(client.get("/leaderboard/").text) if "/value/" in link)
    page = client.get(address)
    rows = [(row.row.name, row.cost, row.best) for row in page.context["rows"]]
    assert rows == [("free", "Free", True), ("dear", "4.00 USD", False), ("big", "10.00 USD", True)]
    assert "Clearly behind free" in words(page) and "Clearly ahead of free" in words(page)
    assert "This price is not on record (1) plain" in words(page)
    assert "secret" not in page.text and "2033" not in page.text
    assert "nothing to draw" in words(client.get("/leaderboard/value/?by=size&q=big"))


def test_the_frontier_holds_exactly_the_models_that_no_other_outdoes():
    draw = random.Random(1)
    for _ in range(200):
        points = [(draw.randint(0, 4), draw.randint(0, 4)) for _ in range(draw.randint(1, 8))]
        offers = [Offer(SimpleNamespace(raw=SimpleNamespace(rating=rating)), cost) for cost, rating in points]
        best = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)]
        assert [(offer.cost, offer.model.raw.rating) for offer in frontier(offers)] == sorted(best)


def test_the_ledger_and_the_api_filter_alike_and_leave_out_the_unknown(client, board):
    wanted = {
        "open_weights=true": {"free"},
        "open_weights=false": {"big"},
        "max_size=10000000000": {"free"},
        "min_context=128000": {"dear"},
        "max_price=4": {"free", "dear"},
        "max_price=0": {"free"},
        "released_since=2030-01-01": {"big"},
    }
    address = client.get("/api/v1/boards/").json()["results"][0]["url"].partition("?")[0]
    for query, names in wanted.items():
        assert {row["model"] for row in csv_rows(client.get(f"/models/?format=csv&{query}"))} == names
        assert {each["name"] for each in client.get(f"/api/v1/models/?{query}").json()["results"]} == names
        assert {each["model"] for each in client.get(f"{address}?{query}").json()["models"]} == names
    for path in ("/models/", "/leaderboard/value/", "/api/v1/models/"):
        assert client.get(f"{path}?max_price=nan").status_code == 400


def test_a_card_shows_on_its_page_and_in_the_api_and_the_ledgers_file_imports_again(client, board, tmp_path):
    page = client.get("/models/profile/?name=free")
    assert "Parameters 1B Open weights Yes Input price Free" in words(page) and "<b>" not in page.text
    assert client.get("/api/v1/models/big/").json()["card"]["prices"]["blended"] == 10
    assert client.get("/api/v1/models/plain/").json()["card"] is None
    (tmp_path / "models.csv").write_bytes(client.get("/models/?format=csv").content)
    assert "4 with nothing new" in command("import_cards", tmp_path / "models.csv")


def test_only_the_compact_board_can_be_framed_and_only_by_the_sites_named(client, board, settings):
    assert client.get("/leaderboard/embed/").status_code == 404
    settings.ARENA_FRAME_ANCESTORS = ["https://example.org"]
    for query, status in (("top=2", 200), ("top=0", 400), ("round=none", 404)):
        page = client.get(f"/leaderboard/embed/?{query}")
        assert page.status_code == status and "X-Frame-Options" not in page and "<form" not in page.text
        assert "frame-ancestors https://example.org" in page["Content-Security-Policy"]
    assert [row.name for row in client.get("/leaderboard/embed/?top=3").context["rows"]][:2] == [
        "big",
        "free",
    ]
    page = client.get("/leaderboard/embed/?lang=fr")
    assert "Classement" in page.text and not page.cookies
    for path in ("/", "/leaderboard/", "/vote/", "/leaderboard/embed/?snapshot=round-x"):
        page = client.get(path, follow=True)
        assert page["X-Frame-Options"] == "DENY"
        assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
