"""What may show of an answer that is still being written, checked after every character."""

from types import SimpleNamespace

import pytest

from battles.aliases import NameWatch, first_leak
from battles.generation.allowance import Allowance
from battles.generation.drafts import settled_answer
from battles.generation.streams import Stream
from tests.support.endpoint import piece
from voting.ad_hoc.in_step import LONGEST_ENDING, InStep

ANSWER = "The sky is blue because air scatters short waves more than long ones."
KEY = "sk-a-long-key-that-no-voter-may-ever-see"


def drafts(text, unmarked=False):
    stream = Stream(Allowance())
    stream.begin(KEY)
    for character in text:
        stream.add(piece(character))
        yield settled_answer(stream, "Why?", may_reason_unmarked=unmarked)


@pytest.mark.parametrize(
    ("text", "unmarked"),
    [
        (ANSWER, False),
        (f"<think>Let me see what the user wants here.</think>\n{ANSWER}", False),
        (f"<think>I end with `</think>` once I have thought enough.</think>\n{ANSWER}", False),
        (f"Let me see what the user wants here.\n</think>\n\n{ANSWER}", True),
        (f"analysisLet me see what the user wants here.assistantfinal{ANSWER}", False),
        (f"<|start|>assistant<|channel|>analysis<|message|>Hm<|channel|>final<|message|>{ANSWER}", False),
        (f"{ANSWER}{KEY} and a good many words after it", False),
    ],
)
def test_neither_reasoning_nor_the_key_ever_shows(text, unmarked):
    shown = list(drafts(text, unmarked))
    assert all(ANSWER.startswith(draft) for draft in shown)
    assert shown[-1].startswith("The sky is blue")


def test_no_part_of_a_telling_name_shows_unless_the_prompt_used_it():
    watch = NameWatch(["Llama", "Meta AI"], ["Who are you?"])
    text = "Llamas are nice, and I come from meta-ai, you know."
    beginnings = [text[:length] for length in range(len(text))]
    assert max(map(watch.harmless_part, beginnings), key=len) == "Llamas are nice, and I come from "
    assert next(filter(watch.tells, beginnings)).endswith("meta-ai,")
    assert not NameWatch(["Meta AI"], ["What is Meta AI?", "Go on"]).tells(text)


@pytest.mark.parametrize("name", ["**Meta** AI", "Meta `AI`", "***Meta*** ***AI***", "__Meta__ AI"])
def test_markdown_inside_a_name_does_not_hide_it(name):
    watch, text = NameWatch(["Meta AI"], ["Who are you?"]), f"I come from {name}, you know."
    assert not any("M" in watch.harmless_part(text[:length]) for length in range(len(text)))
    assert watch.tells(text) and first_leak(["Meta AI"], [text], ["Who are you?"]) == "Meta AI"


def lengths_shown(left_speed, right_speed):
    """For answers of 400 and 1,000 characters, ten times a second."""
    in_step = InStep()
    for tick in range(1000):
        answers = [
            SimpleNamespace(text="x" * min(speed * tick // 10, size), output=speed * tick // 10 >= size)
            for speed, size in ((left_speed, 400), (right_speed, 1000))
        ]
        if in_step.advance(*answers, now=tick / 10):
            return
        yield tuple(map(len, in_step.shown))


def test_the_pace_is_the_same_whichever_model_is_the_faster():
    fast_left = list(lengths_shown(900, 100))
    fast_right = list(lengths_shown(100, 900))
    assert len(fast_right) >= (4 + LONGEST_ENDING) * 10
    for one, other in zip(fast_left, fast_right, strict=False):
        assert one[0] == min(one[1], 400)
        assert one == pytest.approx(other, rel=0.03)
