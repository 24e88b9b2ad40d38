"""From a score to its slices and its battles, and what readers may not see of them."""

import html
import json
import re

import pytest
from django.contrib.auth.models import Group
from django.core.files.storage import default_storage
from django.test import Client

from battles.media import media_output, store_media
from battles.media.records import digest
from battles.models import Battle, Category, Contestant, Output, Prompt, Round, Tag
from battles.takedowns import take_down
from dumps.models import Dump, DumpFile
from dumps.retention import withdraw
from humaneval_ratings.compare import compare_folder
from humaneval_ratings.files import encode_document
from ratings import snapshots
from ratings.models import Piece
from ratings.pages.serving import kept_pages
from tests.support.builders import (
    HTMX,
    MODELS,
    Person,
    add_output,
    add_prompt,
    command,
    download,
    dumped,
    fill_pool,
    write_history,
    write_jsonl,
)
from tests.support.media import picture
from tests.support.pages import words
from tests.support.rounds import start_round
from tests.support.transactions import watching_transactions
from voting.models import GoldTask

pytestmark = pytest.mark.django_db
A, B = MODELS[:2]
COMPARE = f"/leaderboard/compare/?a={A}&b={B}"


def judge(person, wish, path="/vote/", **why):
    """`wish` takes a prompt's number, and gives the winner or "tie"."""
    while (page := person.look(path)).action:
        winner = wish(int(re.search(r"\d+", page.replies[0])[0]))
        choice = "tie" if winner == "tie" else "left" if page.authors[0] == winner else "right"
        person.client.post(page.action, {"choice": choice, **why}, headers=HTMX)


def listed(address="/battles/", client=None):
    return [int(number) for number in re.findall(r"Question (\d+)", (client or Client()).get(address).text)]


def retire_and_publish():
    Prompt.objects.update(status=Prompt.Status.RETIRED)
    command("publish")


def organiser(name):
    person = Person(name)
    person.user.is_staff = True
    person.user.save()
    person.user.groups.add(Group.objects.get(name="Organisers"))
    return person


@pytest.fixture
def judged():
    """Of two votes, A has none on prompt 0, one on 1, both on 2, and two ties on 3."""
    prompts = fill_pool(prompts=4)
    Tag.objects.create(name="hard").prompts.set(prompts[:2])
    judge(Person("one"), [B, A, A, "tie"].__getitem__, reason="Style", comment="my own words")
    judge(Person("two"), [B, B, A, "tie"].__getitem__, reason="Style")
    return prompts


def test_battles_are_filtered_and_sorted_and_each_count_of_the_compare_page_leads_to_its_own(judged):
    retire_and_publish()
    everything = listed(f"/battles/?model={A}")
    assert (everything[0], everything[-1], len(everything)) == (0, 2, 4)
    assert listed(f"/battles/?model={B}")[0] == 2
    assert listed("/battles/?sort=disagreement")[0] == 1
    assert sorted(listed("/battles/?tag=hard&category=general")) == [0, 1]
    for nothing in (
        "tag=none",
        "round=none",
        "dimension=none",
        "category=none",
        "model=none",
        f"model={A}&opponent=x",
    ):
        assert listed(f"/battles/?{nothing}") == []
    links = re.findall(r'href="(/battles/\?[^"]+)"[^>]*>\s*(\d+\s+[a-z]+)', Client().get(COMPARE).text)
    assert [(" ".join(text.split()), sorted(listed(html.unescape(url)))) for url, text in links] == [
        ("3 wins", [1, 2]),
        ("3 wins", [0, 1]),
        ("2 ties", [3]),
        ("8 votes", [0, 1, 2, 3]),
    ]
    reasons = re.findall(r'href="(/battles/\?[^"]+reason=[^"]+)"[^>]*>(\d+)', Client().get(COMPARE).text)
    assert [(count, sorted(listed(html.unescape(url)))) for url, count in reasons] == [
        ("3", [1, 2]),
        ("3", [0, 1]),
    ]
    assert "Read 4 battles from other boards" in words(Client().get(f"/battles/?model={A}&round=none"))
    assert "They hold 3 such votes" in words(Client().get(html.unescape(links[0][0])))
    page = Client().get(f"/battles/{judged[0].battles.get().token}/")
    assert f"{B} preferred 2 votes Style ×2 reply 0-1" in words(page)
    secrets = ["my own words", *(vote["voter"] for vote in dumped("votes.jsonl"))]
    assert not any(secret in page.text for secret in secrets)
    assert Client().get("/battles/?sort=x").status_code == 400


