"""Steps that the tests of generation share."""

import io

import pytest
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from tests.support.builders import add_prompt


def adding_models(url, names):
    """Code for `site.python`."""
    return (
        f"served = Endpoint.objects.create(name='local', base_url={url!r}, concurrency=2)\n"
        f"for name in {names!r}: Contestant.objects.create(name=name, api_name=name, endpoint=served)"
    )


def ask_in_browser(page, site, text):
    """Asks, votes, and returns the two authors."""
    page.goto(f"{site.url}/vote/ask/")
    page.get_by_label("Your question").fill(text)
    page.get_by_role("button", name="Ask two models").click()
    expect(page.locator(".output")).to_have_count(2, timeout=120_000)
    page.wait_for_load_state()
    page.get_by_role("button", name="A is better").click()
    expect(page.locator("#outcome")).to_contain_text("not count")
    return page.locator(".author bdi").all_inner_texts()


def unfinished(*arguments):
    printed = io.StringIO()
    with pytest.raises(CommandError, match="still missing"):
        call_command("generate", *arguments, stdout=printed)
    return printed.getvalue()


def add_prompts(count):
    return [add_prompt(f"Question {number}") for number in range(count)]
