from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.utils.timesince import timeuntil

from battles.job_runs import Job, recorded_run
from battles.management.base import ArenaCommand, name_argument
from battles.models import Round
from battles.visibility import own_rounds
from infra.lookup import named
from ratings.publishing import awaits_publication, publish
from ratings.round_results import export_results
from rounds.advice import describe, needed_for, read_difference, warnings
from rounds.closing import release, stop_voting
from rounds.contests import verdicts_of
from rounds.files import MAX_FILE_BYTES, load_round
from rounds.opening import open_round
from rounds.plan import Plan, plan_round
from rounds.progress import hindrances, round_progress, verdict_in_words
from voting.invitations import invite, link_of
from voting.views.access import voting_url

STEPS = {
    "plan": "show what a draft would take, and what blocks it",
    "open": "freeze a draft and start the voting",
    "invite": "print a link that lets people vote in it",
    "progress": "show how far the voting has come",
    "close": "end the voting, freeze the weights and publish",
    "export": "write its results as a dump, whether they are public or not",
    "release": "make a private round public",
}


class Command(ArenaCommand):
    help = "Run a benchmark round."

    def add_arguments(self, parser: ArgumentParser) -> None:
        steps = parser.add_subparsers(dest="step", required=True)
        steps.add_parser("create", help="make a draft from a TOML file").add_argument("file", type=Path)
        parsers = {step: steps.add_parser(step, help=meaning) for step, meaning in STEPS.items()}
        for each in parsers.values():
            each.add_argument("name", type=name_argument)
        parsers["plan"].add_argument(
            "--difference",
            metavar="RATE",
            help="say how many votes it takes to find this win rate, as in 55%%",
        )
        invite = parsers["invite"]
        invite.add_argument("--places", type=int, metavar="N", help="how many people may join (default: 50)")
        invite.add_argument("--quota", type=int, metavar="N", help="the votes of each (default: 100)")
        invite.add_argument(
            "--extensions", action="store_true", help="also invite them to its later extensions"
        )
        parsers["export"].add_argument("folder", type=Path, metavar="DIR")
        parsers["export"].add_argument(
            "--for",
            dest="reader",
            metavar="USERNAME",
            help="who will read it, and so can judge no more of a running round",
        )

    def handle(self, *args: Any, step: str, **options: Any) -> None:
        if step == "create":
            self._show_plan(plan_round(self._create(options["file"])))
            return
        round_ = named(own_rounds(), options["name"])
        if step == "plan":
            self._show_plan(plan_round(round_), options["difference"])
        elif step == "invite":
            self._invite(round_, options)
        elif step == "export":
            self._export(round_, options["folder"], options["reader"])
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

    def _show_plan(self, plan: Plan, difference: str | None = None) -> None:
        figures = [f"{name}: {figure}" for name, figure in describe(plan)]
        if difference is not None:
            figures.append(needed_for(plan, read_difference(difference)))
        blockers = [f"Blocked: {blocker}" for blocker in plan.blockers] or ["Nothing blocks it."]
        self.stdout.write("\n".join([*figures, *plan.remarks, *warnings(plan), *blockers]))

    def _invite(self, round_: Round, options: dict[str, Any]) -> None:
        sizes = {name: options[name] for name in ("places", "quota") if options[name] is not None}
        invitation = invite(round_, covers_extensions=options["extensions"], **sizes)
        self.stdout.write(link_of(invitation))

    def _export(self, round_: Round, folder: Path, username: str | None) -> None:
        reader = named(User.objects.all(), username, field="username", hint=False) if username else None
        export_results(round_, folder, reader)
        self.stdout.write(f"Wrote the results of {round_} to {folder}.")
        if round_.state == Round.State.OPEN:
            barred = (
                f"{reader} can judge no more of it" if reader else "whoever reads them should not vote in it"
            )
            self.stdout.write(f"It is still running. They are interim and name the authors, so {barred}.")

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
        if verdicts := verdicts_of(round_):
            self.stdout.write(
                "Verdicts:" if round_.state == Round.State.CLOSED else "So far, before weighing:"
            )
            self.stdout.write("\n".join(f"  {verdict_in_words(each)}" for each in verdicts))
        for hindrance in hindrances(round_):
            self.stdout.write(hindrance)
