"""What the project's commands share."""

from argparse import ArgumentTypeError
from typing import Any

from django.core.checks import Tags
from django.core.management import BaseCommand, CommandError

from battles.models.translations import language_tag
from battles.texts import is_name
from humaneval_ratings.errors import EngineError
from humaneval_ratings.records import MAX_NAME_LENGTH
from infra.database import NOT_MIGRATED, migrations_are_pending


def name_argument(given: str) -> str:
    name = given.strip()
    if not is_name(name):
        raise ArgumentTypeError(f"must be a name of 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def language_argument(given: str, remedy: str = "") -> str:
    try:
        return language_tag(given)
    except EngineError as error:
        raise CommandError(f"{error} {remedy}".strip()) from None


class ArenaCommand(BaseCommand):
    """Needs an up-to-date database, and shows expected failures as one line."""

    requires_system_checks = (Tags.models,)  # the others load every view, which takes a third of a start

    def execute(self, *args: Any, **options: Any) -> str | None:
        if migrations_are_pending():
            raise CommandError(NOT_MIGRATED)
        try:
            return super().execute(*args, **options)
        except EngineError as error:
            raise CommandError(error) from error
