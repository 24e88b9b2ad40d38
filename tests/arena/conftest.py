import logging

import pytest
from django.db import transaction

from tests.support.full_arena import FullArena


@pytest.fixture(scope="module")
def arena(django_db_setup, django_db_blocker, tmp_path_factory):
    logging.disable(logging.WARNING)  # each refusal would format a traceback
    with django_db_blocker.unblock(), transaction.atomic():
        yield FullArena(tmp_path_factory.mktemp("arena"))
        transaction.set_rollback(True)
    logging.disable(logging.NOTSET)
