"""Dumps and media in an S3-compatible store."""

import hashlib
import html
import os
import re
import subprocess
import sys
import urllib.request
import zlib

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.core.management import CommandError

from arena.settings import storage
from dumps.models import Blob, Dump, DumpFile
from dumps.retention import withdraw
from infra.file_store import blocks, file_bytes, file_store
from ratings.catching_up import snapshots_behind
from ratings.models import Snapshot
from ratings.publishing import publish_if_due
from tests.support.bucket import Bucket
from tests.support.builders import Person, command, download, fill_pool, write_history, write_jsonl
from tests.support.media import picture, write_files
from tests.support.services import Postgres, Redis, wait_for
from tests.support.site import Site


@pytest.fixture
def bucket(db):
    with Bucket() as bucket, bucket.in_this_process(prefix="our/arena"):
        yield bucket


@pytest.fixture
def dump(bucket, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 32)
    fill_pool(prompts=2)
    Person().vote()
    command("publish")
    return Dump.objects.get()


def test_a_range_fetches_only_its_own_blocks(bucket, dump, client):
    whole = download("votes.jsonl")
    assert hashlib.sha256(whole).hexdigest() == dump.manifest.files["votes.jsonl"].sha256
    packed = download("votes.jsonl.gz")

    def fetched_for(name, first, last):
        bucket.requests.clear()
        part = client.get(f"/downloads/latest/{name}", headers={"Range": f"bytes={first}-{last}"}).getvalue()
        (asked,) = bucket.requests
        start, end = map(int, re.findall(r"\d+", asked.range))
        return part, packed[start : end + 1]

    part, fetched = fetched_for("votes.jsonl", 60, 95)
    assert (part, zlib.decompressobj(wbits=-15).decompress(fetched)) == (whole[60:96], whole[32:96])
    assert fetched_for("votes.jsonl.gz", 5, 9) == (packed[5:10], packed[5:10])


def test_a_large_file_is_streamed_and_never_held_whole(bucket):
    data = os.urandom(3_000_000)
    file_store().save("media/large", ContentFile(data))
    chunks = list(file_bytes("media/large", 7, len(data)))
    assert b"".join(chunks) == data[7:] and max(map(len, chunks)) < 300_000
    assert list(file_store().names()) == ["media/large"]


def test_a_store_that_refuses_writes_leaves_the_last_dump_up_and_nothing_behind(bucket, dump):
    def refuse_after(key):
        bucket.refuse_writes = True

    Person("another").vote()
    before, bucket.before_write = bucket.names(), refuse_after
    for _ in range(2):  # the second cannot even clear up
        with pytest.raises(CommandError, match=r"cannot be used.*Access Denied"):
            command("publish")
    assert Dump.objects.get() == dump and bucket.names() != before
    bucket.refuse_writes, bucket.before_write = False, lambda key: None
    command("publish")
    assert bucket.names() == sorted(f"our/arena/{blob.storage_path}" for blob in Blob.objects.all())


def test_a_store_that_refuses_reads_is_not_taken_to_have_lost_its_files(bucket, dump):
    before, bucket.refuse_reads = bucket.names(), True
    with pytest.raises(CommandError, match="cannot be used"):
        command("publish")
    bucket.refuse_reads = False
    assert Dump.objects.get() == dump and bucket.names() == before


def test_an_earlier_releases_snapshot_waits_for_its_verdicts_while_the_store_refuses(bucket, dump):
    Snapshot.objects.update(margins_bytes=None)
    bucket.refuse_reads = True
    assert publish_if_due() is None and snapshots_behind()
    bucket.refuse_reads = False
    assert publish_if_due() is None and Snapshot.objects.get().margins_bytes


def test_a_withdrawal_holds_while_the_store_refuses_and_is_finished_later(bucket, dump, client):
    digest = dump.manifest.files["outputs.jsonl"].sha256
    bucket.refuse_writes = True
    assert not withdraw(DumpFile.objects.filter(name="outputs.jsonl"), "A court order")
    assert client.get("/downloads/latest/outputs.jsonl.gz").status_code == 410
    assert [key for key in bucket.names() if digest in key]
    bucket.refuse_writes = False
    command("publish")
    assert not [key for key in bucket.names() if digest in key]


