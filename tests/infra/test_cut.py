import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from battles.models import Tag
from infra.database import consistent_cut


@pytest.mark.one_database
def test_a_cut_leaves_no_log_for_the_next_vote_to_copy(django_db_setup, django_db_blocker):
    name = connection.settings_dict["NAME"]
    with django_db_blocker.unblock(), closing(sqlite3.connect(name, isolation_level=None)) as other:
        with consistent_cut():
            Tag.objects.exists()
            other.execute("PRAGMA user_version = 7")
        with closing(sqlite3.connect(f"file:{name}?immutable=1", uri=True)) as without_the_log:
            assert without_the_log.execute("PRAGMA user_version").fetchone() == (7,)
        other.execute("PRAGMA user_version = 0")


if connection.vendor == "postgresql":  # SQLite has no such limit

    def test_a_cut_outlasts_the_servers_limit_on_statements(django_db_setup, django_db_blocker):
        with django_db_blocker.unblock(), closing(connection), connection.cursor() as cursor:
            cursor.execute("SET statement_timeout = '500ms'")
            with consistent_cut():
                cursor.execute("SELECT 1 FROM pg_sleep(0.6)")
                assert cursor.fetchall() == [(1,)]
            cursor.execute("SHOW statement_timeout")
            assert cursor.fetchall() == [("500ms",)]
