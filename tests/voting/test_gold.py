import json
import re

import pytest

from battles.models import Battle, Category
from tests.support.builders import (
    MODELS,
    Person,
    command,
    download,
    dumped,
    fill_pool,
)
from tests.support.gold import add_gold, skeleton
from tests.support.rounds import start_round
from voting.models import GoldTask, QualityPolicy, Report, Showing

pytestmark = pytest.mark.django_db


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
