import json
import math
import random
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection

from arena.backup import making
from arena.backup.archive import checked_archive
from battles.media import media_output
from battles.models import Category, Contestant, PairingPriority
from dumps.models import Dump, DumpFile, ImportedVote, Upload
from dumps.retention import withdraw
from humaneval_ratings.errors import InputError
from infra.file_store import file_bytes, file_store
from tests.support.bucket import Bucket
from tests.support.builders import MODELS, Person, add_prompt, command, download, fill_pool, write_history
from tests.support.media import picture
from tests.support.rounds import start_round
from tests.support.services import Postgres
from tests.support.site import Site
from voting.models import QualityPolicy, Vote

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _own_folders(settings, tmp_path):
    settings.ARENA_DATA_DIR, settings.ARENA_DEMO_MARK = tmp_path / "here", tmp_path / "here/demo"
    (tmp_path / "here/run").mkdir(parents=True)
    store = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "here/files"}}
    settings.STORAGES = settings.STORAGES | {"default": store}


@pytest.fixture
def backup(tmp_path):
    """Of a small arena, which is then emptied."""
    fill_pool()
    Person().vote()
    command("publish")
    command("backup", tmp_path / "arena.zip")
    empty_the_arena()
    return tmp_path / "arena.zip"


def empty_the_arena():
    command("flush", "--no-input")
    for name in list(file_store().names()):
        file_store().delete(name)


def everything():
    models = apps.get_models(include_auto_created=True)
    rows = {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in models}
    store = file_store()
    return rows, {name: b"".join(file_bytes(name, 0, store.size(name))) for name in store.names()}


def rewritten(backup, change):
    """A copy whose checksums hold, after `change(members, contents)`."""
    with ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members, contents := json.loads(members["backup.json"]))
    with ZipFile(copy := backup.with_name("changed.zip"), "w") as archive:
        for name, data in (members | {"backup.json": json.dumps(contents)}).items():
            archive.writestr(name, data)
    return copy


MOVE_IN = """
from django.core.management import call_command
call_command("restore", "../first.zip")
call_command("backup", "../second.zip")
call_command("publish")
print(Dump.objects.first().manifest_bytes.decode().replace("\\n", ""))
"""


@pytest.mark.one_database
def test_an_arena_moves_to_postgresql_and_a_bucket_and_back_and_gives_the_same_dump(tmp_path, settings):
    fill_pool(prompts=4, models=3)
    Category.objects.create(name="pictures", modality="image")
    drawing = add_prompt("Tab\t, back\\slash, \\N, 中文 🙂\r\n", category="pictures", prompt_set="drawings")
    for model, colour in zip(MODELS, ("red", "blue"), strict=False):
        media_output(drawing, Contestant.objects.get(name=model), picture(colour)).save()
    QualityPolicy.objects.create(pk=1, parameters={"taste": 0.4, "custom": {"z": 1e-9, "a": None}})
    people = [Person(f"voter-{number}") for number in range(3)]
    for person, choice in zip(people, ("left", "right", "tie"), strict=True):
        person.vote(choice, times=2)
    Person("in-the-round").vote(path=start_round(tmp_path, votes_per_battle=1))
    command("import_dump", write_history(tmp_path / "history", [("x", "y", "model_a")] * 5), "--reweigh")
    command("round", "close", "spring")
    withdraw(DumpFile.objects.filter(name="outputs.jsonl"), "A court order")
    command("publish")
    before, published = everything(), json.loads(download("manifest.json"))
    assert "keep it private" in command("backup", tmp_path / "first.zip")
    assert (tmp_path / "first.zip").stat().st_mode & 0o077 == 0

    (tmp_path / "there").mkdir()
    with Postgres() as postgres, Bucket() as bucket:
        there = Site(tmp_path / "there", DATABASE_URL=postgres.url, **bucket.env)
        said = there.python(MOVE_IN)
        assert set(before[1]) < set(bucket.names())
    assert json.loads(said.splitlines()[-1])["files"] == published["files"]
    assert published["files"]["votes.jsonl"]["rows"] > 5
    assert (tmp_path / "there/data/secret_key").read_text() == settings.SECRET_KEY
    assert "set ARENA_SECRET_KEY" in said and settings.SECRET_KEY not in said

    empty_the_arena()
    settings.ARENA_SEED = 7
    assert "ARENA_SEED was 42 and is now 7" in command("restore", tmp_path / "second.zip")
    assert everything() == before
    assert people[0].vote().status_code == 200  # still signed in, and new rows get new ids


