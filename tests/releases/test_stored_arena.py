"""What users stored with a release opens whole."""

import gzip
import json
import os
import re
import subprocess
from contextlib import ExitStack
from zipfile import ZipFile

import pytest
import requests

from humaneval_ratings.verify import verify_folder
from tests.support.services import NOT_DURABLE, Postgres
from tests.support.site import Site

BALLOT = re.compile(r'action="(/vote/[0-9a-f]+/)"')


def test_its_dump_verifies(release):
    assert verify_folder(release / "dump").differences == []


@pytest.fixture
def site(release, tmp_path):
    """Empty, on the suite's kind of database, with the release's secret key where that must be given."""
    with ExitStack() as running:
        site = Site(tmp_path)
        site.postgres = None
        if os.environ.get("TEST_DATABASE") == "postgresql":
            site.postgres = running.enter_context(Postgres(options=NOT_DURABLE))
            with ZipFile(release / "backup.zip") as backup:
                key = backup.read("secret_key").decode()
            site.env |= {"DATABASE_URL": site.postgres.url, "ARENA_SECRET_KEY": key}
        yield site


def upgrade(site, release):
    with ZipFile(release / "data.zip") as data:
        data.extractall(site.folder / "data")
    if site.postgres:
        psql = [site.postgres.bin / "psql", "--quiet", "--set=ON_ERROR_STOP=1", site.postgres.url]
        statements = gzip.decompress((release / "postgresql.sql.gz").read_bytes())
        subprocess.run(psql, input=statements, stdout=subprocess.DEVNULL, check=True)
    site.command("migrate")


def restore(site, release):
    site.arena("restore", release / "backup.zip")


@pytest.mark.either_database
@pytest.mark.parametrize("way_in", [upgrade, restore])
def test_its_arena_opens_whole_publishes_the_same_boards_and_goes_on(way_in, release, site):
    way_in(site, release)
    site.command("backup", site.folder / "now.zip")
    assert_holds_all_of(site.folder / "now.zip", release / "backup.zip")
    with site.serving_pages():
        assert_serves_the_same_dump(site, release)
        assert_publishes_the_same_boards(site, release)
        assert_serves_the_same_compressed_files(site, release)
        notes = json.loads((release / "notes.json").read_text())
        assert_voting_goes_on(site, notes)
        assert_the_open_round_finishes(site, notes)
    assert_round_files_give_the_same_rounds(site, release)


def assert_holds_all_of(backup, earlier_backup):
    with ZipFile(backup) as now, ZipFile(earlier_backup) as then:
        contents = json.loads(then.read("backup.json"))
        for table, described in contents["tables"].items():
            columns = described["columns"]
            lost = rows_of(then, table, columns) - rows_of(now, table, columns)
            assert not lost, table
        for name in contents["files"]:
            assert now.read(f"files/{name}") == then.read(f"files/{name}")


def rows_of(backup, table, columns):
    stored = json.loads(backup.read("backup.json"))["tables"][table]["columns"]
    rows = [json.loads(line) for line in backup.read(f"tables/{table}.jsonl").splitlines()]
    return {tuple(comparable(row[stored.index(column)]) for column in columns) for row in rows}


