"""Real processes are killed, frozen and cut off while people vote. The tests share one deployment."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
import redis

from tests.faults.deployment import Deployment
from tests.support.services import wait_for


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with Deployment() as deployment:
        deployment.start(tmp_path_factory.mktemp("faults"))
        yield deployment


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.mark.parametrize("table", ["voting_vote", "battles_recentpairing"])
def test_web_workers_killed_before_and_after_writing_the_vote(arena, table):
    arena.check_voting_goes_on()
    failures, (gunicorn,) = arena.voters.failures, children(arena.web.pid)
    with psycopg.connect(arena.postgres.url) as blocker:
        blocker.execute(f"LOCK {table} IN SHARE MODE")
        waiting = f"SELECT 1 FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass"
        wait_for(lambda: arena.sql(waiting), "a vote to be half stored")
        for worker in children(gunicorn):
            os.kill(worker, signal.SIGKILL)
    arena.check_voting_goes_on()
    assert arena.voters.failures > failures
    arena.check_votes()


@pytest.mark.parametrize("stage", ["weighing", "exporting", "rating", "auditing", "uploaded", "recording"])
def test_a_publication_killed_at_any_stage_shows_nothing_and_is_redone(arena, stage):
    before = arena.dumps()
    with arena.stalled(stage) as pid:
        arena.check_voting_goes_on()
        os.kill(pid, signal.SIGKILL)
        arena.check_visible(before[-1])
    arena.check_finished(before)


def test_a_publication_killed_once_it_is_shown_is_not_repeated(arena):
    before = arena.dumps()
    with arena.stalled("shown") as pid:
        os.kill(pid, signal.SIGKILL)
    arena.check_finished(before)


def test_the_whole_worker_killed_between_two_uploads(arena, monkeypatch):
    before, reached, killed = arena.dumps(), threading.Event(), threading.Event()
    uploads = []

    def hold(key):
        uploads.append(key)
        if len(uploads) == 2:
            reached.set()
            killed.wait(60)

    monkeypatch.setattr(arena.bucket, "before_write", hold)
    arena.pass_midnight()
    assert reached.wait(60)
    arena.kill("worker")
    killed.set()
    arena.check_visible(before[-1])
    arena.launch("worker")
    arena.check_finished(before)


def stop(server):
    server.stop()
    return server.start


def freeze(server):
    server.process.send_signal(signal.SIGSTOP)
    return lambda: server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("fault", [stop, freeze])
def test_voting_and_reading_go_on_without_redis(arena, fault):
    before, failures = arena.dumps(), arena.voters.failures
    arena.wait_for_an_idle_sweep()
    mend = fault(arena.redis)
    try:
        time.sleep(5)  # past the timeouts of beat and the worker
        arena.pass_midnight()
        arena.check_voting_goes_on()
        arena.check_visible(before[-1])
        assert arena.voters.failures == failures
    finally:
        mend()
    arena.check_finished(before)


def test_flushing_redis_loses_no_work(arena):
    before = arena.dumps()
    arena.pass_midnight()
    with redis.from_url(arena.redis.url) as client:
        for _ in range(20):
            client.flushall()
            time.sleep(0.05)
    arena.check_finished(before)


def test_postgresql_crashes_during_votes_and_a_publication(arena):
    before = arena.dumps()
    with arena.stalled("uploaded"):
        arena.postgres.control("restart", "--mode=immediate")
        arena.check_voting_goes_on()
        arena.check_visible(before[-1])
    arena.check_finished(before)


def test_no_reader_meets_a_connection_from_before_a_restart(arena):
    def read_on_every_thread():
        with ThreadPoolExecutor(8) as readers:
            return list(readers.map(arena.site.get, ["/leaderboard/"] * 40))

    read_on_every_thread()
    arena.postgres.control("restart", "--mode=fast")
    assert all(read_on_every_thread())


def test_a_store_that_refuses_writes_leaves_the_last_dump_up(arena, monkeypatch):
    before = arena.dumps()
    with monkeypatch.context() as patch:
        patch.setattr(arena.bucket, "refuse_writes", True)
        arena.pass_midnight()
        refused = "SELECT 1 FROM battles_jobrun WHERE outcome = 'failed' AND error LIKE '%Access Denied%'"
        wait_for(lambda: arena.sql(refused), "the failure to be recorded")
        arena.check_visible(before[-1])
        arena.check_voting_goes_on()
    arena.check_finished(before)


def test_publications_started_at_once_take_turns(arena):
    before = arena.dumps()
    with ThreadPoolExecutor() as threads, arena.stalled("exporting"):
        by_hand = [threads.submit(arena.site.arena, "publish") for _ in range(2)]
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = 'advisory'"
        wait_for(lambda: len(arena.sql(waiting)) == 2, "both commands to wait")
        arena.check_visible(before[-1])
    assert len({each.result() for each in by_hand}) == 2
    arena.check_finished(before, added=3)


def test_beat_down_over_midnight_catches_up_once(arena):
    before = arena.dumps()
    arena.kill("beat")
    for state in (arena.data / "run").glob("beat*"):
        state.unlink()
    time.sleep(2)  # for the worker to empty the queue
    arena.pass_midnight()
    arena.check_voting_goes_on()
    assert arena.dumps() == before
    arena.launch("beat")
    arena.check_finished(before)
