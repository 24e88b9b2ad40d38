import gzip

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from ratings.pages.serving import kept_pages
from tests.support.builders import Person, command, write_history
from tests.support.pages import duel, publish

PAGES = (
    "/",
    "/leaderboard/",
    "/leaderboard/?format=csv",
    "/leaderboard/win-rates/",
    "/leaderboard/compare/",
    "/leaderboard/trust/",
    "/models/",
    "/models/profile/?name=m0",
    "/models/profile/?name=m0&format=csv",
    "/methodology/",
)


def queries(path):
    with CaptureQueriesContext(connection) as captured:
        assert Client().get(path).status_code == 200
    return [query["sql"] for query in captured]


def test_queries_do_not_grow_with_the_rows_and_none_reads_a_vote(tmp_path):
    counts = []
    for source, models in (("small", 2), ("large", 9)):
        results = [result for n in range(1, models) for result in duel("m0", f"m{n}", 2, 1)]
        command("import_dump", write_history(tmp_path / source, results))
        publish()
        Client().get("/leaderboard/trust/")  # decodes the snapshot
        kept_pages.clear()
        made = {path: queries(path) for path in PAGES}
        counts.append({path: len(its) for path, its in made.items()})
        assert not [
            sql for its in made.values() for sql in its if "voting_" in sql or "dumps_imported" in sql
        ]
    assert counts[0] == counts[1]
    assert len(queries("/leaderboard/")) == 1


def test_a_kept_page_is_compressed_revalidated_and_replaced_by_the_next_snapshot(client, tmp_path):
    command("import_dump", write_history(tmp_path, duel("x", "y", 1, 1)))
    publish()
    plain = client.get("/leaderboard/", headers={"Accept-Encoding": "gzip;q=0"})
    packed = client.get("/leaderboard/", headers={"Accept-Encoding": "br, gzip;q=0.5"})
    assert gzip.decompress(packed.content) == plain.content and packed["Content-Encoding"] == "gzip"
    assert {"Accept-Encoding", "Cookie"} <= set(packed["Vary"].split(", "))
    known = {"If-None-Match": plain["ETag"]}
    assert client.get("/leaderboard/", headers=known).status_code == 304
    publish()
    assert client.get("/leaderboard/", headers=known).status_code == 200


def test_no_reader_gets_anothers_header_or_message(admin_client, tmp_path):
    command("import_dump", write_history(tmp_path, duel("x", "y", 1, 1)))
    publish()
    person = Person()
    for reader, links in (
        (admin_client, {"Admin", "Sign out"}),
        (person.client, {"Sign out"}),
        (Client(), set()),
    ):
        page = reader.get("/leaderboard/").text
        assert {link for link in ("Admin", "Sign out") if f">{link}<" in page} == links
    farewell = person.client.post("/account/delete/", {"confirm": "on"}, follow=True)
    assert farewell.redirect_chain[-1][0] == "/leaderboard/" and "account is deleted" in farewell.text
    assert "account is deleted" not in Client().get("/leaderboard/").text
