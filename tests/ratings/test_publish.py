import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
import time_machine
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.management import CommandError

from dumps.models import Dump, Upload
from ratings.publishing import STAGES, publish
from ratings.tasks import publish_nightly
from tests.support.builders import Person, command, download, fill_pool
from tests.support.services import wait_for

pytestmark = pytest.mark.django_db


def test_a_published_dump_never_changes(client):
    fill_pool(prompts=2)
    person = Person()
    person.vote()
    command("publish")
    first, name = download("votes.jsonl"), Dump.objects.get().name
    person.vote()
    command("publish")
    assert download("votes.jsonl", name) == first != download("votes.jsonl")
    assert client.get("/api/v1/leaderboard/").content == download("leaderboard.json")


def test_a_failed_job_leaves_the_last_snapshot_up_and_the_next_one_clears_up(client, monkeypatch):
    fill_pool(prompts=2)
    person = Person()
    person.vote()
    command("publish")
    before = client.get("/leaderboard/").text, download("votes.jsonl")
    person.vote()
    save = FileSystemStorage._save

    def run_out_of_space(storage, name, content):
        if storage.exists(name.rpartition("/")[0]):  # at the dump's second file
            raise OSError("No space left on device")
        return save(storage, name, content)

    with monkeypatch.context() as patch:
        patch.setattr(FileSystemStorage, "_save", run_out_of_space)
        with pytest.raises(CommandError, match=r"The folder .* cannot be used \(No space"):
            command("publish")
    assert (client.get("/leaderboard/").text, download("votes.jsonl")) == before
    leftovers = f"dumps/{Upload.objects.get().folder}"
    assert default_storage.listdir(leftovers)[1]
    assert "with 2 votes" in command("publish")
    assert not default_storage.listdir(leftovers)[1]


def test_the_nightly_job_publishes_once_a_night_and_catches_up(settings):
    settings.ARENA_PUBLISH_HOUR = 3
    with time_machine.travel(datetime(2030, 5, 1, 12, tzinfo=UTC)) as clock:
        publish_nightly()
        assert not Dump.objects.exists()  # no vote has counted yet
        fill_pool()
        Person().vote()
        for hours in (0, 1, 13, 2, 1, 60):
            clock.shift(timedelta(hours=hours))
            publish_nightly()
    assert [(dump.name, dump.cutoff.hour) for dump in Dump.objects.order_by("id")] == [
        ("2030-05-01", 12),
        ("2030-05-02", 4),
        ("2030-05-04", 17),
    ]


@pytest.mark.one_database
def test_large_files_reach_the_disk_and_leave_it_a_little_at_a_time(settings, monkeypatch):
    scratch = settings.ARENA_DATA_DIR / "run" / "publishing"
    flushed = set()
    compressed = []

    def before_storing(stage):
        if stage == STAGES[-1]:
            compressed.append(next(scratch.glob("*/compressed/votes.jsonl")).stat().st_ino)
            wait_for(lambda: compressed[0] in flushed, "the flush", seconds=10)

    for name, value in (("FLUSHED_EVERY", 0.005), ("PAUSE", 0), ("FREED_AT_ONCE", 200)):
        monkeypatch.setattr(f"infra.large_files.{name}", value)
    monkeypatch.setattr(os, "fsync", lambda file: flushed.add(os.fstat(file).st_ino))
    monkeypatch.setattr(os, "truncate", truncate := Mock(wraps=os.truncate))
    fill_pool()
    Person().vote()
    votes = publish(before_storing).dump.files.get(name="votes.jsonl")
    assert Path(default_storage.path(votes.storage_path)).stat().st_ino == compressed[0]  # not written again
    assert truncate.called and not list(scratch.iterdir())
