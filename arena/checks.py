"""What must hold before a server, a worker or beat starts. `arena check --deploy` includes these."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import OperationalError, connection
from django.utils.module_loading import import_string

from arena.environment import text
from arena.health import refusal_by_redis
from arena.settings.product import SHIPPED_PIPELINE
from battles.models import Round
from battles.visibility import opened_rounds
from dumps.models import ImportedBattle, ImportedVote
from infra.database import NOT_MIGRATED, migrations_are_pending
from infra.redaction import redact

START = "start"
SHORTEST_SECRET_KEY = 50


def reasons_not_to_start(*, migrated: bool) -> str:
    """Empty when all is well. Redis may be down, as its users wait for it or do without."""
    found = checks.run_checks(tags=[START], include_deployment_checks=True)
    problems = [f"{problem.msg} {problem.hint}" for problem in found]
    try:
        connection.ensure_connection()
        if migrated and migrations_are_pending():
            problems.append(NOT_MIGRATED)
        elif migrated and (conflict := conflict_with_stored_data()):
            problems.append(conflict)
    except OperationalError as error:
        problems.append(unreachable_database(error))
    finally:
        connection.close()
    return "\n".join(problems)


def conflict_with_stored_data() -> str | None:
    """A setting with which every publication would fail. It needs a migrated database."""
    if settings.ARENA_RESAMPLE != "voter":
        return None
    if round_ := opened_rounds().filter(counting=Round.Counting.MAJORITY).first():
        cause = f"the round {round_} counts majorities"
    elif ImportedBattle.objects.filter(record__contains='"majority_of":').exists():
        cause = "imported battles count majorities"
    elif ImportedVote.objects.filter(voter="").exists():
        cause = "some imported votes have no voter"
    else:
        return None
    return f"ARENA_RESAMPLE=voter cannot rate this arena, as {cause}. Set it to vote, battle or prompt."


def unreachable_database(error: OperationalError) -> str:
    cause = redact(str(error).partition("\n")[0].rpartition("failed: ")[2])
    hint = "DATABASE_URL, and that PostgreSQL is up" if text("DATABASE_URL") else "ARENA_DATA_DIR"
    return f"Cannot open the database ({cause}). Check {hint}."


@checks.register(START, deploy=True)
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    return [*_secret_key(), *_proxies(), *_pipeline(), *_redis()]


def _secret_key() -> Iterator[checks.Error]:
    if connection.vendor == "postgresql" and len(text("ARENA_SECRET_KEY")) < SHORTEST_SECRET_KEY:
        yield checks.Error(
            f"With PostgreSQL, every server needs the same ARENA_SECRET_KEY, of {SHORTEST_SECRET_KEY} "
            "characters or more.",
            hint="Make one with `openssl rand -hex 32`. An arena that has run before has its key in the "
            f"file {settings.ARENA_DATA_DIR / 'secret_key'}.",
            id="arena.E001",
        )


def _proxies() -> Iterator[checks.Error]:
    if settings.SECURE_SSL_REDIRECT and not settings.SECURE_PROXY_SSL_HEADER:
        yield checks.Error(
            "ARENA_URL is an https address, so a proxy of yours must end TLS, but none is trusted.",
            hint="Set ARENA_TRUSTED_PROXIES to the number of proxies before this server, usually 1.",
            id="arena.E002",
        )


def _pipeline() -> Iterator[checks.Error]:
    name = settings.ARENA_QUALITY_PIPELINE
    try:
        if name == SHIPPED_PIPELINE or callable(import_string(name)):  # the first spares loading SciPy
            return
        cause = "it is not a function"
    except Exception as error:  # importing runs the deployment's own code
        cause = str(error)
    yield checks.Error(
        f"ARENA_QUALITY_PIPELINE is {name!r}, which cannot be loaded: {cause}.",
        hint=f"Give the dotted path of a function, such as {SHIPPED_PIPELINE}.",
        id="arena.E003",
    )


def _redis() -> Iterator[checks.Error]:
    if settings.REDIS_URL and (refusal := refusal_by_redis()):
        yield checks.Error(
            f"Redis refuses REDIS_URL: {redact(refusal).rstrip('.')}.",
            hint="Check its password and its database number.",
            id="arena.E004",
        )
