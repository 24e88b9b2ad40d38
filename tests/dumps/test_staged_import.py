"""An import writes in many transactions, and still appears whole or not at all."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from django.core.management import CommandError
from django.db import connection

from arena.tasks import clear_up
from battles.models import Contestant, Round
from dumps.export import export_files
from dumps.history import import_history
from dumps.history_staging import TABLES
from dumps.models import ImportedVote, Source
from humaneval_ratings.errors import InputError
from infra import turns
from tests.support.builders import command, write_history, write_jsonl

pytestmark = pytest.mark.django_db
EARLIER = [("x", "y", "model_a"), ("x", "y", "tie"), ("y", "z", "model_b")]
CORRECTED = [("x", "y", "model_b"), ("x", "newcomer", "tie")]


class Killed(BaseException):
    pass


def history(folder, results, tag, **fields):
    write_jsonl(folder / "labels.jsonl", [{"prompt_id": "p", "category": "general", "tags": [tag]}])
    return write_history(folder, results, prompt_id="p", **fields)


def correction(folder):
    """Of EARLIER: one battle stays with another vote, one changes, and one goes."""
    history(folder, CORRECTED, "new")
    with (folder / "battles.jsonl").open("a") as file:
        file.write(
            '{"battle_id": "late", "category": "c", "model_a": "x", "model_b": "y", "round": "autumn"}'
        )
    return folder


def visible():
    """What the next dump would hold, and the models that staff see."""
    with TemporaryDirectory() as scratch:
        sources = export_files(Path(scratch)).sources
        files = {path.name: path.read_text() for path in Path(scratch).glob("*.jsonl")}
    return files, sources, list(Contestant.objects.values_list("name", flat=True))


def stored():
    return [list(table._base_manager.order_by("pk").values()) for table in (*TABLES, Round, Contestant)]


@contextmanager
def after_each_turn(step):
    real = turns.turn

    @contextmanager
    def watched():
        with real():
            yield
        step()

    with pytest.MonkeyPatch.context() as patch:
        for module in ("infra.turns", "dumps.history", "dumps.history_models", "dumps.history_staging"):
            patch.setattr(f"{module}.turn", watched)
        yield


def killed_when(is_time, folder, **options):
    """A process that is killed clears nothing up."""

    def die_if_it_is_time():
        if is_time():
            patch.setattr("dumps.history_staging._clear_after", lambda run: None)
            raise Killed

    with pytest.MonkeyPatch.context() as patch, after_each_turn(die_if_it_is_time), pytest.raises(Killed):
        import_history(folder, "study", **options)


def has_staged_votes():
    return ImportedVote._base_manager.count() > ImportedVote.objects.count()


@pytest.mark.parametrize("replace", [False, True])
def test_after_every_turn_the_arena_is_as_before_or_as_after(tmp_path, replace):
    if replace:
        import_history(history(tmp_path, EARLIER, "old"), "study")
    before = visible()
    seen = []
    with after_each_turn(lambda: seen.append(visible())):
        import_history(correction(tmp_path), "study", credit="By its voters.", replace=replace)
    after = visible()
    turns_before = seen.count(before)
    assert turns_before > 5
    assert seen[turns_before:] == [after] * (len(seen) - turns_before)
    assert after[0]["votes.jsonl"].count("\n") == 2
    assert "newcomer" in after[0]["battles.jsonl"] and '"new"' in after[0]["labels.jsonl"]
    assert [table._base_manager.count() for table in TABLES] == [2, 1, 3, 1]


@pytest.mark.parametrize("replace", [False, True])
def test_a_sweep_takes_back_an_import_that_was_killed(tmp_path, admin_client, replace):
    if replace:
        import_history(history(tmp_path, EARLIER, "old"), "study")
    before = stored()
    killed_when(has_staged_votes, correction(tmp_path), replace=replace)
    assert (">study<" in admin_client.get("/admin/dumps/source/").text) == replace
    assert "autumn" not in admin_client.get("/admin/battles/round/").text
    assert stored() != before
    clear_up()
    assert stored() == before


def test_a_sweep_finishes_an_import_that_was_killed_once_it_was_shown(tmp_path):
    import_history(history(tmp_path, EARLIER, "old"), "study")
    killed_when(Contestant.objects.filter(name="newcomer").exists, correction(tmp_path), replace=True)
    shown = visible()
    clear_up()
    assert visible() == shown
    assert [table._base_manager.count() for table in TABLES] == [2, 1, 3, 1]


def test_an_import_that_was_killed_can_be_run_again_at_once(tmp_path):
    killed_when(has_staged_votes, history(tmp_path, EARLIER, "old"))
    assert "3 votes read, 3 added" in command("import_dump", tmp_path, "--source", "study")
    assert ImportedVote._base_manager.count() == 3


def test_a_refused_correction_leaves_every_row_as_it_was(tmp_path):
    import_history(history(tmp_path, EARLIER, "old"), "study")
    before = stored()
    (correction(tmp_path) / "labels.jsonl").write_text("{")
    with pytest.raises(CommandError, match=r"labels\.jsonl"):
        command("import_dump", tmp_path, "--source", "study", "--replace", "--credit", "Other", "--reweigh")
    assert stored() == before


def test_replacing_keeps_the_ids_and_a_corrected_battle_is_found_again(tmp_path):
    import_history(history(tmp_path, EARLIER, "old"), "study")
    first = visible()[0]
    import_history(tmp_path, "study", replace=True)
    assert visible()[0] == first
    import_history(correction(tmp_path), "study", replace=True)
    assert "3 battles read, 0 added; 2 votes read, 0 added" in command(
        "import_dump", tmp_path, "--source", "study"
    )
    import_history(history(tmp_path, EARLIER, "old"), "study", replace=True)
    assert visible()[0] == first


@pytest.mark.parametrize(
    ("meanwhile", "refusal"),
    [
        (lambda: Contestant.objects.get_or_create(name="Y"), "'y' was added or changed just now"),
        (lambda: Contestant.objects.update(name="renamed"), "'x' was added or changed just now"),
        (lambda: Contestant.objects.update(unreleased=True), "'x' is a name of an unreleased model"),
    ],
)
def test_an_import_is_refused_if_its_models_change_under_it(tmp_path, meanwhile, refusal):
    Contestant.objects.create(name="x")
    with pytest.raises(InputError, match=refusal):
        import_history(write_history(tmp_path, EARLIER), "study", progress=lambda report: meanwhile())
    assert not Source._base_manager.exists() and not Contestant.objects.exclude(entered_at=None).exists()


@pytest.mark.django_db(transaction=True)
def test_neither_a_sweep_nor_a_second_import_disturbs_one_that_is_running(tmp_path):
    write_history(tmp_path, EARLIER)
    swept = threading.Event()
    second = []

    def sweep_and_import():
        try:
            clear_up()
            swept.set()
            return import_history(tmp_path, "study")
        finally:
            connection.close()

    def start_the_second(report):
        if not second:
            second.append(threads.submit(sweep_and_import))
            assert swept.wait(30)

    with ThreadPoolExecutor(1) as threads:
        first = import_history(tmp_path, "study", progress=start_the_second)
    assert (first.votes_added, second[0].result().votes_added, ImportedVote.objects.count()) == (3, 0, 3)
