import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from battles.models import Prompt
from humaneval_ratings import records
from tests.support.builders import Person, command, download, dumped, fill_pool
from voting.models import Vote

pytestmark = pytest.mark.django_db


def test_a_dump_says_what_the_voter_saw_and_chose():
    fill_pool(category="coding")
    person = Person("recognisable-name")
    page = person.look()
    person.answer(page, "right")
    command("publish")
    (battle,), (vote,) = dumped("battles.jsonl"), dumped("votes.jsonl")
    assert [battle[vote["left"]], battle[vote["winner"]]] == page.authors
    assert vote["date"] == timezone.now().date().isoformat()
    assert battle["category"] == "coding"
    assert battle["style_a"] == {"length": 9, "markdown": 0, "lists": 0, "headers": 0}
    texts = {output["output_id"]: output["turns"] for output in dumped("outputs.jsonl")}
    assert texts[battle[vote["left"].replace("model", "output")]] == page.replies[:1]
    assert dumped("prompts.jsonl")[0]["prompt_id"] == battle["prompt_id"]
    assert b"recognisable" not in download("votes.jsonl")


def test_the_order_of_lines_hides_the_order_of_votes():
    fill_pool(prompts=15)
    Person().vote(times=15)
    command("publish")
    listed = [vote["vote_id"] for vote in dumped("votes.jsonl")]
    assert listed == sorted(listed) != list(Vote.objects.order_by("id").values_list("token", flat=True))


def test_the_manifest_and_the_page_give_true_digests(client):
    fill_pool(prompts=2)
    Person().vote(times=2)
    command("publish")
    manifest, page = json.loads(download("manifest.json")), client.get("/downloads/").text
    assert manifest["files"]["votes.jsonl"]["rows"] == 2
    assert manifest["command"] in page
    for name, entry in manifest["files"].items():
        assert entry["sha256"] == hashlib.sha256(download(name)).hexdigest()
        assert entry["sha256"] in page


def test_a_setting_withholds_texts_that_are_still_in_play(settings):
    settings.ARENA_WITHHOLD_TEXTS = True
    retired, _ = fill_pool(prompts=2)
    Person().vote(times=2)
    Prompt.objects.filter(pk=retired.pk).update(status="retired")
    command("publish")
    assert sorted(output["turns"][0] for output in dumped("outputs.jsonl")) == ["reply 0-0", "reply 0-1"]
    assert (len(dumped("prompts.jsonl")), len(dumped("votes.jsonl"))) == (1, 2)


@pytest.mark.django_db(transaction=True)
def test_a_vote_during_the_export_is_stored_and_waits_for_the_next_dump(monkeypatch):
    fill_pool(prompts=2)
    person = Person()
    person.vote()
    write_records = records.write_records

    def vote_from_elsewhere():
        person.vote()
        connection.close()

    def write_then_vote(path, rows):
        write_records(path, rows)
        if path.name == "votes.jsonl":
            with ThreadPoolExecutor() as elsewhere:
                elsewhere.submit(vote_from_elsewhere).result()

    monkeypatch.setattr(records, "write_records", write_then_vote)
    command("publish")
    assert (Vote.objects.count(), len(dumped("votes.jsonl")), len(dumped("battles.jsonl"))) == (2, 1, 1)


@pytest.mark.parametrize("path", ["latest/secret_key", "latest/..", "1999-01-01/votes.jsonl", "1999-01-01/"])
def test_only_published_files_are_served(client, path):
    command("publish")
    assert client.get(f"/downloads/{path}").status_code == 404


@pytest.mark.parametrize("time", ["00:00:00", "23:59:59.999999"])
def test_a_vote_at_either_end_of_a_day_has_that_date(time):
    fill_pool()
    Person().vote()
    Vote.objects.update(cast_at=f"2031-03-01 {time}Z")
    command("publish")
    assert dumped("votes.jsonl")[0]["date"] == "2031-03-01"


def test_each_line_has_its_own_votes_values_across_batches(monkeypatch):
    monkeypatch.setattr("infra.columns.ROWS_AT_ONCE", 2)
    fill_pool(prompts=4)
    people = Person("one"), Person("two")
    for choice in ("left", "right", "tie", "both_bad"):
        for person in people:
            person.vote(choice)
    ids = list(Vote.objects.order_by("pk").values_list("pk", flat=True))
    Vote.objects.filter(pk__in=ids[1::3]).update(reasons=["précis", 'a "quote"'])
    Vote.objects.filter(pk=ids[2]).update(eligibility="provisional", reasons=["left out"])
    command("publish")
    fields = ("showing__battle__token", "showing__voter__token", "winner", "showing__left", "reasons")
    stored = Vote.objects.filter(eligibility="eligible").order_by("token").values_list("token", *fields)
    names = ("vote_id", "battle_id", "voter", "winner", "left", "reasons")
    assert [tuple(map(vote.get, names)) for vote in dumped("votes.jsonl")] == list(stored)
    assert len(stored) == 7
