import re

import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test import Client

from battles.generation.jobs import stop_jobs
from battles.models import Contestant, Endpoint, GenerationJob, GenerationSettings, Output, Round
from battles.tasks import generate
from tests.support.builders import add_output, add_prompt
from tests.support.endpoint import Reply, chat, error

ADMIN = "/admin/battles"


def act(client, table, action, *rows):
    chosen = {"action": action, "_selected_action": [row.pk for row in rows]}
    return client.post(f"{ADMIN}/{table}/", chosen, follow=True)


def order_job(client, model, **fields):
    form = act(client, "contestant", "generate", model)
    assert re.search(rf'name="contestants" value="{model.pk}"[^>]* checked', form.text)
    given = {"contestants": model.pk, "settings": GenerationSettings.default().pk, **fields}
    assert "Not started" in client.post(f"{ADMIN}/generationjob/add/", given, follow=True).text
    return GenerationJob.objects.latest("pk")


def test_the_connection_test_makes_one_tiny_call_whatever_the_list_says(endpoint, admin_client):
    served = endpoint.add_model(reasoning_tokens=9000).endpoint
    endpoint.script += [chat(None, "length"), Reply([{"id": "<b>other</b>"}])]
    page = act(admin_client, "endpoint", "test_connection", served).text
    assert "A real call to aardvark-1 at mock worked" in page
    assert "lists &lt;b&gt;other" in page and "does not list aardvark-1" in page
    assert [call.body.get("max_tokens") for call in endpoint.received] == [16, None]
    endpoint.script += [error(401), Reply({"data": [{"id": "aardvark-1"}]})]
    page = act(admin_client, "endpoint", "test_connection", served).text
    assert "refused the key" in page and "worked" not in page
    endpoint.script += [chat("OK"), error(401)]
    assert "at mock worked" in act(admin_client, "endpoint", "test_connection", served).text


def test_the_connection_test_says_when_it_made_no_call(endpoint, admin_client):
    painter = endpoint.add_model(produces="image")
    endpoint.script.append(Reply({}))
    page = act(admin_client, "endpoint", "test_connection", painter.endpoint).text
    assert "no call was made" in page and "not a list of models" in page
    page = act(admin_client, "contestant", "test_connection", painter, endpoint.add_model("writer")).text
    assert "No call was made to aardvark-1" in page and "to writer at mock worked" in page


def test_the_connection_test_names_no_hidden_model(endpoint, admin_client):
    served = endpoint.add_model().endpoint
    hidden = [endpoint.add_model(name, unreleased=True) for name in ("hush-served", "hush-absent")]
    Round.objects.create(name="trial", private=True).contestants.set(hidden)
    operator = User.objects.create_user("operator", is_staff=True)
    operator.user_permissions.add(Permission.objects.get(codename="change_endpoint"))
    operators = Client()
    operators.force_login(operator)
    for client, knows in ((operators, False), (admin_client, True)):
        endpoint.script += [chat("OK"), Reply({"data": [{"id": "aardvark-1"}, {"id": "hush-served"}]})]
        page = act(client, "endpoint", "test_connection", served).text
        assert "lists aardvark-1" in page
        assert ("hush-served" in page, "hush-absent" in page) == (knows, knows)


@pytest.mark.parametrize(
    "wrong",
    [
        {"key_variable": "sk-pasted-secret"},
        {"extra_fields": '{"temperature": 2}'},
        {"extra_fields": "[1]"},
        {"key_variable": "DATABASE_URL"},
        {"base_url": "localhost:8080"},
        {"base_url": "http://localhost:port/v1"},
        {"base_url": "http://me:word@localhost/v1"},
        {"base_url": "http://localhost/v1/chat/completions"},
    ],
)
def test_an_endpoint_takes_no_secret_and_no_bad_address(admin_client, wrong):
    sound = {"name": "local", "base_url": "http://localhost:8080/v1", "concurrency": 1, "timeout": 5}
    assert "sk-pasted" not in admin_client.post(f"{ADMIN}/endpoint/add/", sound | wrong).text
    assert not Endpoint.objects.exists()
    assert admin_client.post(f"{ADMIN}/endpoint/add/", sound).status_code == 302


def test_a_job_keeps_its_budget_and_can_be_run_again(endpoint, admin_client):
    model = endpoint.add_model(endpoint={"concurrency": 1})
    for number in range(3):
        add_prompt(f"Question {number}")
    job = order_job(admin_client, model, token_budget=20)
    generate()
    generate()
    page = admin_client.get(f"{ADMIN}/generationjob/{job.pk}/change/").text
    assert "2 of 3 stored" in page and "budget is used up" in page and "Incomplete" in page
    act(admin_client, "generationjob", "restart", job)
    generate()
    assert (GenerationJob.objects.get().state, len(endpoint.received)) == ("done", 3)


def test_a_stopped_job_keeps_the_answer_that_was_under_way(endpoint, admin_client):
    model = endpoint.add_model(endpoint={"concurrency": 1})
    add_prompt("One")
    add_prompt("Two")
    order_job(admin_client, model)

    def stop_meanwhile(body):
        stop_jobs(GenerationJob.objects.all())
        connection.close()
        return chat("Paid for")

    endpoint.usual = stop_meanwhile
    generate()
    assert (GenerationJob.objects.get().state, Output.objects.count()) == ("stopped", 1)


def test_a_new_model_gets_aliases_and_a_new_alias_holds_its_outputs(admin_client):
    form = {"name": "Claude 9", "produces": "text", "token_limit_as": "max_tokens", "reasoning_tokens": 0}
    admin_client.post(f"{ADMIN}/contestant/add/", form)
    model = Contestant.objects.get()
    assert "Anthropic" in model.aliases
    add_output(add_prompt(), model.name, "Call me Nine.")
    admin_client.post(f"{ADMIN}/contestant/{model.pk}/change/", form | {"aliases": "Nine"})
    assert Output.objects.get().status == "held"


def test_one_set_of_settings_is_the_default(admin_client):
    form = {"temperature": 1, "max_tokens": 9, "image_size": "512x512"}
    for name, extra, default in [("a", {}, "a"), ("b", {}, "a"), ("c", {"make_default": "on"}, "c")]:
        admin_client.post(f"{ADMIN}/generationsettings/add/", {"name": name, **form, **extra})
        assert GenerationSettings.default().name == default


def test_staff_without_rights_to_endpoints_neither_see_nor_use_them(endpoint):
    model, client = endpoint.add_model(), Client()
    curator = User.objects.create_user("curator", is_staff=True)
    curator.user_permissions.add(Permission.objects.get(codename="change_contestant"))
    client.force_login(curator)
    page = client.get(f"{ADMIN}/contestant/{model.pk}/change/").text
    assert "aardvark-1" in page and "mock" not in page
    assert "Generate missing" not in client.get(f"{ADMIN}/contestant/").text
