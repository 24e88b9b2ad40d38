import json
import re

import pytest
from django.core.management import CommandError
from django.utils import timezone

from battles.models import Battle, Category, Contestant, Dimension, Prompt
from battles.takedowns import take_down
from humaneval_ratings.errors import InputError
from tests.support.builders import (
    MODELS,
    Person,
    add_prompt,
    command,
    download,
    dumped,
    fill_pool,
    write_jsonl,
)
from tests.support.rounds import start_round
from tests.support.transactions import watching_transactions
from voting.gold.importing import import_gold
from voting.gold.making import GoldTexts, NewTasks, make_gold_task
from voting.models import GoldTask, QualityPolicy, Report, Ruling, Showing, Vote, Voter
from voting.quality.rulings import rule

pytestmark = pytest.mark.django_db
POLICY = "/admin/voting/qualitypolicy/1/change/"
ON = {"qualification_required": "on", "qualifying_tasks": 10, "passes_needed": 8, "gold_rate": 0}


def add_gold(tmp_path, count):
    """In each, the reply that ends in 0 is the right one. None is served by chance unless the test asks."""
    QualityPolicy.objects.get_or_create(pk=1, defaults={"gold_rate": 0})
    rows = [
        {"prompt": f"Question {n}", "output_a": f"reply {n}-0", "output_b": f"reply {n}-1", "answer": "A"}
        for n in range(100, 100 + count)
    ]
    return command("import_gold", write_jsonl(tmp_path / "gold.jsonl", rows))


def take_test(person, mistakes, tasks=10):
    pages = []
    for number in range(tasks):
        page = person.look()
        right, wrong = ("left", "right") if page.replies[0].endswith("-0") else ("right", "left")
        pages += [page.text, person.answer(page, wrong if number < mistakes else right).text]
    return pages


def skeleton(text):
    text = re.sub(r"reply \d+-\d|Question \d+|\b[A-Za-z0-9]{24,64}\b|so far: \d+|<bdi>.*?</bdi>", "", text)
    return text.replace(" chosen", "").replace("· your choice", "")


def last_stamp(person):
    return Vote.objects.filter(showing__voter=person.voter).latest("id").eligibility


@pytest.mark.parametrize("waived", [True, False])
def test_gold_looks_like_any_battle_before_and_after_the_vote(tmp_path, waived):
    fill_pool(prompts=2)
    add_gold(tmp_path, 1)
    seen = []
    for rate in (0, 1):
        QualityPolicy(pk=1, gold_rate=rate).save()
        person = Person(f"voter-{rate}", window_waived=waived)
        page = person.look()
        reveal = person.answer(page, "left").text
        assert set(re.findall(r"<bdi>(.*?)</bdi>", reveal)) == set(MODELS[:2])
        data = person.client.get("/account/data.json").json()["votes"]
        seen.append((skeleton(page.text), skeleton(reveal), list(data[0])))
    assert seen[0] == seen[1]
    assert Showing.objects.filter(gold_task__isnull=False).count() == 1


def test_gold_reaches_no_dump(tmp_path):
    fill_pool(prompts=2)
    add_gold(tmp_path, 3)
    QualityPolicy(pk=1, gold_rate=1).save()
    Person().vote(times=4)
    command("publish")
    assert len(dumped("votes.jsonl")) == len(dumped("battles.jsonl")) == len(dumped("prompts.jsonl")) == 1
    assert b"reply 10" not in download("outputs.jsonl")
    assert json.loads(download("manifest.json"))["left_out"] == {}


def test_gold_is_never_all_that_is_left(tmp_path):
    fill_pool()
    person = Person()
    person.vote()
    add_gold(tmp_path, 1)
    QualityPolicy(pk=1, gold_rate=1).save()
    assert not person.look().action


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


def test_qualification_is_refused_with_too_few_gold_tasks(admin_client, tmp_path):
    fill_pool()
    add_gold(tmp_path, 9)
    assert "needs 10 gold tasks in service, and there are 9" in admin_client.post(POLICY, ON).text
    assert not QualityPolicy.current().qualification_required


