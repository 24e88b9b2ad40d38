"""What the project's commands share."""

import re
from argparse import ArgumentTypeError
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from battles.models.translations import LANGUAGE_TAG
from humaneval_ratings.errors import EngineError
from humaneval_ratings.records import MAX_NAME_LENGTH


def name_argument(given: str) -> str:
    name = given.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise ArgumentTypeError(f"must be a name of 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def language_argument(given: str) -> str:
    tag = given.strip().lower().replace("_", "-")
    if not re.fullmatch(LANGUAGE_TAG, tag):
        raise CommandError(f"{given!r} is not a language tag such as de or pt-br.")
    return tag


def migrations_are_pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


class ArenaCommand(BaseCommand):
    """Needs an up-to-date database, and shows expected failures as one line."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        if migrations_are_pending():
            raise CommandError("The database is not up to date. Run `arena migrate` first.")
        try:
            return super().execute(*args, **options)
        except EngineError as error:
            raise CommandError(error) from error
