import re

import pytest
from django.core.management import CommandError

from battles.models import Category, Contestant, Dimension, Prompt
from battles.takedowns import take_down
from humaneval_ratings.errors import InputError
from tests.support.builders import (
    MODELS,
    Person,
    add_prompt,
    command,
    dumped,
    fill_pool,
    write_jsonl,
)
from tests.support.gold import add_gold, take_test
from tests.support.transactions import watching_transactions
from voting.gold.importing import import_gold
from voting.gold.making import GoldTexts, NewTasks, make_gold_task
from voting.models import GoldTask, QualityPolicy, Ruling, Vote
from voting.quality.rulings import rule

pytestmark = pytest.mark.django_db


def test_known_pairs_in_llmfaos_layout_import_once(tmp_path):
    pair = {"id": -1, "prompt": 13, "text": "Who sold it?", "model_x": 84, "model_y": 22, "golden": "left"}
    path = write_jsonl(tmp_path / "pairs.jsonl", [pair | {"result_x": "Acme", "result_y": "No idea"}])
    with pytest.raises(CommandError, match=r"line 1: .*too few in play"):
        command("import_gold", path)
    fill_pool()
    assert "1 added" in command("import_gold", path)
    assert "0 added, 1 skipped" in command("import_gold", path)
    task = GoldTask.objects.get()
    assert (task.battle.prompt.turns, task.battle.output_a.turns) == (["Who sold it?"], ["Acme"])
    assert task.answer == "model_a"


def test_an_unknown_answer_is_never_guessed(tmp_path):
    fill_pool()
    (tmp_path / "gold.csv").write_text("prompt,output_a,output_b,answer\nOne,x,y,a\nTwo,x,y,neither\n")
    with pytest.raises(CommandError, match="line 3: the answer is 'neither'"):
        command("import_gold", tmp_path / "gold.csv")
    assert not GoldTask.objects.exists()


def test_a_gold_task_is_written_in_the_admin(admin_client):
    fill_pool()
    author = Contestant.objects.last()
    form = {"prompt": "2+2?", "first": "5", "second": "4", "answer": "model_b", "first_model": author.pk}
    admin_client.post("/admin/voting/goldtask/add/", form)
    battle = GoldTask.objects.get(answer="model_b").battle
    assert (battle.output_a.contestant, battle.output_b.turns) == (author, ["4"])
    assert "identical" in admin_client.post("/admin/voting/goldtask/add/", form | {"first": "4"}).text


def test_a_unanimous_battle_is_copied_and_keeps_its_votes(admin_client):
    fill_pool(prompts=2)
    people = [Person(f"voter-{number}") for number in range(3)]
    for number, person in enumerate(people):
        for _ in range(2):
            page = person.look()
            dissent = number == 0 and "Question 1" in page.text
            person.answer(page, "tie" if dissent else ("left", "right")[page.authors.index(MODELS[1])])
    admin_client.post("/admin/voting/goldtask/copy/", {"least_votes": 3})
    task = GoldTask.objects.get()
    assert (task.battle.prompt.turns, task.answer) == (["Question 0"], "model_b")
    QualityPolicy(pk=1, gold_rate=1).save()
    Person("tested").vote()
    command("publish")
    assert (Vote.objects.count(), len(dumped("votes.jsonl"))) == (7, 6)


def test_a_missing_output_column_is_never_filled_from_the_prompt(tmp_path):
    fill_pool()
    row = {"turn_1": "Question", "output_a": "reply", "ouptut_b": "another", "answer": "a"}
    with pytest.raises(CommandError, match="no second column"):
        command("import_gold", write_jsonl(tmp_path / "gold.jsonl", [row]))


def test_a_gold_task_is_translated_from_its_page(tmp_path, admin_client):
    fill_pool()
    add_gold(tmp_path, 1)
    task = GoldTask.objects.get()
    page = admin_client.get(f"/admin/voting/goldtask/{task.pk}/change/").text
    address, prompt = re.search(r'href="([^"]+prompt=(\d+))">Add one', page).groups()
    admin_client.post(address, {"prompt": prompt, "language": "de", "turns": "Eine Frage"})
    QualityPolicy(pk=1, gold_rate=1).save()
    assert "Eine Frage" in Person().look(headers={"Accept-Language": "de"}).text


