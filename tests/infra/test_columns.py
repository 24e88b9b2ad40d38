import numpy as np
import pytest
from django.db import DatabaseError, transaction
from django.db.models import Func

from battles.models import Tag
from infra.columns import ROWS_AT_ONCE, read_columns

pytestmark = pytest.mark.django_db


@pytest.fixture
def names():
    names = [f"100%s 'sure' {number}" for number in range(2 * ROWS_AT_ONCE + 1)]
    Tag.objects.bulk_create(Tag(name=name) for name in names)
    return names


def test_every_row_is_read_in_order_across_batches(names):
    chosen = Tag.objects.filter(name__startswith="100%s 'sure'").order_by("-pk")
    columns = read_columns(chosen, name=("name", "U30"), id=("pk", np.int64))
    assert columns["name"].tolist() == names[::-1]
    assert columns["id"].tolist() == list(chosen.values_list("pk", flat=True))


def test_a_query_that_can_match_nothing_gives_empty_columns(names):
    assert read_columns(Tag.objects.filter(pk__in=[]), id=("pk", np.int64))["id"].tolist() == []


@pytest.mark.parametrize(
    ("source", "error"), [("name", ValueError), (Func(function="absent"), DatabaseError)]
)
def test_the_connection_serves_again_after_a_read_that_failed(names, source, error):
    with pytest.raises(error), transaction.atomic():
        read_columns(Tag.objects.all(), number=(source, np.int64))
    assert Tag.objects.count() == len(names)
