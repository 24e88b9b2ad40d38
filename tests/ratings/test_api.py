import hashlib
import json
import re
from datetime import UTC, datetime
from itertools import pairwise, product

import pytest
import time_machine
from django.core.cache import caches
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from battles.models import Contestant, Round
from dumps.models import Dump, DumpFile
from dumps.retention import withdraw
from ratings import snapshots
from ratings.api.ids import model_id, model_name
from tests.support.builders import MODELS, Person, add_output, command, download, fill_pool, write_history
from tests.support.rounds import start_round
from voting.models import Invitation

pytestmark = pytest.mark.django_db
AWKWARD = ["<script>", "=1+1", "a/b:1.0", "x" * 200, "..", "a/history", "50%~ é?#"]
LISTS = ["snapshots", "boards", "models", "categories", "dimensions", "rounds", "dumps"]


@pytest.fixture(autouse=True)
def _fresh_limit():
    caches["api"].clear()


@pytest.fixture
def get(client):
    def get(path, **query):
        response = client.get(path if path.startswith("http") else f"/api/v1/{path}", query or None)
        assert (response.status_code, response["Content-Type"]) == (200, "application/json"), response.text
        return response.json()

    return get


def publish_history(folder, names, day, **fields):
    results = [(a, b, "model_a") for a, b in pairwise(names)] + [(*names[:2], "model_b")]
    with time_machine.travel(datetime(2030, 5, day, tzinfo=UTC)):
        command("import_dump", write_history(folder / f"day-{day}", results, **fields), "--into-open-arena")
        command("publish")


@pytest.fixture
def two_nights(tmp_path, settings):
    settings.ARENA_MIN_VOTES = 3
    publish_history(tmp_path, MODELS[:3], 1)
    publish_history(tmp_path, MODELS, 2, category="coding")


def everything(get):
    """Every answer that links lead to, by address."""
    found, waiting = {}, [url for name, url in get("")["links"].items() if name != "docs"]

    def note(fields):
        waiting.extend(v for k, v in fields.items() if k.endswith(("url", "next")) and "/api/" in str(v))
        return fields

    while waiting:
        if (url := waiting.pop()) not in found:
            found[url] = json.loads(json.dumps(get(url)), object_hook=note)
    return found


def test_every_number_is_that_of_leaderboard_json(two_nights, get, client):
    assert [each["name"] for each in get("snapshots/")["results"]] == ["2030-05-02", "2030-05-01"]
    lines = []
    for snapshot in get("snapshots/")["results"][::-1]:
        file = download("leaderboard.json", snapshot["name"])
        assert client.get(snapshot["leaderboard_url"]).content == file
        assert client.get(snapshot["audit_url"]).content == download("audit.json", snapshot["name"])
        assert snapshot["leaderboard_sha256"] == hashlib.sha256(file).hexdigest()
        for listed, board in zip(
            get(snapshot["boards_url"])["results"], json.loads(file)["boards"], strict=True
        ):
            assert get(listed["url"]) == board | {"id": listed["id"], "snapshot": snapshot["name"]}
            lines += [(snapshot["name"], listed["id"], m) for m in board["models"] if m["model"] == MODELS[1]]
    assert client.get("/api/v1/leaderboard/").content == file
    history = get(f"models/{MODELS[1]}/history/")["results"]
    assert [(each["snapshot"], each["board"], {k: each[k] for k in lines[0][2]}) for each in history] == lines
    assert get(f"models/{MODELS[1]}/")["ratings"] == history[1:] and len(history) == 4


def test_filters_narrow_a_list(two_nights, get):
    def column(field, path, **query):
        answer = get(path, **query)
        return [each[field] for each in answer.get("results", answer.get("models"))]

    Contestant.objects.filter(name=MODELS[0]).update(maker="Acme", licence="MIT")
    Contestant.objects.filter(name=MODELS[3]).update(retired_at=datetime(2030, 6, 1, tzinfo=UTC))
    (general,) = column("id", "boards/", category="general", modality="text", open_arena="true", round="")
    assert column("id", "boards/", snapshot="2030-05-01") == [general]
    assert column("id", "boards/", open_arena="false") == column("id", "boards/", dimension="x") == []
    for path, field in (("models/", "name"), (f"boards/{general}/", "model")):
        assert column(field, path, maker="Acme") == column(field, path, licence="MIT") == [MODELS[0]]
        assert column(field, path, search="BUFF") == [MODELS[1]]
    assert column("model", f"boards/{general}/", provisional="false") == [MODELS[1]]
    assert column("retired", "models/", retired="true") == ["2030-06-01"]
    assert column("name", "categories/", modality="text") == ["coding", "general"]
    history = f"models/{MODELS[0]}/history/"
    assert column("date", history, board=general) == ["2030-05-01", "2030-05-02"]
    for path, field in (("snapshots/", "name"), ("dumps/", "name"), (history, "snapshot")):
        assert set(column(field, path, since="2030-05-02")) == {"2030-05-02"}
        assert column(field, path, until="2030-05-01") == ["2030-05-01"]


