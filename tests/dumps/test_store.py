"""Each file is stored once, however many dumps have it."""

import gzip
import hashlib
import html
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.base import ContentFile
from django.db import connection, transaction

from dumps import store
from dumps.models import Blob, Dump, DumpFile, storage_path
from dumps.retention import apply_retention, withdraw
from humaneval_ratings.leaderboard import Parameters
from humaneval_ratings.manifest import write_manifest
from infra.file_store import blocks, file_store
from tests.support.bucket import Bucket
from tests.support.builders import Person, command, download, fill_pool
from tests.support.seaweed import WEED
from tests.support.services import wait_for
from tests.support.transactions import watching_transactions

pytestmark = pytest.mark.django_db

VOTES = b"".join(b'{"vote_id":"%d"}\n' % number for number in range(100))
OUTPUTS = b'{"text":"Something unlawful"}\n'
FIRST_NIGHT = datetime(2030, 5, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _own_store(settings, tmp_path):
    settings.ARENA_KEEP_MONTHLY = False
    if WEED:
        with Bucket() as bucket, bucket.in_this_process():
            yield
    else:
        folder = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
        settings.STORAGES = settings.STORAGES | {"default": folder}
        yield


@pytest.fixture
def upload(tmp_path_factory):
    def upload(**contents):
        folder = tmp_path_factory.mktemp("night")
        for name, data in contents.items():
            (folder / f"{name}.jsonl").write_bytes(data)
        cutoff = FIRST_NIGHT + timedelta(days=Dump.objects.count())
        write_manifest(folder, cutoff=cutoff, licence="CC0", parameters=Parameters(), left_out={})
        return store.upload(folder, cutoff)

    return upload


@pytest.fixture
def night(upload):
    """Publishes these .jsonl files, by the store's steps in the nightly job."""

    def night(**contents):
        store.remove_abandoned_uploads()
        return finish(*upload(**contents))

    return night


@pytest.fixture
def earlier_night(night):
    """The same, as releases did that kept each dump's files in its folder, plain and compressed."""

    def earlier_night(**contents):
        dump = night(**contents)
        for file in dump.files.all():
            plain = download(file.name, dump.name)
            path = storage_path(dump.folder, file.name)
            file_store().save(path, ContentFile(plain))
            if file.rows is not None:
                file.gzip_size = file_store().size(
                    file_store().save(f"{path}.gz", ContentFile(old_gzip(plain)))
                )
            file.blob = None
            file.save()
        store.erase_unserved_files()
        return dump

    return earlier_night


def old_gzip(plain):
    return gzip.compress(plain, mtime=0)


def finish(dump, files):
    with transaction.atomic():
        store.record(dump, files)
    apply_retention()
    return dump


def copies(data):
    """The names in the store that hold these bytes, plain or compressed."""
    found = []
    for name in file_store().names():
        with file_store().open(name) as file:
            stored = file.read()
        if data == (gzip.decompress(stored) if name.endswith(".gz") else stored):
            found.append(name)
    return found


def statuses(client, dump, name):
    return {client.head(f"/downloads/{dump.name}/{name}{end}").status_code for end in ("", ".gz")}


def act(admin_client, action, file, **form):
    form |= {"action": action, "_selected_action": [file.pk]}
    return html.unescape(admin_client.post("/admin/dumps/dumpfile/", form, follow=True).text)


def test_a_night_without_change_compresses_and_stores_only_its_manifest(monkeypatch, time_machine):
    fill_pool(prompts=2)
    Person().vote()
    command("publish")
    before, packed, pack = set(file_store().names()), [], blocks.pack

    def noting(plain, target):
        packed.append(plain.name.rpartition("/")[2])
        return pack(plain, target)

    monkeypatch.setattr(blocks, "pack", noting)
    time_machine.move_to(datetime.now(UTC) + timedelta(minutes=1))  # a real bucket refuses a clock far off
    command("publish")
    second, first = Dump.objects.all()
    digest = hashlib.sha256(download("manifest.json")).hexdigest()
    assert set(file_store().names()) - before == {f"dumps/{second.folder}/{digest}.gz"}
    assert packed == ["manifest.json"]
    assert download("votes.jsonl.gz") == download("votes.jsonl.gz", first.name)
    for name, entry in second.manifest.files.items():
        assert hashlib.sha256(download(name)).hexdigest() == entry.sha256


def test_ranges_hold_across_blocks_and_after_the_size_of_blocks_changes(night, client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", 100)
        night(votes=VOTES)
    night(votes=VOTES)
    for asked, expected in [
        ("0-0", VOTES[:1]),
        ("99-300", VOTES[99:301]),
        ("150-", VOTES[150:]),
        ("-7", VOTES[-7:]),
    ]:
        reply = client.get("/downloads/latest/votes.jsonl", headers={"Range": f"bytes={asked}"})
        assert (reply.status_code, reply.getvalue()) == (206, expected)


def test_retention_erases_a_file_with_the_last_dump_that_has_it(night, client, settings):
    settings.ARENA_KEEP_NIGHTS = 1
    first = night(votes=VOTES, outputs=OUTPUTS)
    night(votes=VOTES)
    assert statuses(client, first, "votes.jsonl") == {410}
    assert download("votes.jsonl") == VOTES and not copies(OUTPUTS)
    assert [file.name for file in first.files.filter(erased=True)] == ["outputs.jsonl"]
    night(outputs=OUTPUTS)
    assert download("outputs.jsonl") == OUTPUTS and not copies(VOTES)
    assert first.files.get(name="votes.jsonl").erased


def test_a_killed_publication_is_cleared_up_without_what_it_shared(night, upload):
    night(votes=VOTES)
    before = set(file_store().names())
    killed = upload(votes=VOTES, outputs=OUTPUTS)
    assert copies(OUTPUTS)
    store.remove_abandoned_uploads()
    assert set(file_store().names()) == before
    night(votes=VOTES, outputs=OUTPUTS)
    with pytest.raises(RuntimeError, match="took over"):
        finish(*killed)
    assert (download("votes.jsonl"), download("outputs.jsonl")) == (VOTES, OUTPUTS)


@pytest.mark.parametrize("damage", [None, lambda data: data[:20], lambda data: data[:20] + data[:19:-1]])
def test_a_lost_or_damaged_file_is_stored_anew_which_mends_earlier_dumps(night, client, damage):
    first = night(votes=VOTES)
    published = download("votes.jsonl.gz")
    (name,) = copies(VOTES)
    file_store().delete(name)
    if damage:
        file_store().save(name, ContentFile(damage(published)))
    assert client.get("/downloads/latest/votes.jsonl").status_code == (503 if damage else 404)
    for dump in (first, night(votes=VOTES)):
        assert download("votes.jsonl", dump.name) == VOTES
        assert download("votes.jsonl.gz", dump.name) == published
    assert len(copies(VOTES)) == 1 and not file_store().exists(name)


def test_a_file_that_is_mended_into_other_bytes_is_not_resumed(night, client, monkeypatch):
    address = f"/downloads/{night(votes=VOTES).name}/votes.jsonl.gz"
    resume = {"Range": "bytes=20-", "If-Range": client.head(address)["ETag"]}
    file_store().delete(*copies(VOTES))
    monkeypatch.setattr(blocks, "LEVEL", 0)  # as another compressor might differ
    night(votes=VOTES)
    reply = client.get(address, headers=resume)
    assert (reply.status_code, gzip.decompress(reply.getvalue())) == (200, VOTES)


def test_an_earlier_releases_files_keep_their_bytes_and_tags_until_they_expire(
    earlier_night, night, client, settings
):
    old = earlier_night(votes=VOTES)
    night(votes=VOTES)
    digest = hashlib.sha256(VOTES).hexdigest()

    def resumed(dump, name, etag):
        reply = client.get(f"/downloads/{dump}/{name}", headers={"Range": "bytes=20-", "If-Range": etag})
        return reply.status_code, reply.getvalue()

    assert resumed(old.name, "votes.jsonl.gz", f'"{digest}.gz"') == (206, old_gzip(VOTES)[20:])
    assert resumed("latest", "votes.jsonl.gz", f'"{digest}.gz"') == (200, download("votes.jsonl.gz"))
    for dump in (old.name, "latest"):
        assert resumed(dump, "votes.jsonl", f'"{digest}"') == (206, VOTES[20:])
    settings.ARENA_KEEP_NIGHTS = 1
    apply_retention()
    assert statuses(client, old, "votes.jsonl") == {410} and len(copies(VOTES)) == 1
    assert download("manifest.json", old.name) and download("votes.jsonl") == VOTES


def test_a_withdrawal_names_and_covers_every_dump_with_the_digest(earlier_night, night, admin_client, client):
    same = [earlier_night(outputs=OUTPUTS), night(outputs=OUTPUTS), night(outputs=OUTPUTS)]
    night(outputs=VOTES)
    chosen = same[1].files.get(name="outputs.jsonl")
    page = act(admin_client, "withdraw_files", chosen)
    assert "The same outputs.jsonl is also withdrawn from 2030-05-01, 2030-05-03." in page
    assert len(copies(OUTPUTS)) == 3
    act(admin_client, "withdraw_files", chosen, reason="A court order")
    assert [statuses(client, dump, "outputs.jsonl") for dump in same] == [{410}] * 3
    assert not copies(OUTPUTS) and download("outputs.jsonl") == VOTES
    assert LogEntry.objects.count() == DumpFile.objects.filter(erased=True).count() == 3


def test_withdrawn_bytes_stay_out_of_later_dumps_until_an_admin_allows_them(night, admin_client, client):
    withdraw(night(outputs=OUTPUTS).files.filter(name="outputs.jsonl"), "A court order")
    later = night(outputs=OUTPUTS, votes=VOTES)
    assert statuses(client, later, "outputs.jsonl") == {410}
    assert "A court order" in client.get("/downloads/latest/outputs.jsonl.gz").text
    assert not copies(OUTPUTS) and download("votes.jsonl") == VOTES
    file = later.files.get(name="outputs.jsonl")
    assert "Later dumps will publish outputs.jsonl again" in act(admin_client, "allow_files_again", file)
    assert "None of these files is barred" in act(admin_client, "allow_files_again", file)
    night(outputs=OUTPUTS)
    assert download("outputs.jsonl") == OUTPUTS and statuses(client, later, "outputs.jsonl") == {410}


def test_barring_a_file_that_is_withdrawn_already_is_on_the_record_once(night, admin_client, client):
    file = night(outputs=OUTPUTS).files.get(name="outputs.jsonl")
    DumpFile.objects.filter(pk=file.pk).update(withdrawn_at=FIRST_NIGHT)  # as an earlier release did
    for _ in range(2):
        act(admin_client, "withdraw_files", file, reason="For good")
    assert [entry.change_message for entry in LogEntry.objects.all()] == ["Barred from later dumps: For good"]
    assert statuses(client, night(outputs=OUTPUTS), "outputs.jsonl") == {410}


def test_empty_files_share_their_bytes_but_not_a_withdrawal(night, client):
    first = night(outputs=b"", votes=b"")
    assert len(copies(b"")) == 1
    assert withdraw(first.files.filter(name="outputs.jsonl"), "By mistake")
    assert statuses(client, first, "outputs.jsonl") == {410}
    assert download("votes.jsonl") == gzip.decompress(download("votes.jsonl.gz")) == b""
    assert statuses(client, night(outputs=b""), "outputs.jsonl") == {200}


@pytest.mark.parametrize("shared", [True, False])
def test_a_withdrawal_between_upload_and_commit_covers_the_new_dump(
    night, earlier_night, upload, client, shared
):
    (night if shared else earlier_night)(outputs=OUTPUTS)
    uploaded = upload(outputs=OUTPUTS, votes=VOTES)
    assert withdraw(DumpFile.objects.filter(name="outputs.jsonl"), "A court order")
    assert statuses(client, finish(*uploaded), "outputs.jsonl") == {410}
    assert not copies(OUTPUTS) and download("votes.jsonl") == VOTES


def test_no_dump_appears_with_a_file_that_was_erased_under_it(night, upload):
    night(outputs=b"")
    uploaded = upload(outputs=b"")
    withdraw(DumpFile.objects.filter(name="outputs.jsonl"), "By mistake")
    with pytest.raises(RuntimeError, match="was erased during this publication"):
        finish(*uploaded)
    night(outputs=b"")
    assert download("outputs.jsonl") == b""


@pytest.mark.django_db(transaction=True)
def test_a_withdrawal_during_the_commit_waits_for_it_and_covers_the_new_dump(night, upload, client):
    night(outputs=OUTPUTS)
    dump, files = upload(outputs=OUTPUTS)
    began = threading.Event()

    def withdraw_from_elsewhere():
        began.set()
        try:
            return withdraw(DumpFile.objects.filter(name="outputs.jsonl"), "A court order")
        finally:
            connection.close()

    def someone_waits():
        if connection.vendor == "sqlite":
            return began.is_set()
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()

    with ThreadPoolExecutor() as elsewhere, transaction.atomic():
        store.record(dump, files)
        withdrawing = elsewhere.submit(withdraw_from_elsewhere)
        wait_for(lambda: withdrawing.done() or someone_waits(), "the withdrawal")
    assert withdrawing.result()
    assert statuses(client, dump, "outputs.jsonl") == {410} and not copies(OUTPUTS)


@pytest.mark.one_database
@pytest.mark.django_db(transaction=True)
def test_a_backup_holds_a_shared_file_once_and_restores_it_for_every_dump(night, settings, tmp_path):
    settings.ARENA_DATA_DIR, settings.ARENA_DEMO_MARK = tmp_path, tmp_path / "demo"
    (tmp_path / "run").mkdir()
    dumps = [night(votes=VOTES), night(votes=VOTES)]
    published = download("votes.jsonl.gz")
    command("backup", tmp_path / "arena.zip")
    with ZipFile(tmp_path / "arena.zip") as backup:
        assert [backup.read(name) for name in backup.namelist()].count(published) == 1
    for blob in Blob.objects.all():
        file_store().delete(blob.storage_path)
    command("flush", "--no-input")
    command("restore", tmp_path / "arena.zip")
    assert [download("votes.jsonl", dump.name) for dump in dumps] == [VOTES, VOTES]
    assert download("votes.jsonl.gz") == published


def test_a_new_retention_rule_lets_go_of_many_dumps_in_turns(night, settings, monkeypatch):
    monkeypatch.setattr("dumps.retention.DUMPS_IN_A_TURN", 1)
    settings.ARENA_KEEP_NIGHTS = 0
    for _ in range(3):
        night(votes=VOTES)
    settings.ARENA_KEEP_NIGHTS = 1
    with watching_transactions() as transactions:
        apply_retention()
    assert transactions.doing('UPDATE "dumps_dumpfile" SET "expired_at"') == [1, 1]
    assert DumpFile.objects.exclude(expired_at=None).count() == 2 and download("votes.jsonl") == VOTES
