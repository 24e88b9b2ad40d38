"""Each test first makes what could leak, and then reads every public page and CSV file."""

import re

from battles.models import Category, Contestant, GenerationSettings, Output, Round
from ratings import snapshots
from ratings.ledger import public_categories, public_dimensions
from ratings.pages.serving import kept_pages
from tests.support.builders import MODELS, Person, add_output, add_prompt, command, fill_pool, write_jsonl
from tests.support.pages import crawl, csv_rows, publish, words
from tests.support.rounds import start_round
from voting.models import Assessment, Invitation, QualityPolicy, Showing


def everything():
    kept_pages.clear()
    names = public_categories(snapshots.current()), public_dimensions(snapshots.current())
    return "".join(response.text for response in crawl().values()) + repr(names)


def open_arena():
    fill_pool()
    Person("regular").vote()


def test_a_private_round_and_its_models_show_nowhere_until_it_is_released(client, tmp_path):
    open_arena()
    asked = GenerationSettings.objects.create(name="ours", system_prompt="secret-instruction")
    prompt = add_prompt(category="secret-category", prompt_set="secret-set")
    for model in (MODELS[0], "secret-model", "secret-guest"):
        add_output(prompt, model, f"answer {len(model)}{model[-1]}")
    Output.objects.filter(prompt=prompt).update(settings=asked)
    Contestant.objects.filter(name="secret-model").update(unreleased=True, maker="secret-maker")
    path = start_round(
        tmp_path,
        name="secret-round",
        private=True,
        models=[MODELS[0], "secret-model", "secret-guest"],
        dimensions=[("secret-dimension", "secret-set")],
        settings="ours",
        battles_per_model=2,
        votes_per_battle=1,
    )
    tester, invitation = Person("tester"), Invitation.objects.create(name="team", round=Round.objects.get())
    tester.client.post(f"/join/{invitation.token}/", {"consent": "on"})
    tester.vote(times=3, path=path)
    command("round", "close", "secret-round")
    assert "secret" not in everything()
    for address in ("/models/profile/?name=", "/leaderboard/compare/?a=", "/leaderboard/?round="):
        for secret in ("secret-model", "secret-guest", "secret-round"):
            assert client.get(address + secret).text == client.get(address + "unheard-of").text
    command("round", "release", "secret-round")
    released = everything()
    for secret in ("round", "model", "guest", "maker", "dimension", "instruction"):
        assert f"secret-{secret}" in released


def test_votes_in_an_open_round_change_no_page(client, tmp_path):
    open_arena()
    prompt = add_prompt(prompt_set="fresh")
    for number, model in enumerate((MODELS[0], "newcomer")):
        add_output(prompt, model, f"answer {number}")
    path = start_round(tmp_path, models=[MODELS[0], "newcomer"], dimensions=[("clarity", "fresh")])

    def pages():
        publish()
        return set(re.sub(r"\d{4}-\d\d-\d\d[.\d]*|\d\d:\d\d UTC", "DUMP", everything()).splitlines())

    before = pages()
    for voter in ("first", "second"):
        Person(voter).vote(path=path)
    assert Showing.objects.filter(round__isnull=False, vote__isnull=False).count() == 2
    assert pages() == before
    assert "stay sealed until it closes" in words(client.get("/models/profile/?name=newcomer"))


def test_gold_tasks_and_vote_quality_show_nowhere(client, tmp_path):
    open_arena()
    for name in ("secret-author", "secret-rival"):
        Contestant.objects.create(name=name)
    task = {"prompt": "secret-task", "output_a": "secret-right", "output_b": "secret-wrong", "answer": "a"}
    tasks = [task | {"model_a": "secret-author", "model_b": "secret-rival"}, task | {"prompt": "secret-too"}]
    command("import_gold", write_jsonl(tmp_path / "gold.jsonl", tasks))
    QualityPolicy.objects.create(pk=1, gold_rate=1, passes_needed=7, parameters={"taste": 0.31415})
    Person("secret-voter").vote(times=2)
    assert Showing.objects.filter(gold_task__isnull=False).count() == 2
    publish()
    assert Assessment.objects.exists() and Category.objects.filter(name="gold").exists()
    public = everything()
    assert not [word for word in ("secret", "gold", "31415", "taste") if word in public]
    entries = csv_rows(client.get("/models/?format=csv"))  # the stand-ins, which have had one real battle
    assert [(entry["battles"], entry["votes"]) for entry in entries] == [("1", "1")] * 2