def test_excluded_voters_make_no_gold(admin_client, admin_user):
    fill_pool()
    people = [Person(name) for name in ("one", "two")]
    for person in people:
        take_test(person, 0, tasks=1)
    for kind, tasks in ((Ruling.Kind.EXCLUDED, 0), (None, 1)):
        rule([people[0].voter.token], kind, "A reason", admin_user)
        admin_client.post("/admin/voting/goldtask/copy/", {"least_votes": 2})
        assert GoldTask.objects.count() == tasks


def test_a_dimension_of_pictures_takes_no_task_made_of_texts(tmp_path):
    (prompt,) = fill_pool()
    Dimension.objects.create(name="beauty", criterion="Which is prettier?", prompt_set=prompt.prompt_set)
    Category.objects.update(modality="image")
    rows = [{"prompt": "Sum?", "output_a": "2", "output_b": "3", "answer": "A"}]
    with pytest.raises(CommandError, match="would stand out"):
        command("import_gold", write_jsonl(tmp_path / "gold.jsonl", rows), "--dimension", "beauty")


def test_a_longer_file_takes_no_more_statements_under_the_lock(tmp_path):
    fill_pool()
    add_gold(tmp_path, 1)
    longest = []
    for count in (2, 6):
        with watching_transactions() as transactions:
            add_gold(tmp_path, count)
        longest.append(transactions.longest)
    assert longest[0] == longest[1] and GoldTask.objects.count() == 6


def test_a_dry_run_counts_like_an_import_and_writes_nothing(tmp_path):
    fill_pool()
    (path := tmp_path / "gold.csv").write_text("prompt,output_a,output_b,answer\nOne,x,y,a\nOne,y,x,b\n")
    with watching_transactions() as transactions:
        report = import_gold(path, {}, dry_run=True)
    assert not transactions and not GoldTask.objects.exists()
    assert report == import_gold(path, {}) and report.added == 1


@pytest.mark.parametrize(("limit", "value"), [("TASKS_IN_A_TURN", 2), ("BYTES_IN_A_TURN", 400)])
def test_a_large_file_is_stored_in_turns_and_its_tasks_appear_at_once(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(f"voting.gold.making.{limit}", value)
    fill_pool()
    rows = "".join(f"Question {number},x,y,a\n" for number in range(3))
    (path := tmp_path / "faulty.csv").write_text(f"prompt,output_a,output_b,answer\n{rows}Last,x,x,a\n")
    with pytest.raises(InputError, match="line 5"):
        import_gold(path, {})
    assert not GoldTask.objects.exists()
    with watching_transactions() as transactions:
        assert "3 added" in add_gold(tmp_path, 3)
    assert transactions.doing('INSERT INTO "voting_goldtask"') == [1]
    assert len(transactions.doing('SELECT "battles_output"."token"')) > 1  # each lot fetches its new ids
    assert {task.battle.prompt.turns[0] for task in GoldTask.objects.all()} == set(
        Prompt.objects.filter(origin="gold").values_list("turns__0", flat=True)
    )


def test_what_happens_while_a_file_is_read_holds_when_it_is_stored(tmp_path, monkeypatch, admin_user):
    def import_while(count, happening):
        def store_afterwards(new):
            monkeypatch.undo()
            happening()
            new.store()

        monkeypatch.setattr(NewTasks, "store", store_afterwards)
        return add_gold(tmp_path, count)

    fill_pool()
    assert "1 added, 1 skipped" in import_while(2, lambda: add_gold(tmp_path, 1))
    with pytest.raises(CommandError, match="taken down"):
        import_while(4, lambda: take_down(add_prompt("Question 103"), admin_user, "Unlawful"))
    assert GoldTask.objects.count() == 2


def test_a_deleted_task_comes_back_on_its_battle_unless_an_output_was_taken_down(tmp_path, admin_user):
    fill_pool()
    add_gold(tmp_path, 1)
    battle = GoldTask.objects.get().battle
    GoldTask.objects.all().delete()
    turned = GoldTexts(["Question 100"], (["reply 100-1"], ["reply 100-0"]), GoldTask.Answer.B)
    task = make_gold_task(turned)
    assert (task.battle, task.answer) == (battle, "model_a") and make_gold_task(turned) is None
    task.delete()
    take_down(battle.output_a, admin_user, "Unlawful")
    with pytest.raises(CommandError, match=r"line 1: .*taken down"):
        add_gold(tmp_path, 1)