def comparable(value):
    """A JSON column is kept as its text, which each database spells in its own way."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return json.dumps(json.loads(value), sort_keys=True)
        except ValueError:
            pass
    return value


def assert_serves_the_same_dump(site, release):
    for path in (release / "dump").iterdir():
        assert site.get(f"/downloads/latest/{path.name}") == path.read_bytes(), path.name
    assert site.get("/api/v1/leaderboard/") == (release / "dump/leaderboard.json").read_bytes()
    for page in ("/leaderboard/", "/leaderboard/win-rates/", "/models/profile/?name=heron"):
        assert site.get(page), page


def assert_publishes_the_same_boards(site, release):
    site.command("publish")
    assert site.get("/downloads/latest/manifest.json") != (release / "dump/manifest.json").read_bytes()
    boards = json.loads((release / "dump/leaderboard.json").read_text())["boards"]
    assert {board["round"] for board in boards} == {None, "spring", "history"}
    assert json.loads(site.get("/api/v1/leaderboard/"))["boards"] == boards
    for path in (release / "dump").iterdir():
        if path.suffix == ".jsonl" or path.name.startswith(("protocol-", "closing-")):
            assert_says_as_much(site.get(f"/downloads/latest/{path.name}"), path)


def assert_serves_the_same_compressed_files(site, release):
    with ZipFile(release / "backup.zip") as backup:
        dumps = rows_of(backup, "dumps_dump", ["folder", "name"])
        addresses = {folder: f"/downloads/{name}/" for folder, name in dumps}
        members = [member for member in backup.namelist() if member.endswith(".jsonl.gz")]
        assert members
        for member in members:
            folder, name = member.split("/")[-2:]
            assert site.get(addresses[folder] + name) == backup.read(member), member


def assert_says_as_much(published, kept):
    """A later release may add fields."""
    if kept.suffix == ".json":
        assert published == kept.read_bytes(), kept.name
        return
    for now, then in zip(published.splitlines(), kept.read_bytes().splitlines(), strict=True):
        assert json.loads(then).items() <= json.loads(now).items(), kept.name


class Browser(requests.Session):
    def __init__(self, site):
        super().__init__()
        self.address = site.url

    def open(self, path):
        response = self.get(self.address + path)
        response.raise_for_status()
        return response.text

    def send_form(self, path, **form):
        response = self.post(self.address + path, {"csrfmiddlewaretoken": self.cookies["csrftoken"], **form})
        response.raise_for_status()
        return response.text

    def vote_to_the_end(self, path):
        """Returns the number of votes, the media's types, and the last page."""
        votes, media = 0, set()
        while ballot := BALLOT.search(page := self.open(path)):
            for address in re.findall(r'src="(/vote/[^"]+)"', page):
                media.add(self.get(self.address + address).headers["Content-Type"])
            self.send_form(ballot[1], choice="right")
            votes += 1
        return votes, media, page


def count_votes(site):
    return int(site.python("print(Vote.objects.count())"))


def assert_voting_goes_on(site, notes):
    before = count_votes(site)
    with Browser(site) as browser:
        browser.open("/accounts/login/")
        browser.send_form("/accounts/login/", login="reporter", password=notes["password"])
        votes, media, _ = browser.vote_to_the_end("/vote/")
    assert media == {"image/jpeg", "audio/mp4"}
    assert count_votes(site) == before + votes


def assert_the_open_round_finishes(site, notes):
    link = f"/join/{notes['invitation']}/"
    with Browser(site) as guest, Browser(site) as newcomer:
        guest.cookies["sessionid"] = notes["guest"]
        newcomer.open(link)
        newcomer.send_form(link, consent="on", label="second")
        for browser, votes_left in ((guest, 1), (newcomer, 3)):
            votes, _, last_page = browser.vote_to_the_end(link)
            assert (votes, "completion-code" in last_page) == (votes_left, True)
    site.command("round", "close", "summer")
    verification = verify_folder(site.download_dump(site.folder / "dump"))
    assert verification.differences == []
    assert "summer" in {board["round"] for board in json.loads(site.get("/api/v1/leaderboard/"))["boards"]}


def assert_round_files_give_the_same_rounds(site, release):
    assert "Nothing blocks it" in site.command("round", "create", release / "rounds/autumn.toml")
    protocols = [json.loads(path.read_text()) for path in (release / "dump").glob("protocol-*")]
    assert len(protocols) == 2
    for protocol in protocols:
        name = protocol["round"]
        again = site.folder / "again.toml"
        again.write_text((release / f"rounds/{name}.toml").read_text().replace(name, f"{name} again"))
        site.command("round", "create", again)
        site.command("round", "open", f"{name} again")
        stored = site.python(f"print(bytes(Round.objects.get(name='{name} again').protocol_bytes).decode())")
        assert json.loads(stored)["parts"] == protocol["parts"]