def test_pages_join_up_and_keep_their_filters(two_nights, get, settings):
    settings.ARENA_URL = "https://arena.example.org"
    first = get("models/", limit=2, search="o")
    assert first["next"] == "https://arena.example.org/api/v1/models/?limit=2&offset=2&search=o"
    second = get(first["next"])
    assert get("models/", limit="2.0", offset="2.0", search="o")["results"] == second["results"]
    assert [each["name"] for each in first["results"] + second["results"]] == list(MODELS[1:])
    assert (first["count"], first["previous"], second["next"]) == (3, None, None)
    assert get(second["previous"])["results"] == first["results"]


def test_dumps_say_what_is_kept_expired_or_withdrawn(two_nights, get, client, settings, tmp_path):
    settings.ARENA_KEEP_NIGHTS, settings.ARENA_KEEP_MONTHLY = 2, False
    publish_history(tmp_path, MODELS, 3)
    withdraw(Dump.objects.first().files.filter(name="battles.jsonl"), "A court order")
    files = {file["name"]: file for file in get("dumps/latest/")["files"]}
    assert len(client.get(files["votes.jsonl"]["gzip_url"]).getvalue()) == files["votes.jsonl"]["gzip_bytes"]
    gone = files["battles.jsonl"]
    assert (gone["url"], gone["gzip_url"], gone["withdrawal"]["reason"]) == (None, None, "A court order")
    (old,) = get("dumps/", kept="false")["results"]
    assert {file["name"] for file in old["files"] if file["state"] == "kept"} == {
        file.name for file in DumpFile.objects.filter(name__endswith=".json")
    }
    assert get("boards/", snapshot=old["name"])["count"] == 1


def test_any_name_is_plain_text_and_has_an_address(tmp_path, get, client):
    publish_history(tmp_path, AWKWARD, 1)
    models = get("models/")["results"]
    assert {model["name"] for model in models} == set(AWKWARD)
    for model in models:
        assert get(model["url"])["name"] == get(model["history_url"])["results"][0]["model"] == model["name"]
        assert get("models/", name=model["name"])["results"] == [model]
    assert client.get(models[0]["url"])["X-Content-Type-Options"] == "nosniff"


def test_a_model_id_needs_no_escaping_and_leads_back_to_the_name():
    for name in ("".join(letters) for length in (1, 2, 3) for letters in product(".~%2E/é\n", repeat=length)):
        assert model_name(model_id(name)) == name
        assert re.fullmatch(r"[\w.~-]+", model_id(name), re.ASCII) and model_id(name).strip(".")


def test_nothing_tells_of_a_private_round_or_of_an_open_rounds_results(tmp_path, get, client):
    fill_pool(prompts=2)
    hidden = fill_pool(prompts=2, models=1, category="hush-category", prompt_set="hush-set")
    Contestant.objects.create(name="hush-model", unreleased=True)
    for prompt in hidden:
        add_output(prompt, "hush-model", "reply 9-3")
    private = {"name": "hush-round", "models": [MODELS[0], "hush-model"], "private": True}
    path = start_round(tmp_path, dimensions=[("hush-dimension", "hush-set")], **private)
    person = Person()
    invitation = Invitation.objects.create(name="team", round=Round.objects.get())
    person.client.post(f"/join/{invitation.token}/", {"consent": "on"})
    person.vote(path=path)
    person.vote(path=start_round(tmp_path, votes_per_battle=1))
    command("round", "close", "hush-round")
    command("publish")

    token = path.split("/")[-2]
    said = json.dumps(everything(get)) + client.get("/api/v1/docs/").text
    assert "clarity" in said and "hush" not in said and token not in said
    for address in (f"rounds/{token}/", f"rounds/{token}/protocol/", "models/hush-model/history/"):
        assert client.get(f"/api/v1/{address}").status_code == 404
    (listed,) = get("rounds/", state="open")["results"]
    assert get(listed["url"])["closing"] is None and get("boards/")["count"] == 0
    assert {model["votes"] for model in get("models/")["results"]} == {0}
    assert hashlib.sha256(client.get(listed["protocol_url"]).content).hexdigest() == listed["protocol_sha256"]

    command("round", "close", "spring")
    assert (
        get(listed["url"])["closing"]["votes_counted"]
        == get("boards/", round="spring")["results"][0]["votes"]
        == 1
    )
    assert get("dimensions/", round="spring")["results"][0]["criterion"] == "Which has more clarity?"


