"""`humaneval-ratings fetch`, from a real server, and the wheel that installs it."""

import hashlib
import html
import io
import re
from zipfile import ZipFile

import pytest

from dumps import views
from dumps.models import DumpFile
from dumps.retention import withdraw
from humaneval_ratings import __version__, fetch
from humaneval_ratings.cli import main
from tests.support.builders import Person, command, download, fill_pool
from tests.support.services import free_port

pytestmark = pytest.mark.one_database


@pytest.fixture
def url(live_server, monkeypatch):
    monkeypatch.setattr(fetch, "PAUSES_IN_SECONDS", (0, 0))
    fill_pool(prompts=3)
    Person().vote(times=3)
    command("publish")
    return live_server.url


@pytest.fixture
def run(capsys, tmp_path):
    def run(address, *flags, out="dump"):
        status = main(["fetch", address, "--out", str(tmp_path / out), *flags])
        return status, "".join(capsys.readouterr())

    return run


def test_a_download_that_breaks_off_goes_on_with_the_same_dump(url, run, tmp_path, monkeypatch):
    whole, starts, working = views.gzip_bytes, [], False

    def breaking(file, start, stop):
        if file.name == "votes.jsonl":
            starts.append(start)
            stop = stop if working else max(start, 30)
        return whole(file, start, stop)

    monkeypatch.setattr(views, "gzip_bytes", breaking)
    monkeypatch.setattr(fetch, "SILENT_SECONDS", 0.2)
    status, said = run(f"{url}/downloads/latest/")
    assert status == 1 and "run this again to go on" in said
    working = True
    monkeypatch.setattr(fetch, "SILENT_SECONDS", 30)
    status, said = run(url)
    assert status == 0 and "The dump is verified." in said
    assert starts[0] == 0 and set(starts[1:]) == {30}
    assert (tmp_path / "dump/votes.jsonl").read_bytes() == download("votes.jsonl")
    assert not list(tmp_path.glob("dump/.*"))
    Person("another").vote()
    command("publish")
    assert "holds another dump" in run(url)[1]


def test_what_cannot_be_had_is_said_and_nothing_is_overwritten(url, run, tmp_path):
    withdraw(DumpFile.objects.filter(name="outputs.jsonl"), "A court order")
    status, said = run(url)
    assert status == 0 and "outputs.jsonl is no longer offered" in said and "A court order" in said
    assert run(url, "--no-texts", out="small")[0] == 0 and not (tmp_path / "small/prompts.jsonl").exists()
    (tmp_path / "votes.jsonl").write_text("mine")
    DumpFile.objects.filter(name="battles.jsonl").update(gzip_size=20)
    for address, out, cause in [
        (url, ".", "would be overwritten"),
        (url, "cut", "not the file that the manifest lists"),
        (f"{url}/downloads/1999-01-01/", "new", "no dump to be had"),
        (f"http://127.0.0.1:{free_port()}", "new", "cannot be reached"),
        ("http://[", "new", "not a web address"),
        ("arena.example.org", "new", "not a web address"),
    ]:
        status, said = run(address, out=out)
        assert status == 1 and cause in said, said
    assert (tmp_path / "votes.jsonl").read_text() == "mine" and not (tmp_path / "new").exists()


def test_the_page_offers_the_engine_with_its_digest_and_the_source_if_it_is_named(db, client, settings):
    command("publish")
    assert "source code" not in client.get("/downloads/").text
    settings.ARENA_SOURCE_URL = "https://example.org/source"
    page = html.unescape(client.get("/downloads/latest/").text)
    assert 'href="https://example.org/source"' in page
    address, digest = re.search(r'pip install "(\S+)#sha256=(\w+)"', page).groups()
    wheel = client.get(address).content
    assert hashlib.sha256(wheel).hexdigest() == digest
    with ZipFile(io.BytesIO(wheel)) as files:
        folders = {name.partition("/")[0] for name in files.namelist()}
        assert folders == {"humaneval_ratings", f"humaneval_ratings-{__version__}.dist-info"}
    assert client.get("/downloads/engine/other.whl").status_code == 404
