from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.timesince import timeuntil

from battles.job_runs import Job, recorded_run
from battles.management.base import ArenaCommand, name_argument
from battles.models import Round
from battles.visibility import own_rounds
from infra.lookup import named
from ratings.publishing import awaits_publication, publish
from rounds.closing import release, stop_voting
from rounds.files import MAX_FILE_BYTES, load_round
from rounds.opening import open_round
from rounds.plan import Plan, describe, plan_round
from rounds.progress import hindrances, round_progress
from voting.views.access import voting_url

STEPS = {
    "plan": "show what a draft would take, and what blocks it",
    "open": "freeze a draft and start the voting",
    "progress": "show how far the voting has come",
    "close": "end the voting, freeze the weights and publish",
    "release": "make a private round public",
}


class Command(ArenaCommand):
    help = "Run a benchmark round."

    def add_arguments(self, parser: ArgumentParser) -> None:
        steps = parser.add_subparsers(dest="step", required=True)
        steps.add_parser("create", help="make a draft from a TOML file").add_argument("file", type=Path)
        for step, meaning in STEPS.items():
            steps.add_parser(step, help=meaning).add_argument("name", type=name_argument)

    def handle(self, *args: Any, step: str, **options: Any) -> None:
        if step == "create":
            self._show_plan(plan_round(self._create(options["file"])))
            return
        round_ = named(own_rounds(), options["name"])
        if step == "plan":
            self._show_plan(plan_round(round_))
        elif step == "open":
            open_round(plan_round(round_))
            self.stdout.write(f"{round_} is open at {voting_url(round_)}")
        elif step == "progress":
            self._show_progress(round_)
        elif step == "close":
            self._end_with(stop_voting, round_, done=round_.state == Round.State.CLOSED)
        else:
            self._end_with(release, round_, done=round_.released_at is not None)

    def _end_with(self, step: Callable[[Round], None], round_: Round, *, done: bool) -> None:
        """Run again, it finishes what was cut short, and otherwise only says what stands."""
        if not done:
            step(round_)
        if not done or awaits_publication(round_):
            with recorded_run(Job.PUBLISH, by_hand=True):
                self.stdout.write(f"Published dump {publish().dump.name}.")
        round_.refresh_from_db()
        self._show_progress(round_)

    def _create(self, path: Path) -> Round:
        try:
            with path.open("rb") as file:
                return load_round(file.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise CommandError(f"{path}: {error.strerror}") from None

    def _show_plan(self, plan: Plan) -> None:
        figures = [f"{name}: {figure}" for name, figure in describe(plan)]
        blockers = [f"Blocked: {blocker}" for blocker in plan.blockers] or ["Nothing blocks it."]
        self.stdout.write("\n".join([*figures, *plan.remarks, *blockers]))

    def _show_progress(self, round_: Round) -> None:
        progress = round_progress(round_)
        self.stdout.write(
            f"{round_} is {round_.state}{'' if round_.is_public else ', and not public'}: "
            f"{progress.complete:,} of {progress.battles:,} battles complete, "
            f"{progress.votes_counted:,} of {progress.votes_wanted:,} votes counted."
        )
        if progress.agreement is not None:
            self.stdout.write(f"Agreement between voters: {progress.agreement:.0%}")
        if progress.ends_at:
            self.stdout.write(f"Time left: {timeuntil(progress.ends_at)}")
        for hindrance in hindrances(round_):
            self.stdout.write(hindrance)
