from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from battles.generation.failures import CallFailed, Reach, Repeats
from battles.generation.missing import reachable_models
from battles.management.base import ArenaCommand, language_argument, name_argument
from battles.models import PromptSet
from battles.translating.machine import translate, untranslated
from infra.lookup import named


class Command(ArenaCommand):
    help = "Have a model translate the approved prompts and the criteria that lack a language. It resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("languages", metavar="TAG", nargs="+", help="such as de or pt-br")
        parser.add_argument("--model", metavar="NAME", type=name_argument, required=True)
        parser.add_argument("--set", dest="set_name", metavar="NAME", type=name_argument)

    def handle(
        self, *args: Any, languages: list[str], model: str, set_name: str | None, **options: Any
    ) -> None:
        translator = named(reachable_models(), model, "active model with an endpoint")
        prompt_set = named(PromptSet.objects.all(), set_name) if set_name else None
        failures = 0
        repeats = Repeats()
        for language in [language_argument(given) for given in languages]:
            made = 0
            for original in untranslated(language, prompt_set):
                try:
                    translate(original, translator)
                    made += 1
                    repeats.note_answer()
                except CallFailed as error:
                    failure = repeats.judged(error)
                    if failure.reach is Reach.MODEL:
                        raise CommandError(failure) from error
                    failures += 1
                    self.stderr.write(f"{str(original.prompt or original.dimension)!r}: {failure}")
            self.stdout.write(f"{language}: {made:,} translated.")
        if failures:
            raise CommandError(f"{failures:,} failed. Run the command again to retry them.")
