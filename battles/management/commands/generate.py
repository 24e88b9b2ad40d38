import time
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from django.core.management import CommandError
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from battles.generation.allowance import Allowance
from battles.generation.filling import Totals, fill
from battles.generation.missing import Order, missing_prompts, reachable_models
from battles.generation.rivals import adopt_imported, warning_of_no_rivals
from battles.management.base import ArenaCommand, name_argument
from battles.models import GenerationSettings, PromptSet
from infra.lookup import named

LOG_SECONDS = 30


def positive(given: str) -> float:
    if not 0 < (number := float(given)) < 1e15:
        raise ArgumentTypeError("must be a number above 0")
    return number


class Command(ArenaCommand):
    help = "Ask models for their missing outputs to approved prompts. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        name: dict[str, Any] = {"metavar": "NAME", "type": name_argument}
        parser.add_argument("--set", dest="set_name", help="only this prompt set", **name)
        parser.add_argument("--model", action="append", help="only this model; can be repeated", **name)
        parser.add_argument("--using", help="generation settings other than the default ones", **name)
        parser.add_argument("--token-budget", metavar="N", type=positive, help="start nothing after N tokens")
        parser.add_argument("--deadline", metavar="MINUTES", type=positive, help="stop after this long")
        parser.add_argument(
            "--adopt-imported",
            action="store_true",
            help="record that imported outputs had these settings, so that they meet the new ones",
        )
        parser.add_argument("--dry-run", action="store_true", help="count what is missing, and call no one")

    def handle(self, *args: Any, token_budget: float | None, deadline: float | None, **options: Any) -> None:
        order = _order(options["model"], options["set_name"], options["using"])
        if options["adopt_imported"] and not options["dry_run"]:
            self.stdout.write(f"Imported outputs now under {order.settings}: {adopt_imported(order):,}.")
        if warning := warning_of_no_rivals(order):
            self.stderr.write(f"{warning} If imported ones were made with these, use --adopt-imported.")
        if options["dry_run"]:
            for contestant in order.contestants:
                self.stdout.write(f"{contestant}: {len(missing_prompts(order, contestant)):,} missing")
            return
        allowance = Allowance(deadline and deadline * 60, int(token_budget) if token_budget else None)
        try:
            tally = self._fill_with_progress(order, allowance)
        except KeyboardInterrupt:
            raise CommandError("Interrupted. Run the command again to resume.", returncode=130) from None
        if not tally.wanted:
            self.stdout.write(
                "Nothing is missing: the models have answered every approved prompt they can take."
            )
            return
        self.stdout.write("\n".join([_summary(tally), *tally.remarks()]))
        if tally.missing:
            raise CommandError(f"Outputs still missing: {tally.missing:,}. Run the command again to resume.")

    def _fill_with_progress(self, order: Order, allowance: Allowance) -> Totals:
        """A bar in a terminal, and a line now and then in a log."""
        console, logged = Console(stderr=True), time.monotonic()
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("")

            def watch(tally: Totals) -> None:
                nonlocal logged
                done = tally.stored + tally.failed
                progress.update(bar, total=tally.wanted, completed=done, description=_summary(tally))
                if not console.is_terminal and time.monotonic() > logged + LOG_SECONDS:
                    logged = time.monotonic()
                    self.stderr.write(_summary(tally))

            return fill(order, allowance, watch)


def _summary(tally: Totals) -> str:
    return (
        f"{tally.stored:,} of {tally.wanted:,} stored, {tally.failed:,} failed, {tally.tokens:,} tokens used."
    )


def _order(models: list[str] | None, set_name: str | None, using: str | None) -> Order:
    if not reachable_models().exists():
        raise CommandError("No model has an endpoint. Add an endpoint in the admin, and give it to a model.")
    chosen = [named(reachable_models(), name, "active model with an endpoint") for name in set(models or ())]
    return Order(
        chosen or list(reachable_models()),
        named(GenerationSettings.objects.all(), using, "set of generation settings")
        if using
        else GenerationSettings.default(),
        named(PromptSet.objects.all(), set_name) if set_name else None,
    )
