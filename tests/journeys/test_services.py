from tests.journeys import loop
from tests.support.services import Postgres, Redis, wait_for
from tests.support.site import Site


def test_a_real_beat_and_worker_publish_from_postgresql_through_redis(tmp_path, shared_data):
    with Postgres() as postgres, Redis() as redis:
        site = Site(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url, ARENA_SWEEP_SECONDS="1")
        celery = (site.programs / "celery", "-A", "arena")
        with site.serving(), site.background(*celery, "worker", "-c", "1"), site.background(*celery, "beat"):
            site.run(
                "humaneval-ratings", "convert", shared_data / "llmfao/crowd-comparisons.csv", "--out", "in"
            )
            site.arena("import_dump", "in")
            wait_for(lambda: site.get("/api/v1/leaderboard/"), "the nightly job")
            assert loop.recompute(site)["boards"][0]["votes"] == 8931
