"""Real commands, workers and brokers, which get killed and frozen."""

import signal

from playwright.sync_api import expect

from tests.generation.steps import adding_models, ask_in_browser
from tests.journeys import loop
from tests.support.endpoint import Reply, chat
from tests.support.services import Redis, wait_for
from tests.support.site import CHECKOUT, Site


def prepare(site, mock, prompts, delay, then=""):
    site.env["PYTHONPATH"] = str(CHECKOUT)
    site.migrated().python(
        "from tests.support.builders import add_prompt\n"
        f"for number in range({prompts}): add_prompt(f'Question {{number}}')\n"
        f"{adding_models(mock.url, ['aardvark-1', 'buffalo-2'])}\n{then}"
    )
    mock.usual = lambda body: Reply(chat(f"Answer number {body['model'][-1]}").body, delay=delay)


def test_two_runs_share_an_endpoints_limit_and_a_killed_one_resumes(site, mock):
    prepare(site, mock, prompts=15, delay=0.4)
    generate = (site.programs / "arena", "generate", "--model")

    def asked():
        return [call.body["model"] for call in mock.received]

    with site.background(*generate, "aardvark-1"), site.background(*generate, "buffalo-2"):
        wait_for(lambda: min(map(asked().count, ("aardvark-1", "buffalo-2"))) > 1, "both runs")
    assert mock.most_at_once == 2
    stored, before = int(site.python("print(Output.objects.count())")), len(mock.received)
    mock.usual = lambda body: chat("At once")
    assert f"{30 - stored} of {30 - stored} stored" in site.arena("generate")
    assert 0 < stored < 30 and len(mock.received) - before == 30 - stored


def test_a_voter_gets_an_ad_hoc_battle_while_the_worker_runs_a_long_job(tmp_path, mock, page):
    site = Site(tmp_path, ARENA_SWEEP_SECONDS="1")
    job = "GenerationJob.objects.create(settings=GenerationSettings.default()).contestants.set([1, 2])"
    prepare(site, mock, prompts=300, delay=0.5, then=job)
    with site.serving():
        wait_for(lambda: mock.received, "the sweep to find the job")
        loop.sign_up(page, site)
        assert sorted(ask_in_browser(page, site, "Why is the sky blue?")) == ["aardvark-1", "buffalo-2"]
        page.get_by_role("button", name="Offer it to the curators").click()
        expect(page.locator("#ballot")).to_contain_text("The curators have your question")
        assert len(mock.received) < 600
    assert mock.most_at_once == 2


def test_a_question_survives_a_frozen_or_dead_redis(tmp_path, mock):
    with Redis() as redis:
        site = Site(tmp_path, REDIS_URL=redis.url)
        prepare(site, mock, prompts=1, delay=0)
        ask = (
            "from tests.support.builders import Person; print(Person('{}').client"
            ".post('/vote/ask/', {{'text': 'Hello'}}, headers={{'Host': 'localhost'}}).status_code)"
        )
        redis.process.send_signal(signal.SIGSTOP)
        assert site.python(ask.format("first")) == "302"
        redis.stop()
        assert site.python(ask.format("second")) == "302"
        redis.start()
        with site.background(site.programs / "celery", "-A", "arena", "worker", "--pool", "solo"):
            site.python("from voting.tasks import sweep_questions; sweep_questions.delay()")
            wait_for(lambda: len(mock.received) == 4, "both questions to be answered")