def test_eight_of_ten_qualifies_and_the_site_never_says_who_failed(admin_client, tmp_path):
    fill_pool(prompts=3)
    add_gold(tmp_path, 20)
    veteran = Person("veteran")
    veteran.vote()
    admin_client.post(POLICY, ON)
    passing, failing = Person("passing"), Person("failing")
    assert "Introductory votes left: 10" in passing.client.get("/account/").text
    seen = [
        [skeleton(page) for page in [*take_test(person, mistakes), *take_test(person, 0, tasks=2)]]
        for person, mistakes in ((passing, 2), (failing, 3))
    ]
    assert seen[0] == seen[1]
    veteran.vote()
    assert [last_stamp(each) for each in (veteran, passing, failing)] == [
        "eligible",
        "eligible",
        "not_qualified",
    ]

    assert Showing.objects.filter(voter=failing.voter, qualifying=True).count() == 10  # no second attempt
    admin_client.post("/admin/voting/voter/", {"action": "try_again", "_selected_action": failing.voter.pk})
    take_test(failing, 0, tasks=11)
    assert last_stamp(failing) == "eligible"


def test_qualification_does_not_shorten_the_provisional_window(admin_client, tmp_path):
    fill_pool()
    add_gold(tmp_path, 10)
    admin_client.post(POLICY, ON)
    person = Person(window_waived=False)
    take_test(person, 0, tasks=11)
    assert (Voter.objects.get().qualification, last_stamp(person)) == ("passed", "provisional")


@pytest.mark.parametrize(
    ("skips", "verdict"), [(2, ("passed", "eligible")), (3, ("failed", "not_qualified"))]
)
def test_skipped_tasks_count_as_wrong_when_no_others_are_left(admin_client, tmp_path, skips, verdict):
    fill_pool()
    add_gold(tmp_path, 10)
    admin_client.post(POLICY, ON)
    person = Person()
    person.vote("skip", times=skips)
    take_test(person, 0, tasks=11 - skips)
    assert (Voter.objects.get().qualification, last_stamp(person)) == verdict


def test_a_missing_output_column_is_never_filled_from_the_prompt(tmp_path):
    fill_pool()
    row = {"turn_1": "Question", "output_a": "reply", "ouptut_b": "another", "answer": "a"}
    with pytest.raises(CommandError, match="no second column"):
        command("import_gold", write_jsonl(tmp_path / "gold.jsonl", [row]))


def test_a_flagged_task_is_not_served(tmp_path):
    fill_pool()
    add_gold(tmp_path, 1)
    QualityPolicy(pk=1, gold_rate=1).save()
    assert "Question 100" in Person("first").look().text
    GoldTask.objects.update(flagged=True)
    assert "Question 0" in Person("second").look().text


@pytest.mark.parametrize(("modality", "question"), [("text", "Question 100"), ("image", "Question 0")])
def test_a_round_mixes_in_only_gold_of_its_own_modality(tmp_path, modality, question):
    fill_pool()
    add_gold(tmp_path, 1)
    path = start_round(tmp_path, dimensions=(), overall_set="main")
    Category.objects.filter(name="general").update(modality=modality)
    QualityPolicy(pk=1, gold_rate=1).save()
    assert question in Person().look(path).text


def test_a_gold_task_is_translated_from_its_page(tmp_path, admin_client):
    fill_pool()
    add_gold(tmp_path, 1)
    task = GoldTask.objects.get()
    page = admin_client.get(f"/admin/voting/goldtask/{task.pk}/change/").text
    address, prompt = re.search(r'href="([^"]+prompt=(\d+))">Add one', page).groups()
    admin_client.post(address, {"prompt": prompt, "language": "de", "turns": "Eine Frage"})
    QualityPolicy(pk=1, gold_rate=1).save()
    assert "Eine Frage" in Person().look(headers={"Accept-Language": "de"}).text


