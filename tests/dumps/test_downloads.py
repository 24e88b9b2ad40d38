import gzip
import html
import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dumps.models import Dump, DumpFile
from dumps.retention import withdraw
from infra.file_store import file_store
from tests.support.builders import Person, command, download, fill_pool
from tests.support.rounds import start_round

pytestmark = pytest.mark.django_db


@pytest.fixture
def dump():
    fill_pool(prompts=3)
    Person().vote(times=3)
    command("publish")
    return Dump.objects.get()


def stored(dump):
    names = list(file_store().names())
    return {file.name for file in dump.files.all() if any(file.sha256 in name for name in names)}


def publish_at(*moments):
    for moment in moments:
        with time_machine.travel(datetime.fromisoformat(moment).replace(tzinfo=UTC)):
            command("publish")


def with_votes(client):
    names = Dump.objects.order_by("id").values_list("name", flat=True)
    return [name for name in names if client.head(f"/downloads/{name}/votes.jsonl").status_code == 200]


def test_a_compressed_file_unpacks_to_the_plain_one(dump, client):
    for name in ("votes.jsonl", "battles.jsonl", "prompts.jsonl", "outputs.jsonl"):
        assert gzip.decompress(download(f"{name}.gz")) == download(name) != b""
    assert "Content-Encoding" not in client.get("/downloads/latest/votes.jsonl.gz")
    for name in ("manifest.json.gz", "votes.jsonl.gz.gz", ".gz"):
        assert client.get(f"/downloads/latest/{name}").status_code == 404


@pytest.mark.parametrize("name", ["votes.jsonl", "votes.jsonl.gz"])
def test_a_download_resumes_unless_the_newest_dump_has_moved_on(dump, client, name):
    address = f"/downloads/latest/{name}"
    first = client.get(address)
    assert first["Content-Location"] == f"/downloads/{dump.name}/{name}"
    resume = {"Range": "bytes=40-", "If-Range": first["ETag"]}
    rest = client.get(address, headers=resume)
    assert (rest.status_code, rest.getvalue()) == (206, first.getvalue()[40:])
    assert client.get(address, headers={"If-None-Match": first["ETag"]}).status_code == 304
    Person("another").vote()
    command("publish")
    assert client.get(address, headers=resume).status_code == 200
    assert client.get(first["Content-Location"], headers=resume).status_code == 206


def test_a_withdrawn_file_is_gone_in_every_form(dump, client):
    known = {"If-None-Match": client.get("/downloads/latest/outputs.jsonl")["ETag"]}
    assert "outputs.jsonl" in stored(dump)
    assert withdraw(DumpFile.objects.filter(name="outputs.jsonl"), "<b>A court order</b>")
    assert "outputs.jsonl" not in stored(dump)
    for place in ("latest", dump.name):
        for name in ("outputs.jsonl", "outputs.jsonl.gz"):
            for headers in ({}, known, {"Range": "bytes=0-5"}):
                assert client.get(f"/downloads/{place}/{name}", headers=headers).status_code == 410
    page = client.get("/downloads/").text
    assert "&lt;b&gt;A court order" in page and "/outputs.jsonl" not in page


def test_what_pages_show_too_cannot_be_withdrawn(dump, admin_client):
    chosen = DumpFile.objects.filter(name__in=["leaderboard.json", "votes.jsonl"])
    form = {"action": "withdraw_files", "_selected_action": [file.pk for file in chosen], "reason": "Why"}
    assert "Nothing was withdrawn" in admin_client.post("/admin/dumps/dumpfile/", form, follow=True).text
    assert download("leaderboard.json") and download("votes.jsonl")


def test_retention_keeps_recent_nights_each_months_first_and_a_rounds_result(client, settings, tmp_path):
    settings.ARENA_KEEP_NIGHTS = 2
    fill_pool(prompts=2)
    Person("organiser").vote(path=start_round(tmp_path))
    publish_at("2030-01-30", "2030-01-31", "2030-02-03", "2030-02-04")
    with time_machine.travel(datetime(2030, 2, 5, tzinfo=UTC)):
        command("round", "close", "spring")
    publish_at("2030-02-06", "2030-02-10", "2030-02-20", "2030-02-20T12:00")
    kept = ["2030-01-30", "2030-02-03", "2030-02-05", "2030-02-10", "2030-02-20", "2030-02-20.2"]
    assert with_votes(client) == kept
    listed = re.findall(r'href="/downloads/([0-9.-]+)/"', client.get("/downloads/").text)
    assert listed == kept[::-1]
    assert "2030-01-31" in client.get("/downloads/?list=all").text

    old = Dump.objects.get(name="2030-02-06")
    assert download("votes.jsonl")  # the same file, which the newest dump still has
    assert download("manifest.json", old.name) == bytes(old.manifest_bytes)
    assert download("leaderboard.json", old.name) == bytes(old.snapshot.leaderboard_bytes)
    assert client.get(f"/downloads/{old.name}/votes.jsonl.gz").status_code == 410
    assert "no longer kept" in client.get(f"/downloads/{old.name}/").text

    settings.ARENA_KEEP_MONTHLY = settings.ARENA_KEEP_ROUNDS = False
    settings.ARENA_KEEP_NIGHTS = 0
    publish_at("2030-02-21")
    assert with_votes(client) == [*kept, "2030-02-21"]
    settings.ARENA_KEEP_NIGHTS = 1
    publish_at("2030-02-22")
    assert with_votes(client) == ["2030-02-22"]


def test_the_page_costs_the_same_queries_for_one_dump_and_for_three(dump, client):
    with CaptureQueriesContext(connection) as for_one:
        client.get("/downloads/")
    count = len(for_one)
    publish_at(*((dump.cutoff + timedelta(days)).isoformat() for days in (1, 2)))
    with CaptureQueriesContext(connection) as for_three:
        client.get("/downloads/")
    assert len(for_three) == count


def test_the_citation_names_the_dump_for_good(dump, client, settings):
    settings.ARENA_NAME, settings.ARENA_URL = "R&D {Arena}", "https://arena.example.org"
    citation = html.unescape(re.search(r'id="citation">(.*?)<', client.get("/downloads/").text, re.S)[1])
    assert r"author = {{R\&D \{Arena\}}}" in citation
    assert f"url = {{https://arena.example.org/downloads/{dump.name}/}}" in citation
    assert dump.files.get(name="manifest.json").sha256 in citation
