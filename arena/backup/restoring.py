from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.files import File
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.models import Model
from msgspec import DecodeError

from arena.backup import archive
from arena.backup.archive import Contents
from arena.backup.rows import columns_of, load_rows
from arena.backup.schema import Schema, references_checked_at_once
from battles.staging.finishing import finish_abandoned_changes
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import replacing
from infra.file_store import file_store
from infra.locks import job_lock

# What migrating and starting an arena write, before anyone has used it.
FILLED_BY_ITSELF = {
    "auth_group",
    "auth_group_permissions",
    "auth_permission",
    "battles_jobrun",
    "django_content_type",
    "django_session",
}

Tables = dict[str, type[Model]]


def restore(path: Path, say: Callable[[str], None]) -> Contents:
    """Fill an empty arena, whole or not at all, and then migrate it to this release."""
    with job_lock("publish", wait=True):
        schema = Schema()
        _require_empty(schema.tables())
        with archive.checked_archive(path) as (zipped, contents):
            if unknown := schema.unknown(contents.migrations):
                raise InputError(
                    f"This release lacks the backup's migration {unknown}. Use release {contents.release}."
                )
            say(f"Restoring {contents.summary}, as of {contents.made:%Y-%m-%d %H:%M} UTC.")
            if schema.migrations != contents.migrations:
                schema.rebuild(contents.migrations)
            _fill(zipped, contents, Schema().tables())
        ContentType.objects.clear_cache()
        call_command("migrate", verbosity=0)
        finish_abandoned_changes()  # the backup may have been made in the middle of one
    return contents


def _require_empty(tables: Tables) -> None:
    used = [name for name in sorted(tables.keys() - FILLED_BY_ITSELF) if tables[name]._base_manager.exists()]
    if used:
        raise InputError(
            f"This arena is not empty: it has rows in {', '.join(used[:3])}. Nothing was changed. "
            "Point ARENA_DATA_DIR at a new folder, or DATABASE_URL at a new database."
        )


def _fill(zipped: ZipFile, contents: Contents, tables: Tables) -> None:
    expected = {name: set(columns_of(model)) for name, model in tables.items()}
    if expected != {name: set(table.columns) for name, table in contents.tables.items()}:
        raise InputError(
            f"The backup's tables are not those of its migrations. Use release {contents.release}."
        )
    with ExitStack() as undo:
        _restore_files(zipped, contents.files, undo)
        # Foreign keys are checked at the end, so the order of the tables does not matter.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _require_empty(tables)  # still
            _restore_tables(zipped, contents, tables)
            _restore_private_settings(zipped, contents)
        undo.pop_all()


def _restore_files(zipped: ZipFile, names: list[str], undo: ExitStack) -> None:
    """Names are random and files never change, so the store may be the very one that was backed up."""
    store = file_store()
    present = set(store.names())

    def take_back(name: str) -> None:
        with suppress(OSError):  # the first failure is the one to report
            store.delete(name)

    for name in names:
        member = zipped.getinfo(archive.file_member(name))
        if name not in present:
            undo.callback(take_back, name)
        elif store.size(name) == member.file_size:
            continue
        else:
            store.delete(name)  # cut short by a restore that was killed
        with zipped.open(member) as content:
            store.save(name, File(content))


def _restore_tables(zipped: ZipFile, contents: Contents, tables: Tables) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA cache_size = -200000")  # 200 MB: random tokens touch all of an index
        for statement in connection.ops.sql_flush(no_style(), list(tables)):
            cursor.execute(statement)
        name = "its tables"
        try:
            with references_checked_at_once(tables):
                for name, table in contents.tables.items():
                    with zipped.open(archive.table_member(name)) as member:
                        load_rows(tables[name], table.columns, member)
                    if (count := tables[name]._base_manager.count()) != table.rows:
                        raise InputError(f"Damaged: {name} has {count:,} rows, not {table.rows:,}.")
                name = "a reference between tables"
        except (DatabaseError, DecodeError) as error:
            raise InputError(f"Nothing was restored, as the database refused {name}: {error}") from error
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # or the first queries would be planned for empty tables


def _restore_private_settings(zipped: ZipFile, contents: Contents) -> None:
    with replacing(settings.ARENA_DATA_DIR / "secret_key") as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(zipped.read(archive.SECRET_KEY))
    if contents.demo:
        settings.ARENA_DEMO_MARK.touch()
    else:
        settings.ARENA_DEMO_MARK.unlink(missing_ok=True)