def test_the_open_arena_mixes_in_only_gold_of_a_modality_in_play(tmp_path):
    fill_pool()
    add_gold(tmp_path, 1)
    Category.objects.filter(name="general").update(modality="image")
    QualityPolicy(pk=1, gold_rate=1).save()
    assert "Question 0" in Person().look().text


def test_a_gold_task_leaves_no_unseen_battle_behind_and_can_be_reported(admin_client, tmp_path):
    fill_pool()
    add_gold(tmp_path, 1)
    QualityPolicy(pk=1, gold_rate=1).save()
    person = Person()
    page = person.look()
    assert not Battle.objects.filter(gold_task=None).exists()
    person.client.post(page.action + "report/", {"about": "prompt", "kind": "abuse"})
    admin_client.post(
        "/admin/voting/report/", {"action": "uphold", "_selected_action": Report.objects.get().pk}
    )
    assert "Question 0" in Person("next").look().text


@pytest.mark.parametrize(("mistakes", "verdict"), [(2, "passed"), (3, "failed")])
def test_earlier_checks_stand_in_for_the_tasks_that_they_used_up(tmp_path, mistakes, verdict):
    fill_pool()
    add_gold(tmp_path, 10)
    QualityPolicy(pk=1, gold_rate=1).save()
    person = Person()
    take_test(person, mistakes, tasks=7)
    QualityPolicy(pk=1, gold_rate=0, qualification_required=True).save()
    take_test(person, 0, tasks=4)
    assert Voter.objects.get().qualification == verdict


def test_staff_are_told_of_a_voter_who_waits_for_more_tasks(admin_client, tmp_path):
    fill_pool(prompts=3)
    add_gold(tmp_path, 10)
    admin_client.post(POLICY, ON)
    assert "gold tasks" not in admin_client.get("/admin/").text
    GoldTask.objects.filter(pk=GoldTask.objects.first().pk).update(active=False)
    assert "there are 9" in admin_client.get("/admin/").text
    sure, borderline = Person("sure"), Person("borderline")
    take_test(sure, 0)
    take_test(borderline, 2)
    assert (last_stamp(sure), last_stamp(borderline)) == ("eligible", "not_qualified")
    assert "run out of gold tasks" in admin_client.get("/admin/").text
    GoldTask.objects.update(active=True)
    take_test(borderline, 0, tasks=2)
    assert last_stamp(borderline) == "eligible"
    assert "gold tasks" not in admin_client.get("/admin/").text


def test_tasks_that_share_an_output_count_as_one(admin_client, tmp_path):
    fill_pool()
    rows = [{"prompt": "Sum?", "output_a": "2", "output_b": f"{n}", "answer": "A"} for n in range(3, 15)]
    command("import_gold", write_jsonl(tmp_path / "gold.jsonl", rows))
    assert "there are 1 that one voter can be given" in admin_client.post(POLICY, ON).text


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


def test_stand_ins_for_more_tasks_take_no_more_statements_under_the_lock(tmp_path, admin_client):
    fill_pool(models=3)
    tasks = [
        {"prompt": f"Sum {n}?", "output_a": "1", "output_b": "2", "answer": "a"}
        | {"model_a": MODELS[0], "model_b": MODELS[1]}
        for n in range(4)
    ]
    command("import_gold", write_jsonl(tmp_path / "gold.jsonl", tasks))
    Contestant.objects.filter(name=MODELS[0]).update(retired_at=timezone.now())
    ids = list(GoldTask.objects.values_list("pk", flat=True))
    longest = []
    for chosen in (ids[:1], ids):
        with watching_transactions() as transactions:
            admin_client.post("/admin/voting/goldtask/", {"action": "stand_in", "_selected_action": chosen})
        longest.append(transactions.longest)
    authors = GoldTask.objects.values_list(
        "battle__output_a__contestant__name", "battle__output_b__contestant__name"
    )
    assert longest[0] == longest[1] and set(authors) == {(MODELS[2], MODELS[1])}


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