def test_a_battle_that_its_majority_tied_has_no_preferred_answer():
    fill_pool()
    for number, wish in enumerate((A, "tie", "tie")):
        judge(Person(str(number)), lambda prompt, wish=wish: wish)
    retire_and_publish()
    text = words(Client().get("/battles/"))
    assert "Also 2 ties" in text and "preferred" not in text


def test_the_public_reads_nothing_that_a_voter_could_still_be_shown(judged, settings, tmp_path):
    command("publish")
    link = f"/battles/{judged[0].battles.get().token}/"
    assert (listed(), Client().get(link).status_code) == ([], 404)
    settings.ARENA_EXPLORE_IN_PLAY = True
    assert len(listed()) == 4
    settings.ARENA_WITHHOLD_TEXTS = True
    assert (listed(), Client().get(link).status_code) == ([], 404)
    settings.ARENA_EXPLORE_IN_PLAY = settings.ARENA_WITHHOLD_TEXTS = False
    retire_and_publish()
    assert Client().get(link).status_code == 200
    add_output(add_prompt("Question 0", prompt_set="a copy"), "another model", "reply 0-1")
    GoldTask.objects.create(battle=judged[1].battles.get(), answer="tie")
    assert (sorted(listed()), Client().get(link).status_code) == ([2, 3], 404)
    Prompt.objects.filter(pk=judged[2].pk).update(status=Prompt.Status.APPROVED)
    start_round(tmp_path, reveal="never")
    Contestant.objects.update(retired_at="2020-01-01T00:00Z")
    assert sorted(listed()) == [0, 3]


def test_takedowns_and_withdrawals_hold_at_once(judged):
    retire_and_publish()
    admin = Person("admin").user
    take_down(judged[0], admin, "Unlawful")
    take_down(judged[1].outputs.first(), admin, "Unlawful")
    Output.objects.filter(pk=judged[2].outputs.first().pk).update(status=Output.Status.REJECTED)
    assert listed() == [3]
    Prompt.objects.filter(pk=judged[3].pk).update(status=Prompt.Status.REJECTED)
    assert listed() == []
    Prompt.objects.filter(pk=judged[3].pk).update(status=Prompt.Status.RETIRED)
    withdraw(DumpFile.objects.filter(name="labels.jsonl"), "Private tags")
    assert Client().get("/battles/").status_code == 410
    assert Client().get(f"/api/v1/compare/?a={A}&b={B}").json()["boards"][0]["slices"] == []
    command("publish")
    assert listed() == [3]
    assert sum("tags" in line for line in dumped("labels.jsonl")) == 1
    assert Piece.objects.values("folder").distinct().count() == 1


def test_what_was_kept_from_readers_stays_so_when_it_is_replaced(judged, tmp_path):
    retire_and_publish()
    Prompt.objects.filter(pk=judged[0].pk).update(status=Prompt.Status.REJECTED)
    judged[1].outputs.filter(contestant__name=A).update(status=Output.Status.REJECTED)
    newer = {
        "import_outputs": [{"id": each.key, "model": A, "text": "Newer"} for each in judged[1:3]],
        "import_prompts": [{"id": each.key, "text": f"Newer {each.pk}"} for each in (judged[0], judged[3])],
    }
    for name, rows in newer.items():
        command(name, write_jsonl(tmp_path / "newer.jsonl", rows), "--set", "main", "--replace")
    assert Output.objects.filter(status=Output.Status.REPLACED).count() == 2
    assert sorted(listed()) == [2, 3]


def test_a_text_can_be_kept_from_readers_after_it_was_replaced(judged, tmp_path, admin_client):
    retire_and_publish()
    old = [prompt.outputs.get(contestant__name=A) for prompt in judged]
    report = judged[0].battles.get().showings.first().reports.create(kind="abuse", output=old[0])
    rows = [{"id": each.key, "model": A, "text": f"Newer {each.pk}"} for each in judged]
    for name in ("import_outputs", "import_prompts"):
        command(name, write_jsonl(tmp_path / "newer.jsonl", rows), "--set", "main", "--replace")
    for table, action, row in (
        ("voting/report", "uphold", report),
        ("battles/output", "keep_away", old[1]),
        ("battles/prompt", "mark_rejected", judged[2]),
    ):
        admin_client.post(f"/admin/{table}/", {"action": action, "_selected_action": row.pk})
    assert listed() == [3]
    assert Output.objects.get(pk=old[1].pk).status == Output.Status.REPLACED