def test_a_backup_is_one_cut_while_voting_goes_on(tmp_path, monkeypatch):
    fill_pool(prompts=2)
    person, write_rows = Person(), making.write_rows
    person.vote()

    def vote_from_elsewhere():
        person.vote()
        connection.close()

    def write_then_vote(model, file):
        table = write_rows(model, file)
        if model._meta.db_table == "battles_battle":
            with ThreadPoolExecutor() as elsewhere:
                elsewhere.submit(vote_from_elsewhere).result()
        return table

    monkeypatch.setattr(making, "write_rows", write_then_vote)
    command("backup", tmp_path / "arena.zip")
    assert Vote.objects.count() == 2
    empty_the_arena()
    command("restore", tmp_path / "arena.zip")
    assert Vote.objects.count() == 1


def test_a_backup_from_earlier_migrations_is_restored_and_migrated_forward(tmp_path, settings):
    User.objects.create_user("someone", email="Someone@Example.org")
    command("import_dump", write_history(tmp_path / "history", [("x", "y", "tie")]))
    PairingPriority.objects.create(contestant=Contestant.objects.first(), rating=0, margin=math.inf, weight=1)
    settings.ARENA_DEMO = True
    command("migrate", "account", "0005")  # its next migration puts addresses in lower case
    try:
        command("backup", tmp_path / "old.zip")
    finally:
        command("migrate")
    empty_the_arena()
    command("restore", tmp_path / "old.zip")
    assert User.objects.get().email == "someone@example.org"
    assert ImportedVote.objects.get().winner == "tie"
    assert PairingPriority.objects.get().margin == math.inf  # for which JSON has no number
    assert settings.ARENA_DEMO_MARK.exists()


def test_what_cannot_be_restored_is_refused_and_changes_nothing(backup, settings):
    def refused(path, reason):
        before = everything()
        with pytest.raises(CommandError, match=reason):
            command("restore", path)
        assert everything() == before and not (settings.ARENA_DATA_DIR / "secret_key").exists()

    def no_rows(members, contents):
        members["tables/voting_voter.jsonl"] = b""

    def no_voter(members, contents):
        no_rows(members, contents)
        contents["tables"]["voting_voter"]["rows"] = 0

    def outside(members, contents):
        members["files/../outside"], contents["files"] = b"", ["../outside"]

    for change, reason in [
        (lambda _, contents: contents.update(format=2, release="9.0"), "Restore it with release 9.0"),
        (
            lambda _, contents: contents["migrations"].append(["voting", "9999_new"]),
            "lacks .* voting.9999_new",
        ),
        (lambda _, contents: contents["tables"].pop("auth_user"), "not those of its migrations"),
        (lambda members, contents: members.pop(f"files/{contents['files'][0]}"), "is damaged"),
        (lambda members, _: members.update({"tables/auth_user.jsonl": b"[1]\n"}), "refused auth_user"),
        (no_rows, "voting_voter has 0 rows, not 1"),
        (no_voter, "a reference between tables"),
        (outside, "not the name of a stored file"),
    ]:
        refused(rewritten(backup, change), reason)
    refused(backup.with_name("absent.zip"), "cannot be read")
    backup.with_name("cut.zip").write_bytes(backup.read_bytes()[:-100])
    refused(backup.with_name("cut.zip"), "damaged, cut off, or not a backup")
    with Bucket() as bucket, bucket.in_this_process():
        bucket.refuse_writes = True
        refused(backup, "Access Denied")
    Upload.objects.create(folder="any table counts", file_names=[])
    refused(backup, "not empty: it has rows in dumps_upload")
    with pytest.raises(CommandError, match="exists already"):
        command("backup", backup)


def test_no_changed_byte_gets_through_to_a_restore(backup):
    def readable(path):
        with checked_archive(path) as (archive, contents):
            names = ["secret_key", *(f"files/{name}" for name in contents.files)]
            names += [f"tables/{name}.jsonl" for name in contents.tables]
            return contents, [archive.read(name) for name in names]

    assert "is whole" in command("restore", backup, "--check") and not Dump.objects.exists()
    whole, data, damaged, refusals = readable(backup), backup.read_bytes(), backup.with_name("damaged.zip"), 0
    for place in random.Random(1).sample(range(len(data)), 100):
        damaged.write_bytes(data[:place] + bytes([data[place] ^ 0x41]) + data[place + 1 :])
        try:
            assert readable(damaged) == whole  # a byte that nothing reads, such as a member's date
        except InputError:
            refusals += 1
    assert refusals > 40
