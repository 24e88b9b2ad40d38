import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection, transaction

from battles.models import Tag
from infra.turns import delete_in_turns, turn

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database]


@pytest.mark.parametrize("jobs", [1, 2])
def test_another_writer_gets_in_while_jobs_would_write_for_ever(jobs):
    begun = threading.Event()
    written = threading.Event()

    def job():
        while not written.is_set():
            with turn():
                begun.set()
                time.sleep(0.05)
        connection.close()

    other = sqlite3.connect(connection.settings_dict["NAME"], timeout=3, isolation_level=None)
    with ThreadPoolExecutor(jobs) as threads:
        running = [threads.submit(job) for _ in range(jobs)]
        try:
            for _ in range(3):
                begun.clear()
                assert begun.wait(30)
                other.executescript("BEGIN IMMEDIATE; COMMIT")
        finally:
            written.set()
            other.close()
    assert [each.exception() for each in running] == [None] * jobs


def test_a_turn_that_fails_is_undone_alone_and_a_commits_hook_can_take_turns():
    with turn():
        Tag.objects.bulk_create([Tag(name="kept"), Tag(name="passing")])
        transaction.on_commit(lambda: delete_in_turns(Tag.objects.filter(name="passing")))
    with suppress(ZeroDivisionError), turn():
        Tag.objects.create(name="undone")
        raise ZeroDivisionError
    assert [tag.name for tag in Tag.objects.all()] == ["kept"]


def test_a_second_job_gets_its_turns_while_the_first_would_write_for_ever():
    begun = threading.Event()
    done = threading.Event()
    taken = 0

    def job():
        nonlocal taken
        while not done.is_set() and taken < 200:
            with turn():
                taken += 1
                begun.set()
                time.sleep(0.05)
        connection.close()

    waits = []
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(job)
        try:
            for _ in range(2):
                begun.clear()
                assert begun.wait(30)
                asked_at = taken
                with turn():
                    waits.append(taken - asked_at)
        finally:
            done.set()
    running.result()
    assert max(waits) <= 20  # a run is about 4
