"""What a dimension puts before a voter, and in which order."""

import json
import re
from itertools import groupby

import pytest
from django.core.management import CommandError

from battles.models import Round
from tests.support.builders import MODELS, Page, Person, command, fill_pool
from tests.support.rounds import start_round, write_round

pytestmark = pytest.mark.django_db


def test_a_voter_keeps_a_question_for_a_run_and_is_told_when_it_changes(tmp_path):
    fill_pool(prompts=12)
    path = start_round(tmp_path, dimensions=[("clarity", "main"), ("wit", "main")], battles_per_model=24)
    person, asked = Person(), []
    page = person.look(path)
    while page.action:
        question = re.search(r"Which has more (\w+)", page.text)[1]
        assert ("The question has changed" in page.text) == (asked[-1:] not in ([], [question]))
        asked.append(question)
        page = Page(person.answer(page, "tie"))
    assert [len(list(run)) for _, run in groupby(asked)] in ([10, 10, 2, 2], [10, 12, 2])


def test_guidance_is_shown_as_text_a_prompt_can_be_hidden_and_the_protocol_has_both(tmp_path, client):
    fill_pool()
    file = write_round(tmp_path)
    lines = [
        'guidance = "Judge **looks**. <script>"',
        'examples = ["A calm sky", "A\\n\\nstorm"]',
        "hide_prompt = true",
    ]
    file.write_text("\n".join([file.read_text(), *lines]))
    command("round", "create", file)
    command("round", "open", "spring")
    round_ = Round.objects.get()
    page = Person().look(f"/vote/round/{round_.token}/").text
    assert "<strong>looks</strong>. &lt;script&gt;" in page and "A calm sky" in page
    assert "Question 0" not in page and "taken down" not in page and "reply 0-1" in page
    (part,) = json.loads(bytes(round_.protocol_bytes))["parts"]
    assert (part["examples"], part["hide_prompt"]) == (["A calm sky", "A\n\nstorm"], True)
    assert "with the prompt hidden" in client.get(f"/rounds/{round_.token}/").text


@pytest.mark.one_database
def test_the_plan_warns_of_no_ranks_and_sizes_a_round_for_a_named_difference(tmp_path):
    fill_pool(prompts=40)
    plan = command("round", "create", write_round(tmp_path, battles_per_model=40, votes_per_battle=1))
    assert "Warning: no model could be ranked. Each gets 40 votes" in plan
    assert "can detect: a win rate of 72.8%" in plan  # 2.8 standard errors of 40 tosses, and a little
    needed = {
        command("round", "plan", "spring", "--difference", typed)
        for typed in ("60%", "0.6", "0.1", "10", "40%")
    }
    assert len(needed) == 1 and re.search(r"about (19|20)\d votes", needed.pop())
    with pytest.raises(CommandError, match="no difference to look for"):
        command("round", "plan", "spring", "--difference", "50%")
    more_votes = command("round", "create", write_round(tmp_path, battles_per_model=40, votes_per_battle=99))
    assert float(re.search(r"win rate of ([\d.]+)%", more_votes)[1]) > 60  # the prompts are the limit


@pytest.mark.one_database
def test_the_plan_promises_no_difference_that_an_early_stop_may_call_equal(tmp_path):
    fill_pool(prompts=100)
    keys = {"baseline": MODELS[0], "stop": "decided", "margin": 0.25, "votes_per_battle": 1}
    plan = command("round", "create", write_round(tmp_path, battles_per_model=100, **keys))
    assert "can detect: a win rate of 75.0%" in plan
    assert "and margin = 0.1, or it may" in command("round", "plan", "spring", "--difference", "60%")
    assert "or it may" not in command("round", "plan", "spring", "--difference", "80%")
