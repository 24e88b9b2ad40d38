import pytest
from django.utils import timezone

from battles.models import Contestant
from tests.support.builders import (
    MODELS,
    Person,
    command,
    fill_pool,
    write_jsonl,
)
from tests.support.gold import add_gold, skeleton, take_test
from tests.support.transactions import watching_transactions
from voting.models import GoldTask, QualityPolicy, Showing, Vote, Voter

pytestmark = pytest.mark.django_db
POLICY = "/admin/voting/qualitypolicy/1/change/"
ON = {"qualification_required": "on", "qualifying_tasks": 10, "passes_needed": 8, "gold_rate": 0}


def last_stamp(person):
    return Vote.objects.filter(showing__voter=person.voter).latest("id").eligibility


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