def test_queries_do_not_grow_with_the_rows(tmp_path, get):
    def counts():
        board = get("boards/")["results"][0]["id"]
        paths = [f"{name}/" for name in LISTS] + [f"boards/{board}/", f"models/{MODELS[0]}/history/"]
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                get(path)
            assert not [query for query in queries if "vot" in query["sql"].partition("FROM")[2]]
            yield path.partition("/")[0], len(queries)

    fill_pool(prompts=2)
    start_round(tmp_path)
    publish_history(tmp_path, MODELS[:2], 1)
    few = list(counts())
    for day in (2, 3):
        start_round(tmp_path, name=f"round {day}", dimensions=[(f"dimension {day}", "main")])
        publish_history(tmp_path, MODELS, day, category=f"category {day}")
    assert list(counts()) == few


def test_an_unchanged_answer_is_not_sent_again(two_nights, client, tmp_path):
    tags = {name: client.get(f"/api/v1/{name}/")["ETag"] for name in ("leaderboard", "models", "dumps")}
    assert tags["leaderboard"] == f'"{hashlib.sha256(download("leaderboard.json")).hexdigest()}"'
    for status in (304, 200):
        for name, tag in tags.items():
            response = client.get(f"/api/v1/{name}/", headers={"If-None-Match": tag})
            assert (response.status_code, response["Access-Control-Allow-Origin"]) == (status, "*")
        publish_history(tmp_path, MODELS, status // 100 + 1)


@pytest.mark.parametrize(
    ("method", "path", "status", "detail"),
    [
        ("get", "v1/boards/", 404, "Nothing has been published yet."),
        ("get", "v1/snapshots/1999-01-01/audit/", 404, "no snapshot of that name"),
        ("get", "v1/models/~00~ED~A0~80/", 404, "no model with that id"),
        ("get", "v1/rounds/%00/", 404, "no such endpoint"),
        ("get", "v2/boards", 404, "no such endpoint"),
        ("get", "v1/models/?limit=1001", 400, "limit: Ensure this value is less than or equal to 1000."),
        ("get", "v1/dumps/?since=01/02/2030", 400, "YYYY-MM-DD"),
        ("get", "v1/models/?" + "a=1&" * 1001, 400, "cannot be read"),
        ("post", "v1/models/", 405, "not allowed"),
        ("delete", "v1/leaderboard/", 405, "not allowed"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_are_json(client, method, path, status, detail):
    response = getattr(client, method)(f"/api/{path}", follow=True, headers={"Accept": "text/html"})
    assert (response.status_code, response["Access-Control-Allow-Origin"]) == (status, "*")
    assert detail in response.json()["detail"]


@pytest.mark.parametrize(("failure", "status"), [(OperationalError, 503), (KeyError, 500)])
def test_a_failure_of_the_server_is_json_and_tells_nothing(client, monkeypatch, failure, status):
    def fail():
        raise failure("inner workings")

    monkeypatch.setattr(snapshots, "current", fail)
    response = client.get("/api/v1/categories/")
    assert response.status_code == status and "inner" not in response.json()["detail"]


@pytest.mark.parametrize(("proxies", "others"), [(0, 429), (1, 200)])
def test_the_rate_limit_believes_only_the_stated_proxies(client, settings, proxies, others):
    def ask(forwarded):
        return client.get("/api/v1/", headers={"X-Forwarded-For": forwarded})

    settings.ARENA_API_PER_MINUTE = 2
    settings.REST_FRAMEWORK = settings.REST_FRAMEWORK | {"NUM_PROXIES": proxies}
    with time_machine.travel(datetime(2030, 5, 1, 12, 0, 15, tzinfo=UTC), tick=False) as clock:
        answers = [ask(f"198.51.100.{number}, 192.0.2.1") for number in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert answers[2]["Retry-After"] == "45" and "45 seconds" in answers[2].json()["detail"]
        assert ask("192.0.2.2").status_code == others
        clock.shift(45)
        assert ask("192.0.2.1").status_code == 200
