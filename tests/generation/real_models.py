"""Opt-in, and collected only when named: docs/generation.md says how to run it."""

import json
import os
import urllib.request

from playwright.sync_api import expect

from tests.generation.steps import adding_models, ask_in_browser
from tests.journeys import loop
from tests.support.builders import write_jsonl

PROMPTS = [
    "Explain why leaves are green.",
    "Write a short poem about rain.",
    "List three tips for sleeping well.",
    "Write a Python function that reverses a string.",
]


def served_models(url):
    with urllib.request.urlopen(f"{url}/models") as reply:
        return sorted(entry["id"] for entry in json.load(reply)["data"][:2])


def test_two_real_models_answer_are_voted_on_and_reach_the_leaderboard(site, page):
    url = os.environ["TEST_LLAMA_URL"]
    models = served_models(url)
    site.env |= {"ARENA_PROVISIONAL_HOURS": "0", "ARENA_PROVISIONAL_VOTES": "0"}
    site.arena("migrate")
    prompts = write_jsonl(site.folder / "prompts.jsonl", [{"prompt": text} for text in PROMPTS])
    site.arena("import_prompts", prompts, "--set", "main", "--approve")
    site.python(adding_models(url, models))
    site.python("GenerationSettings.objects.create(name='short', max_tokens=48, is_default=True)")
    assert "8 of 8 stored" in site.arena("generate")

    with site.serving():
        loop.sign_up(page, site)
        for key in "abab":
            assert sorted(loop.vote_by_keyboard(page, key)) == models
        assert sorted(ask_in_browser(page, site, "Describe a lighthouse.")) == models
        site.arena("publish")
        page.goto(f"{site.url}/leaderboard/")
        for text in (*models, "4 votes"):
            expect(page.locator("main")).to_contain_text(text)
        assert loop.recompute(site)["boards"][0]["votes"] == 4
        assert b"Describe a lighthouse" not in site.get("/downloads/latest/prompts.jsonl")


def test_two_real_models_write_in_step_and_take_a_follow_up(site, page):
    url = os.environ["TEST_LLAMA_URL"]
    site.migrated().python(adding_models(url, served_models(url)))
    site.python("GenerationSettings.objects.create(name='short', max_tokens=120, is_default=True)")
    with site.serving():
        loop.sign_up(page, site)
        page.goto(f"{site.url}/vote/ask/")
        page.get_by_label("Your question").fill("Tell a long story about a lighthouse.")
        page.keyboard.press("Enter")
        expect(page.locator("#draft .rendered").first).not_to_be_empty(timeout=120_000)
        left, right = page.locator("#draft .raw").all_text_contents()
        assert len(left) == len(right)
        page.get_by_label("Ask a follow-up").fill("Now make it shorter.", timeout=120_000)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="A is better").wait_for(state="detached")
        page.get_by_role("button", name="A is better").click(timeout=120_000)
        expect(page.locator(".output")).to_have_count(4)
        expect(page.locator(".author bdi")).to_have_count(2)
