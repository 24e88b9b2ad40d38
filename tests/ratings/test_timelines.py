import pytest
from django.utils import timezone

from dumps.models import Dump
from ratings import snapshots
from ratings.ledger import PublicCategory, ledger, public_categories
from ratings.models import Snapshot
from ratings.timelines import model_timeline
from tests.support.builders import dumped
from tests.support.simulated_year import CATEGORIES, fill_year


@pytest.fixture(autouse=True)
def _dumps_and_snapshots_with_different_ids(db):
    Dump.objects.create(name="1998-01-01", cutoff=timezone.now()).delete()


def test_history_repeats_every_snapshot_in_one_query(django_assert_num_queries):
    model = fill_year(models=6, nights=3, votes=600)[0]
    names = Snapshot.objects.order_by("id").values_list("dump__name", flat=True)
    expected = [
        (name, snapshots.key_of(board), rated)
        for name in names
        for board in snapshots.named(name).boards
        for rated in board.models
        if rated.model == model
    ]
    with django_assert_num_queries(1):
        points = model_timeline(model)
    assert [(point.snapshot, snapshots.key_of(point.board), point.rated) for point in points] == expected
    assert len(points) == 12
    assert model_timeline(model, points[0].board) == points[::4]
    assert snapshots.named("1999-01-01") is None


def test_ledger_counts_each_published_battle_once(django_assert_num_queries):
    names = fill_year(models=6, nights=2, votes=600)
    battles = dumped("battles.jsonl")
    with django_assert_num_queries(2):
        entries = ledger()
    assert {entry.name: entry.battles for entry in entries} == {
        name: sum(name in (battle["model_a"], battle["model_b"]) for battle in battles) for name in names
    }
    assert [entry.name for entry in entries if entry.retired] == [names[5]]
    assert ledger(names[3])[0].exceptions == ["It takes no temperature, and uses its own."]
    assert public_categories(snapshots.current()) == [PublicCategory(name, "text") for name in CATEGORIES]
