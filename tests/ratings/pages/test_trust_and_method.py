import json

from tests.engine.arenas import simulated
from tests.support.builders import Person, command, download, fill_pool, write_history
from tests.support.pages import duel, publish, words


def test_the_trust_page_words_the_audit_and_names_no_voter(client, tmp_path):
    simulated(3, battles=300, voters=12, left_bonus=0.8).write(tmp_path)
    command("import_dump", tmp_path)
    publish()
    (audit,) = json.loads(download("audit.json"))["boards"]
    text = words(client.get("/leaderboard/trust/"))
    assert "Voters lean to the left Take care" in text
    for figure in (
        f"won {audit['left_bias']['share']['value']:.1%} of decided",
        f"Removing {audit['top_two']['votes_to_swap']} well-chosen",
        f"{audit['widening']['by_prompt']:.2f} times as wide",
        f"{audit['widening']['by_voter']:.2f} times as wide",
        f"by {abs(audit['most_influential_voter']['shift']):.1f} points",
        f"same choice {audit['agreement']['observed']:.0%}",
    ):
        assert figure in text
    assert audit["most_influential_voter"]["voter"] not in text


def test_what_the_votes_cannot_answer_is_not_called_sound(client, tmp_path):
    command("import_dump", write_history(tmp_path, duel("x", "y", 2, 1) + duel("far", "away", 1, 1)))
    publish()
    text = words(client.get("/leaderboard/trust/"))
    for question in ("an answer is on?", "agree with each other?", "match the results?"):
        assert f"{question} Cannot be told Unknown" in text
    assert "2 models are cut off from the rest Take care" in text and "No concern" not in text


def test_the_methodology_follows_the_settings(client, settings):
    assert "24 hours old and had cast 10 votes" in (before := words(client.get("/methodology/")))
    assert "are not held back" in before
    settings.ARENA_PROVISIONAL_HOURS, settings.ARENA_PROVISIONAL_VOTES = 0, 7
    settings.ARENA_MIN_VOTES, settings.ARENA_RESAMPLE, settings.ARENA_PUBLISH_HOUR = 250, "prompt", 3
    settings.ARENA_WITHHOLD_TEXTS, settings.ARENA_DATA_LICENCE, settings.ARENA_PAIRING_CAP = True, "CC0", 0.2
    fill_pool()
    Person(window_waived=False).vote()
    publish()
    text = words(client.get("/methodology/"))
    for figure in (
        "the account had cast 7 votes",
        "until it has 250 votes",
        "40 times, each time on a random redraw of its prompts",
        "03:00 UTC",
        "until the prompt is retired",
        "under CC0",
        "under 20% of",
        "still new 1",
    ):
        assert figure in text
    assert "Bradley-Terry" in client.get("/methodology/full.txt").text
