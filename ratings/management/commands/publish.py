from typing import Any

from battles.job_runs import Job, recorded_run
from battles.management.base import ArenaCommand
from humaneval_ratings.records import VOTES_FILE
from ratings.publishing import publish


class Command(ArenaCommand):
    help = "Run the nightly job now: export the counted votes, rate them, and show the result."

    def handle(self, *args: Any, **options: Any) -> None:
        with recorded_run(Job.PUBLISH, by_hand=True):
            dump = publish().dump
        manifest = dump.manifest
        self.stdout.write(f"Published dump {dump.name} with {manifest.files[VOTES_FILE].rows:,} votes.")
        for reason, count in manifest.left_out.items():
            self.stdout.write(f"Left out as {reason.replace('_', ' ')}: {count:,}")
