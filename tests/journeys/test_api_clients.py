"""The API before its outside users: a tester that knows only the schema, and a browser."""

import os

import pytest
import schemathesis
from axe_playwright_python.sync_playwright import Axe
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from battles.models import Round
from tests.support.builders import MODELS, Person, command, fill_pool, write_history
from tests.support.rounds import start_round

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def url(chromium, live_server, settings, tmp_path):
    settings.ARENA_API_PER_MINUTE, settings.ARENA_MIN_VOTES = 10**6, 2
    fill_pool(prompts=3)
    Person().vote(times=3)
    results = [(MODELS[0], "<script>", "model_a"), ("<script>", "a/b:1.0", "tie")]
    command("import_dump", write_history(tmp_path / "history", results))
    Person("other").vote(path=start_round(tmp_path, votes_per_battle=1))
    command("round", "close", "spring")
    return live_server.url


def test_schemathesis_finds_no_server_error_and_no_departure_from_the_schema(url, client):
    schema = schemathesis.openapi.from_url(f"{url}/api/v1/schema/")
    schema.validate()
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 19
    for operation in operations:
        group, parts = operation.path.split("/")[3], [part.name for part in operation.path_parameters]
        real = client.get(f"/api/v1/{group}/").json()["results"] if parts else [{}]
        for row in real:  # guessed ids would only ever find 404
            case = operation.Case(path_parameters={part: row[part] for part in parts})
            if group == "compare":
                case.query = {"a": "<script>", "b": "a/b:1.0"}
            assert case.call_and_validate(checks=CHECKS).status_code == 200
        if operation.query or parts:
            try_generated_cases(operation)


@pytest.mark.one_database
def test_schemathesis_finds_no_server_error_in_the_write_api(url, admin_user):
    """TEST_FUZZ_EXAMPLES makes it try more than the few that CI has time for."""
    schema = schemathesis.openapi.from_url(f"{url}/api/v1/manage/schema/")
    schema.validate()
    headers = {"Authorization": f"Bearer {command('token', admin_user.username).strip()}"}
    real = Round.objects.get(name="spring").token
    for result in schema.get_all_operations():
        operation = result.ok()
        fixed = {"path_parameters": {"id": real}} if "/rounds/{id}" in operation.path else {}
        operation.Case(path_parameters={"id": real}).call_and_validate(checks=CHECKS, headers=headers)
        if operation.query or operation.body:
            try_generated_cases(operation, int(os.environ.get("TEST_FUZZ_EXAMPLES", 3)), headers, **fixed)


def try_generated_cases(operation, examples=5, headers=None, **fixed):
    for mode in schemathesis.GenerationMode:

        @hypothesis_settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def holds(case):
            case.path_parameters = fixed.get("path_parameters", case.path_parameters)
            case.call_and_validate(checks=CHECKS, headers=headers)

        holds()


def test_the_viewer_and_the_downloads_page_work_in_a_browser(url, page):
    complaints, requests = [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda request: requests.append(request.url))

    def serious_findings():
        found = Axe().run(page).response["violations"]
        return [each["id"] for each in found if each["impact"] in ("serious", "critical")]

    assert "default-src 'self'" in page.goto(f"{url}/downloads/").headers["content-security-policy"]
    assert serious_findings() == []
    page.emulate_media(color_scheme="dark")
    page.click("main >> text=JSON API")
    page.click("#model_list summary")
    page.fill("#model_list [name=search]", "<script")
    page.keyboard.press("Enter")
    expect(page.locator("#model_list .answer")).to_contain_text('"name": "<script>"')
    page.click("#model_detail summary")
    for typed in ("a/b:1.0", "a~2Fb~3A1.0"):
        page.fill("#model_detail [data-part]", typed)
        with page.expect_response("**/a~2Fb~3A1.0/"):
            page.keyboard.press("Enter")
        expect(page.locator("#model_detail .answer")).to_contain_text('"name": "a/b:1.0"')
    page.click("#board_detail summary")
    page.click("#board_detail button")
    expect(page.locator("#board_detail .outcome")).to_contain_text("200 from")
    assert serious_findings() == []
    assert complaints == [] and all(request.startswith(url) for request in requests)

    # The same server under its other name is another origin.
    other = page.context.browser.new_page(bypass_csp=True)
    other.goto(f"{url.replace('localhost', '127.0.0.1')}/healthz")
    revalidate = """async (address) => {
        const tag = (await fetch(address)).headers.get("ETag");
        return (await fetch(address, {headers: {"If-None-Match": tag}})).status;
    }"""
    assert other.evaluate(revalidate, f"{url}/api/v1/leaderboard/") == 304
    other.close()
