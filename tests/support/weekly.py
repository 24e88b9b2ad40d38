"""A lab with a public first round, and checkpoints to test against its baseline."""

import json
import re

from django.test import Client

from battles.models import Round
from ratings.tasks import publish_nightly
from tests.support.builders import HTMX, MODELS, Page, Person, command, fill_pool, write_jsonl
from tests.support.rounds import start_round

BASELINE = MODELS[0]
ANSWER = re.compile(r"reply (\d+)-(\w+)")


def first_round(folder, prompts, **fields):
    """Judged once on one battle, and closed."""
    fill_pool(prompts=prompts)
    fields = {"name": "Weekly", "votes_per_battle": 1, "reveal": "never", **fields}
    Person("first voter").vote(path=start_round(folder, **fields))
    command("round", "close", "Weekly")


def add_model(folder, name, prompts, *flags):
    """Its answers read "reply PROMPT-MARK", where the mark is its name backwards."""
    rows = [
        {"prompt": f"Question {n}", "model": name, "text": f"reply {n}-{name[::-1]}"} for n in range(prompts)
    ]
    return command("import_outputs", write_jsonl(folder / "new.jsonl", rows), "--set", "main", *flags)


def extend(folder, name, models, extends="Weekly", **keys):
    """Returns the plan. The draft is opened unless that is blocked."""
    keys = {"name": name, "extends": extends, "models": models, **keys}
    (folder / "extension.toml").write_text(
        "\n".join(f"{key} = {json.dumps(value)}" for key, value in keys.items())
    )
    plan = command("round", "create", folder / "extension.toml")
    if "Blocked" not in plan:
        command("round", "open", name)
    return plan


def voting_page(name):
    return f"/vote/round/{Round.objects.get(name=name).token}/"


def joined(link):
    client = Client()
    client.post(link, {"consent": "on"})
    return client


def judge(client, page, prefers):
    """`prefers` takes the prompt's number, and says "challenger", "baseline", "tie" or "skip"."""
    (prompt, left), _ = dict.fromkeys(ANSWER.findall(page.text))
    wish = prefers(int(prompt))
    choice = (
        wish if wish in ("tie", "skip") else ("left" if (left == "0") == (wish == "baseline") else "right")
    )
    return Page(client.post(page.action, {"choice": choice}, headers=HTMX))


def vote_until_closed(name, clients, link, prefers, turns_between_sweeps=3):
    pages = [Page(client.get(link, follow=True)) for client in clients]
    for _ in range(100):
        for _ in range(turns_between_sweeps):
            pages = [
                judge(client, page, prefers) if page.action else Page(client.get(link, follow=True))
                for client, page in zip(clients, pages, strict=True)
            ]
        publish_nightly()
        if closing := Round.objects.get(name=name).closing_bytes:
            return json.loads(bytes(closing))
    raise AssertionError(f"{name} did not close")
