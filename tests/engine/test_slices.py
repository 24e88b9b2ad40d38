"""Breaking a result down by dimension, category and tag, and totalling the voters' reasons."""

import json

import pytest

from benchmarks import slices
from humaneval_ratings.compare import compare_folder
from humaneval_ratings.errors import InputError
from tests.engine.arenas import Arena, write_lines


def judged(arena, name, wins, losses, opponent="b", **fields):
    """A prompt for each vote. Returns their ids."""
    ids = [f"{name} {number}" for number in range(wins + losses)]
    for number, prompt_id in enumerate(ids):
        if number % 2:
            arena.battle(
                "a", opponent, "model_a" if number < wins else "model_b", prompt_id=prompt_id, **fields
            )
        else:
            arena.battle(
                opponent, "a", "model_b" if number < wins else "model_a", prompt_id=prompt_id, **fields
            )
    return ids


def tagged(folder, file="prompts.jsonl", **ids):
    rows = [
        {"prompt_id": id_, "category": tag.title(), "turns": ["?"], "tags": [tag, "every"]}
        for tag in ids
        for id_ in ids[tag]
    ]
    write_lines(folder / file, rows)


def by_name(board, kind):
    return {each.name: each for each in board.slices if each.kind == kind}


@pytest.mark.parametrize("file", ["prompts.jsonl", "labels.jsonl"])
def test_a_weakness_is_behind_and_unlike_the_rest_from_either_side(command, tmp_path, file):
    arena = Arena()
    ids = {
        "sums": judged(arena, "s", 8, 52),
        "poems": judged(arena, "p", 100, 100),
        "rare": judged(arena, "r", 0, 5),
    }
    arena.write(tmp_path)
    tagged(tmp_path, file, **ids)
    (board,) = json.loads(command("compare", tmp_path, "a", "b", "--json").out)["boards"]
    assert [
        (each["name"], each["prompts"], each["verdict"], each["finding"]) for each in board["slices"]
    ] == [
        ("rare", 5, "unclear", None),
        ("sums", 60, "b", "weakness"),
        ("poems", 200, "unclear", None),
    ]
    assert board["slices"][0]["win_rate"] == {"value": 0, "lower": 0, "upper": 1}
    assert board["slices"][1]["win_rate"]["value"] == round(8 / 60, 4)
    assert by_name(compare_folder(tmp_path, "b", "a").boards[0], "tag")["sums"].finding == "strength"
    said = command("compare", tmp_path, "a", "b").out
    assert "A weakness" in said and "Too few prompts to test: 1 slice" in said


def test_an_evenly_weaker_model_is_behind_everywhere_and_has_no_weakness(tmp_path):
    arena = Arena()
    for category in ("code", "maths"):
        judged(arena, category, 20, 80, category=category)
    arena.write(tmp_path)
    pooled, *parts = compare_folder(tmp_path, "a", "b").boards
    assert [(each.kind, each.verdict, each.finding) for each in pooled.slices] == [
        ("category", "b", None)
    ] * 2
    assert [board.slices for board in parts] == [[], []]


def test_many_votes_on_a_prompt_count_as_one_prompt_and_more_slices_widen_each(tmp_path):
    def width(votes, tags):
        arena = Arena()
        for number in range(20 * tags):
            arena.battle("a", "b", *["model_a" if number % 2 else "model_b"] * votes, prompt_id=str(number))
        arena.write(tmp_path)
        tagged(tmp_path, **{f"t{tag}": map(str, range(20 * tag, 20 * tag + 20)) for tag in range(tags)})
        rate = compare_folder(tmp_path, "a", "b").boards[0].slices[0].win_rate
        return rate.upper - rate.lower

    assert width(1, 2) == width(30, 2) < width(1, 10)


def test_dimensions_are_slices_of_each_other_and_keep_their_prompts_categories(tmp_path):
    arena, common = Arena(), {"round": "R", "category": "folded"}
    ids = judged(arena, "p", 30, 10, dimension="wit", **common)
    judged(arena, "p", 4, 36, dimension="truth", **common)
    arena.write(tmp_path)
    tagged(tmp_path, early=ids[:20], late=ids[20:])
    truth, wit = compare_folder(tmp_path, "a", "b").boards
    for board in (truth, wit):
        assert {name: each.finding for name, each in by_name(board, "dimension").items()}[
            "truth"
        ] == "weakness"
    assert {name: each.win_rate.value for name, each in by_name(wit, "category").items()} == {
        "Early": 1,
        "Late": 0.5,
    }


def test_reasons_are_totalled_over_counted_wins_and_losses_against_that_opponent(tmp_path):
    arena = Arena()
    why = {"reasons": ["Style", "Accuracy", "Style"]}
    arena.battle("a", "b", {"winner": "model_a", **why}, {"winner": "tie", **why}, "model_a")
    arena.battle(
        "b", "a", {"winner": "model_a", "reasons": ["Style"]}, {"winner": "model_a", "weight": 0, **why}
    )
    arena.battle("a", "c", {"winner": "model_a", **why})
    arena.write(tmp_path)
    (board,) = compare_folder(tmp_path, "a", "b").boards
    assert [(each.name, each.wins, each.losses) for each in board.reasons] == [
        ("Style", 1, 1),
        ("Accuracy", 1, 0),
    ]


@pytest.mark.parametrize("reasons", ["Style", [""], ["a\0"], ["a"] * 21])
def test_bad_reasons_and_bad_tags_name_their_line(tmp_path, reasons):
    arena = Arena()
    arena.battle("a", "b", "tie", {"winner": "tie", "reasons": reasons})
    arena.write(tmp_path)
    with pytest.raises(InputError, match=r"votes.jsonl.*2.*(reasons|NUL)"):
        compare_folder(tmp_path, "a", "b")
    arena.votes.pop()
    arena.write(tmp_path)
    write_lines(tmp_path / "prompts.jsonl", [{"prompt_id": "p", "tags": "one, two"}])
    with pytest.raises(InputError, match=r"prompts.jsonl.*1.*tags"):
        compare_folder(tmp_path, "a", "b")


def test_the_benchmarks_planted_weakness_is_found_alone():
    planted, evenly_weaker = slices.DESIGNS[0], slices.DESIGNS[7]
    assert slices.weaknesses(planted, 1)[0] == {slices.PLANTED}
    found, by_a_plain_interval = slices.weaknesses(evenly_weaker, 1)
    assert (len(found), len(by_a_plain_interval)) == (0, 20)