@pytest.mark.parametrize("how", ["report", "form"])
def test_a_rejected_prompt_is_not_shown_again_in_passing(judged, tmp_path, admin_client, how):
    retire_and_publish()
    Prompt.objects.filter(pk=judged[0].pk).update(status=Prompt.Status.REJECTED)
    if how == "report":
        report = judged[0].battles.get().showings.first().reports.create(kind="abuse")
        done = admin_client.post("/admin/voting/report/", {"action": "uphold", "_selected_action": report.pk})
    else:
        file = write_jsonl(tmp_path / "newer.jsonl", [{"id": judged[0].key, "text": "Newer"}])
        command("import_prompts", file, "--set", "main", "--replace")
        done = admin_client.post(f"/admin/battles/prompt/{judged[0].pk}/change/")
    assert (done.status_code, sorted(listed())) == (302, [1, 2, 3])


def test_organisers_read_their_own_running_round_once_they_agree_and_then_cannot_vote(tmp_path):
    fill_pool(prompts=2)
    owner, rival = organiser("owner"), organiser("rival")
    path = start_round(tmp_path, organisers=["owner"], battles_per_model=2, counting="votes")
    judge(Person(), lambda number: A, path, comment="so plain")
    command("publish")
    own = f"?snapshot=round-{Round.objects.get().token}"
    one = f"/battles/{Battle.objects.first().token}/"
    for client in (Client(), rival.client):
        assert listed(client=client) == []
        assert {client.get(each).status_code for each in (one, one + own, f"/battles/{own}")} == {404}
    assert listed(f"/battles/{own}", owner.client) == listed(one + own, owner.client) == []
    assert owner.look(path).action
    owner.client.post(f"/battles/{own}")
    assert sorted(listed(f"/battles/{own}", owner.client)) == [0, 1]
    assert f"For {A} so plain" in words(owner.client.get(one + own))
    assert owner.look(path).action is owner.look().action is None


def test_pictures_have_an_address_in_the_dump_and_a_file_in_a_rounds_export(tmp_path, admin_client):
    Category.objects.create(name="pictures", modality="image")
    attachment = store_media(picture("green"), "image", for_prompt=True).as_json()
    prompt = add_prompt("Question 0", "pictures", attachment=attachment)
    for name, colour in ((A, "red"), (B, "blue")):
        media_output(prompt, Contestant.objects.create(name=name), picture(colour)).save()
    Person().vote(path=start_round(tmp_path, votes_per_battle=1))
    command("publish")
    assert Client().get(f"/files/{Output.objects.first().token}").status_code == 404
    command("round", "close", "spring")
    retire_and_publish()
    files = [each["media"] for each in dumped("outputs.jsonl")] + [dumped("prompts.jsonl")[0]["attachment"]]
    page = Client().get("/battles/").text
    assert "gallery" in page
    for media in files:
        response = Client().get(media["address"])
        assert (digest(response.getvalue()), response["Content-Type"]) == (media["digest"], media["type"])
        assert f'src="{media["address"]}"' in page
    chosen = {"action": "export_jsonl", "_selected_action": Output.objects.values_list("pk", flat=True)}
    exported = admin_client.post("/admin/battles/output/", chosen).text.splitlines()
    assert {json.loads(line)["digest"] for line in exported} == {media["digest"] for media in files[:2]}

    def exported_files():
        command("round", "export", "spring", tmp_path / "out")
        return {digest(path.read_bytes()) for path in (tmp_path / "out" / "media").iterdir()}

    assert exported_files() == {media["digest"] for media in files}
    first = json.loads((tmp_path / "out" / "outputs.jsonl").read_text().splitlines()[0])
    assert (tmp_path / "out" / first["media"]["address"]).is_file()
    Output.objects.filter(token=first["output_id"]).update(status=Output.Status.REJECTED)
    assert Client().get(files[0]["address"]).status_code == 404
    take_down(Output.objects.get(token=first["output_id"]), Person("staff").user, "Unlawful")
    assert Client().get(files[0]["address"]).status_code == 404
    assert exported_files() == {media["digest"] for media in files[1:]}
    default_storage.delete(attachment["name"])
    export = admin_client.post(f"/admin/battles/round/{Round.objects.get().pk}/export/", follow=True)
    assert "cannot be copied from the file store" in export.text


