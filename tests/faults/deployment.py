"""A web server, a worker and beat on PostgreSQL, Redis and a bucket, with voting going on."""

import hashlib
import json
from contextlib import ExitStack, contextmanager

import psycopg

from humaneval_ratings.verify import verify_folder
from tests.faults.voters import Voters
from tests.support.bucket import Bucket
from tests.support.services import Postgres, Redis, wait_for
from tests.support.site import CHECKOUT, Site

FILL = """
from benchmarks.scratch_arena import fill_pool
from tests.support.builders import Person, command
from voting.models import Ruling
command("migrate")
fill_pool(prompts=300, models=12, categories=1)
for person in map(Person, "abc"):
    # They vote faster than anyone can read, which would weigh 0.
    Ruling.objects.create(token=person.voter.token, kind="trusted")
    print(person.client.session.session_key)
"""
COMMANDS = {
    "worker": "worker --concurrency 2 --include tests.faults.stalls",
    "beat": "beat",
}


class Deployment(ExitStack):
    def start(self, folder):
        self.postgres, self.redis, self.bucket = map(self.enter_context, (Postgres(), Redis(), Bucket()))
        self.site = Site(
            folder,
            DATABASE_URL=self.postgres.url,
            REDIS_URL=self.redis.url,
            PYTHONPATH=str(CHECKOUT),
            ARENA_SWEEP_SECONDS="1",
            ARENA_BOOTSTRAP="40",
            ARENA_VOTES_PER_HOUR="1000000",
            **self.bucket.env,
        )
        self.data = folder / "data"
        sessions = self.site.python(FILL).split()
        self.running = {name: self.enter_context(ExitStack()) for name in COMMANDS}
        for name in COMMANDS:
            self.launch(name)
        self.web = self.enter_context(self.site.serving())
        self.voters = self.enter_context(Voters(self.site.port, sessions))
        wait_for(self.dumps, "the first dump")

    def launch(self, name):
        command = (self.site.programs / "celery", "-A", "arena", *COMMANDS[name].split())
        self.running[name].enter_context(self.site.background(*command))

    def kill(self, name):
        self.running[name].close()

    def sql(self, query, *values):
        with psycopg.connect(self.postgres.url) as connection:
            cursor = connection.execute(query, values or None)
            return cursor.fetchall() if cursor.description else None

    def dumps(self):
        return [name for (name,) in self.sql("SELECT name FROM dumps_dump ORDER BY id")]

    def pass_midnight(self):
        """Make every dump a day older, so that today's is due."""
        self.voted_yesterday = list(self.voters.acknowledged)
        self.sql("UPDATE dumps_dump SET cutoff = cutoff - interval '1 day'")

    @contextmanager
    def stalled(self, stage):
        """A publication is due, and stands at that stage. Yields its process id."""
        order = self.data / f"stall-{stage}"
        order.touch()
        try:
            self.pass_midnight()
            yield int(wait_for(order.read_text, f"the worker to be {stage}"))
        finally:
            order.unlink()

    def check_voting_goes_on(self):
        enough = len(self.voters.acknowledged) + 4
        wait_for(lambda: len(self.voters.acknowledged) >= enough, "votes", 20)

    def check_votes(self):
        """Every acknowledged vote is stored once, as it was cast, and each voter's count agrees."""
        acknowledged = dict(self.voters.acknowledged)
        stored = self.sql(
            "SELECT s.token, CASE winner WHEN 'tie' THEN 'tie' WHEN s.left THEN 'left' ELSE 'right' END"
            " FROM voting_vote JOIN voting_showing s ON s.id = showing_id"
        )
        assert len(stored) == len(dict(stored))
        assert acknowledged.items() <= set(stored)
        assert self.sql("SELECT sum(votes_cast) - (SELECT count(*) FROM voting_vote) FROM voting_voter") == [
            (0,)
        ]

    def check_visible(self, name):
        """That dump is the latest, it is whole, and the site shows its leaderboard. Returns its files."""
        manifest = self.site.get("/downloads/latest/manifest.json")
        assert manifest == self.site.get(f"/downloads/{name}/manifest.json")
        files = {"manifest.json": manifest}
        for file, entry in json.loads(manifest)["files"].items():
            files[file] = self.site.get(f"/downloads/latest/{file}")
            assert hashlib.sha256(files[file]).hexdigest() == entry["sha256"]
        assert self.site.get("/api/v1/leaderboard/") == files["leaderboard.json"]
        assert name.encode() in self.site.get("/leaderboard/")
        return files

    def check_finished(self, before, added=1):
        """The dump appears by itself, verifies and has yesterday's votes, and nothing else is left behind."""
        wait_for(lambda: len(self.dumps()) >= len(before) + added, "the publication")
        self.wait_for_an_idle_sweep()
        dumps = self.dumps()
        assert len(dumps) == len(before) + added
        folder = self.site.folder / dumps[-1]
        folder.mkdir()
        for name, content in (files := self.check_visible(dumps[-1])).items():
            (folder / name).write_bytes(content)
        assert verify_folder(folder, threads=1).differences == []
        query = (
            "SELECT v.token FROM voting_vote v JOIN voting_showing s ON s.id = showing_id"
            " WHERE s.token = ANY(%s)"
        )
        published = [json.loads(line)["vote_id"] for line in files["votes.jsonl"].splitlines()]
        assert len(published) == len(set(published))
        assert {token for (token,) in self.sql(query, self.voted_yesterday)} <= set(published)
        used = self.sql("SELECT folder, b.sha256 FROM dumps_blob b JOIN dumps_dumpfile ON blob_id = b.id")
        assert set(self.bucket.names()) == {f"dumps/{token}/{digest}.gz" for token, digest in used}
        assert list((self.data / "run" / "publishing").iterdir()) == []
        self.check_voting_goes_on()
        self.check_votes()

    def wait_for_an_idle_sweep(self):
        runs = (
            "SELECT outcome FROM battles_jobrun"
            " WHERE job = 'publish' AND (outcome = 'running' OR started_at > %s)"
        )
        ((now,),) = self.sql("SELECT now()")
        wait_for(lambda: self.sql(runs, now) == [("idle",)], "a sweep with nothing to do")
