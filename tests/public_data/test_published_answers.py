"""Real models' answers, as voters would see them."""

import json

from battles.rendering import render_output
from humaneval_ratings.reasoning import without_reasoning
from tests.support.faithfulness import first_loss


def answers(data):
    for path in [*data.glob("mt-bench/answers/*.jsonl"), *data.glob("arena-hard/gpt-*.jsonl")]:
        for row in map(json.loads, path.read_text().splitlines()):
            turns = (
                row["choices"][0]["turns"] if "choices" in row else [row["messages"][-1]["content"]["answer"]]
            )
            yield from (turn["content"] if isinstance(turn, dict) else turn for turn in turns)
    for row in map(json.loads, (data / "llmfao/results.jsonl").read_text().splitlines()):
        yield row["result"]


def test_every_letter_and_digit_of_every_answer_is_on_the_page(data):
    texts = list(answers(data))
    assert len(texts) > 2000
    assert [without_reasoning(text, "") for text in texts] == texts
    assert [loss for text in texts if (loss := first_loss(text, render_output(text)))] == []