def test_old_ids_and_tags_wait_for_staff_and_slices_survive_withheld_texts(judged, admin_client, settings):
    Prompt.objects.update(labels_public=False)
    command("publish")
    assert not any({"key", "tags"} & set(line) for line in dumped("prompts.jsonl") + dumped("labels.jsonl"))
    assert "hard" not in Client().get("/battles/").text
    assert "4 prompts keep ids and tags private" in words(admin_client.get("/admin/battles/prompt/"))
    chosen = {"action": "publish_labels", "_selected_action": judged[0].prompt_set_id}
    admin_client.post("/admin/battles/promptset/", chosen)
    command("publish")
    assert {line["key"]: line.get("tags") for line in dumped("prompts.jsonl")} == {
        prompt.key: ["hard"] if prompt in judged[:2] else None for prompt in judged
    }
    settings.ARENA_WITHHOLD_TEXTS = True
    command("publish")
    assert (dumped("prompts.jsonl"), len(dumped("labels.jsonl"))) == ([], 4)


def test_pages_api_and_command_give_the_same_slices_and_reasons_of_imported_history(tmp_path):
    results = [(A, B, "model_b")] * 20 + [(A, B, "model_a"), (B, A, "model_a")] * 30
    folder = write_history(tmp_path / "history", results)
    for name, more in (
        ("battles", lambda n: {"prompt_id": f"p{n}"}),
        ("votes", lambda n: {"reasons": ["Wit"]}),
    ):
        lines = (folder / f"{name}.jsonl").read_text().splitlines()
        write_jsonl(folder / f"{name}.jsonl", [json.loads(line) | more(n) for n, line in enumerate(lines)])
    labels = [{"prompt_id": f"p{n}", "tags": ["<sums>" if n < 20 else "poems"]} for n in range(90)]
    write_jsonl(folder / "labels.jsonl", labels)
    for _ in range(2):
        command("import_dump", folder, "--into-open-arena")
    command("publish")
    assert len(dumped("labels.jsonl")) == 80
    for name in ("battles.jsonl", "votes.jsonl", "labels.jsonl"):
        (tmp_path / name).write_bytes(download(name))
    boards = Client().get(f"/api/v1/compare/?a={A}&b={B}").json()["boards"]
    assert boards == json.loads(encode_document(compare_folder(tmp_path, A, B)))["boards"]
    assert boards[0]["reasons"] == [{"name": "Wit", "wins": 30, "losses": 50}]
    for address in (COMPARE, f"/models/profile/?name={A}"):
        page = Client().get(address)
        assert "Weak on: <sums>" in words(page) and "<sums>" not in page.text
        assert "Wit 30 50" in words(page)
    assert "held back or taken down): 20." in words(Client().get("/battles/?tag=<sums>"))


def test_what_grows_with_the_votes_is_stored_in_turns_and_shown_with_its_snapshot(monkeypatch):
    def shown():
        kept_pages.clear()
        published = snapshots.current()
        return published.packed_index(), published.packed_results(A), sorted(listed())

    def stored_folders():
        return set(Piece.objects.values_list("folder", flat=True))

    monkeypatch.setattr("ratings.pieces.BYTES_IN_A_TURN", 100)
    fill_pool(prompts=2)
    judge(Person(), lambda number: A)
    retire_and_publish()
    first = snapshots.current()
    before = shown()
    assert before[2] == [0, 1] and len(before[0]) > 100
    with monkeypatch.context() as patch:
        patch.setattr("ratings.publishing.record_tallies", lambda *given: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            command("publish")
    assert shown() == before and len(stored_folders()) == 2
    with watching_transactions() as transactions:
        command("publish")
    for statement in ('INSERT INTO "ratings_piece"', 'DELETE FROM "ratings_piece"'):
        assert set(transactions.doing(statement)) == {1}
    assert shown() == before
    assert first.packed_index() is None and first.packed_results(A) == before[1]
    assert stored_folders() == set(Dump.objects.values_list("folder", flat=True))
    assert Piece.objects.filter(model=Piece.INDEX).values("folder").distinct().count() == 1
