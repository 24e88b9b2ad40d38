"""The database's tables as its migrations define them, which may be earlier than this release's models."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from arena.backup.archive import Migration
from humaneval_ratings.errors import InputError

FOREIGN_KEYS = """
    SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'f' AND conrelid::regclass::text = ANY(%s)
"""


@contextmanager
def references_checked_at_once(tables: Collection[str]) -> Iterator[None]:
    """Within a transaction, for filling the tables. PostgreSQL would queue a check for every row and key."""
    with connection.cursor() as cursor:
        keys = []
        if connection.vendor == "postgresql":
            cursor.execute(FOREIGN_KEYS, [list(tables)])
            keys = cursor.fetchall()
        for table, name, _ in keys:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        yield
        for table, name, definition in keys:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
    connection.check_constraints()


class Schema:
    """As the database stands when this is made."""

    def __init__(self) -> None:
        self._loader = loader = MigrationLoader(connection)
        replaced = {key for migration in loader.replacements.values() for key in migration.replaces}
        if unknown := self.unknown(loader.applied_migrations.keys() - replaced):
            raise InputError(f"This release is older than the database, which has the migration {unknown}.")
        applied = loader.applied_migrations.keys() & loader.graph.nodes.keys()
        followed = {
            p.key for key in applied for p in loader.graph.node_map[key].parents if p.key[0] == key[0]
        }
        self.migrations: list[Migration] = sorted(applied - followed)

    def unknown(self, migrations: Collection[Migration]) -> str | None:
        """The first of them that this release does not have."""
        return min(
            (".".join(key) for key in migrations if key not in self._loader.disk_migrations), default=None
        )

    def tables(self) -> dict[str, type[Model]]:
        apps = self._loader.project_state(self.migrations).apps
        models = apps.get_models(include_auto_created=True)
        return {
            model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy
        }

    def rebuild(self, migrations: list[Migration]) -> None:
        """Make empty tables as of those migrations. Dropping works where migrating backwards may not."""
        MigrationRecorder(connection).ensure_schema()
        with connection.schema_editor() as editor:
            for table in self.tables():
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
            MigrationRecorder(connection).flush()
        MigrationExecutor(connection).migrate(list(migrations))