def test_without_the_store_downloads_say_so_and_the_rest_goes_on(bucket, dump, client):
    file_store().delete(dump.files.get(name="audit.json").storage_path)
    assert client.get("/downloads/latest/audit.json").status_code == 404
    bucket.refuse_reads = bucket.refuse_writes = True
    assert client.get("/downloads/latest/votes.jsonl").status_code == 503
    for path in ("/downloads/", "/leaderboard/", "/api/v1/leaderboard/"):
        assert client.get(path).status_code == 200
    assert Person("another").vote().status_code == 200


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        ({"BUCKET": ""}, "Set it to the bucket's bare name"),
        ({"BUCKET": "s3://files"}, "Set it to the bucket's bare name"),
        ({"ENDPOINT": "127.0.0.1:9000"}, "must look like https://"),
        ({"REGION": "eu west"}, "must look like eu-west-1"),
        ({"SECRET_KEY": ""}, "Set both"),
        ({}, "needs the s3 extra"),
    ],
)
def test_a_bad_setting_gets_a_hint(monkeypatch, given, hint):
    monkeypatch.setitem(sys.modules, "storages", None)
    for name, value in ({"BUCKET": "files", "ACCESS_KEY": "a", "SECRET_KEY": "s"} | given).items():
        monkeypatch.setenv(f"ARENA_S3_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=hint):
        storage._file_store()


FILL_AND_SIGN_IN = """
from django.core.management import call_command
from django.test import Client
call_command("migrate", verbosity=0)
call_command("import_prompts", "prompts.jsonl", "--set", "cats", "--category", "pictures", "--approve")
call_command("import_outputs", "drawn", "--set", "cats")
call_command("import_dump", "history")
Voter.objects.create(user=(user := User.objects.create_user("voter")), window_waived=True)
(client := Client()).force_login(user)
print(client.cookies["sessionid"].value)
"""


def test_two_web_servers_and_a_worker_share_one_database_and_one_bucket(tmp_path):
    with Postgres() as postgres, Redis() as redis, Bucket() as bucket:
        shared = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, "ARENA_SECRET_KEY": "0123456789" * 6}
        folders = [tmp_path / name for name in ("first", "second", "jobs")]
        for folder in folders:
            folder.mkdir()
        first, second, jobs = (
            Site(each, **shared, **bucket.env, ARENA_SWEEP_SECONDS="1") for each in folders
        )
        write_jsonl(jobs.folder / "prompts.jsonl", [{"id": "cat", "prompt": "A cat"}])
        write_files(jobs.folder / "drawn", {"cat/alpha.png": picture("red"), "cat/beta.png": picture("blue")})
        write_history(jobs.folder / "history", [("a", "b", "model_a"), ("a", "b", "tie")])
        cookie = {"Cookie": f"sessionid={jobs.python(FILL_AND_SIGN_IN).split()[-1]}"}

        def fetch(site, path):
            with urllib.request.urlopen(urllib.request.Request(site.url + path, headers=cookie)) as reply:
                assert reply.url == site.url + path
                return reply.read()

        celery = (jobs.programs / "celery", "-A", "arena", "worker", "--beat", "--pool", "solo")
        with jobs.background(*celery), first.serving_pages(), second.serving_pages():
            pictures = re.findall(r'<img\s+src="(/vote/[^"]+)"', fetch(first, "/vote/").decode())
            served = [fetch(second, path) for path in pictures]
            assert len(set(served)) == 2 and served == [fetch(first, path) for path in pictures]
            assert all(data.startswith(b"\xff\xd8") for data in served)

            wait_for(lambda: first.get("/downloads/latest/votes.jsonl"), "the nightly job")
            page = second.get("/downloads/").decode()
            steps = [html.unescape(step) for step in re.findall(r'id="(?:verify|command)">([^<]*)', page)]
            (tmp_path / "copy").mkdir()
            path = {"PATH": str(first.programs)}
            subprocess.run(["/bin/sh", "-ec", "\n".join(steps)], cwd=tmp_path / "copy", env=path, check=True)
            (recomputed,) = tmp_path.glob("copy/*/leaderboard.json")
            assert recomputed.read_bytes() == first.get("/api/v1/leaderboard/")
        assert len(steps) == 2 and not list(tmp_path.glob("*/data/files"))
