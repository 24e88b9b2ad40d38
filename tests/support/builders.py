"""Small arenas for tests, and voting over HTTP."""

import io
import json
import re

from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from battles.models import Category, Contestant, Output, Prompt, PromptSet
from voting.models import Voter

MODELS = ("aardvark-1", "buffalo-2", "caribou-3", "dormouse-4")
HTMX = {"HX-Request": "true"}


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def add_prompt(text="A question", category="general", prompt_set="main", **fields):
    return Prompt.objects.create(
        turns=[text],
        category=Category.objects.get_or_create(name=category)[0],
        prompt_set=PromptSet.objects.get_or_create(name=prompt_set)[0],
        **{"status": Prompt.Status.APPROVED, **fields},
    )


def add_output(prompt, model, text):
    contestant, _ = Contestant.objects.get_or_create(name=model)
    return Output.objects.create(prompt=prompt, contestant=contestant, turns=[text])


def fill_pool(prompts=1, models=2, **fields):
    """The answer of MODELS[m] to prompt p reads "reply p-m"."""
    made = [add_prompt(f"Question {number}", **fields) for number in range(prompts)]
    for number, prompt in enumerate(made):
        for index, model in enumerate(MODELS[:models]):
            add_output(prompt, model, f"reply {number}-{index}")
    return made


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_history(folder, results, **battle_fields):
    """`results` holds (model_a, model_b, winner), with one battle and one vote for each."""
    battles = [
        {"battle_id": f"b{n}", "category": "general", "model_a": a, "model_b": b, **battle_fields}
        for n, (a, b, _) in enumerate(results)
    ]
    votes = [
        {"vote_id": f"v{n}", "battle_id": f"b{n}", "voter": f"person-{n % 3}", "winner": winner}
        for n, (_, _, winner) in enumerate(results)
    ]
    write_jsonl(folder / "battles.jsonl", battles)
    write_jsonl(folder / "votes.jsonl", votes)
    return folder


def download(name, dump="latest"):
    response = Client().get(f"/downloads/{dump}/{name}")
    assert response.status_code == 200
    return response.getvalue()


def dumped(name):
    return [json.loads(line) for line in download(name).splitlines()]


class Page:
    """A voting page, as its voter sees it."""

    def __init__(self, response):
        assert response.status_code == 200
        self.response, self.text = response, response.text
        action = re.search(r'<form\s+id="ballot"[^>]*\saction="([^"]+)"', self.text)
        self.action = action and action[1]
        self.replies = list(dict.fromkeys(re.findall(r"reply \d+-\d+", self.text)))
        self.authors = [MODELS[int(reply.split("-")[1])] for reply in self.replies]


class Person:
    """A signed-in voter."""

    def __init__(self, name="voter", **voter_fields):
        self.user = User.objects.create_user(name)
        self.voter = Voter.objects.create(user=self.user, **{"window_waived": True, **voter_fields})
        self.client = Client()
        self.client.force_login(self.user)

    def look(self, path="/vote/", **options):
        return Page(self.client.get(path, **options))

    def answer(self, page, choice):
        return self.client.post(page.action, {"choice": choice}, headers=HTMX)

    def vote(self, choice="left", times=1, path="/vote/"):
        for _ in range(times):
            response = self.answer(self.look(path), choice)
        return response
