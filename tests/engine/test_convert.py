"""`convert`. The rows are invented to fit each layout's description."""

import csv
import datetime
import json

import pyarrow
import pyarrow.parquet
import pytest

from humaneval_ratings.compute import compute_leaderboard
from tests.engine.arenas import read_lines, style
from tests.support.samples import STRENGTHS, write_comparisons

PAIR = {"model_a": "x", "model_b": "y"}


@pytest.fixture
def convert(command, tmp_path):
    """Save rows or text under a name and convert it. Returns the votes, each merged with its battle."""

    def run(name, rows, *options):
        path, out = tmp_path / name, tmp_path / "out"
        save(path, rows)
        result = command("convert", path, "--out", out, *options)
        if result.status:
            assert not out.exists()
            return result.err
        battles = {battle["battle_id"]: battle for battle in read_lines(out / "battles.jsonl")}
        return [battles[vote["battle_id"]] | vote for vote in read_lines(out / "votes.jsonl")]

    return run


def save(path, rows):
    if isinstance(rows, str):
        path.write_text(rows, encoding="utf-8")
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    else:
        path.write_text(json.dumps(rows))


def column(votes, name):
    return [vote.get(name) for vote in votes]


def left_out(tmp_path):
    return [(row["line"], row["reason"]) for row in read_lines(tmp_path / "out/left_out.jsonl")]


def test_llmfaos_layout_gives_one_board_in_the_planted_order(command, tmp_path):
    assert command("convert", write_comparisons(tmp_path / "crowd.csv"), "--out", tmp_path).status == 0
    (board,) = compute_leaderboard(tmp_path / "battles.jsonl", tmp_path / "votes.jsonl").boards
    assert (board.votes, [model.model for model in board.models]) == (1300, list(STRENGTHS))


def test_mt_benchs_layout_keeps_every_win_when_both_orders_share_a_battle(convert):
    rows = [
        {"question_id": 81, "model_a": a, "model_b": b, "winner": "model_a", "judge": judge, "turn": turn}
        for a, b, judge, turn in [("x", "y", "one", 1), ("y", "x", "two", 1), ("y", "x", "two", 2)]
    ]
    votes = convert("human.json", rows)
    assert [vote[vote["winner"]] for vote in votes] == ["x", "y", "y"]
    assert [len(set(column(votes, name))) for name in ("battle_id", "voter", "prompt_id")] == [2, 2, 1]


def test_lmarena_55k_has_one_hot_winners_and_json_turns(convert):
    texts = {
        "prompt": '["Say hi", "Again"]',
        "response_a": '["# Hi", "**Hi**"]',
        "response_b": '[null, "\\ud83d"]',
    }
    flags = ("winner_model_a", "winner_model_b", "winner_tie")
    rows = [
        {"id": n, **PAIR, **texts, **{flag: int(flag == won) for flag in flags}}
        for n, won in enumerate(flags)
    ]
    votes = convert("train.csv", rows)
    assert column(votes, "winner") == ["model_a", "model_b", "tie"]
    assert (votes[0]["style_a"], votes[0]["style_b"]) == (style(10, 1, 0, 1), style(1))
    assert len(set(column(votes, "prompt_id"))) == 1


@pytest.mark.parametrize(("name", "voter"), [("clean_battle.json", "judge"), ("100k.parquet", "judge_hash")])
def test_lmarena_battles_count_only_when_blind(convert, tmp_path, name, voter):
    talk = [{"role": "user", "content": "# not counted"}, {"role": "assistant", "content": "- a\n- b"}]
    row = PAIR | {voter: "j", "tstamp": 1700000000.5, "conversation_a": talk, "conversation_b": talk[:1]}
    (vote,) = convert(name, [row | {"winner": "tie (bothbad)", "anony": blind} for blind in (True, False)])
    assert [vote[key] for key in ("winner", "voter", "date", "left")] == [
        "both_bad",
        "j",
        "2023-11-14",
        "model_a",
    ]
    assert vote["style_a"] == style(7, 0, 2)
    assert [reason for _, reason in left_out(tmp_path)] == ["the vote was not blind"]


def test_lmarena_140k_takes_style_from_texts_or_from_metadata(convert):
    talk = [
        {"role": "assistant", "content": [{"type": "text", "text": "`x`"}, {"type": "image", "text": None}]}
    ]
    counts = {
        "sum_assistant_{}_tokens": 40,
        "header_count_{}": {"h1": 1, "h2": 2},
        "list_count_{}": 4,
        "bold_count_{}": 5,
    }
    metadata = {name.format(side): count for name, count in counts.items() for side in "ab"}
    row = PAIR | {"winner": "both_bad", "timestamp": datetime.datetime(2025, 5, 1, 23, tzinfo=datetime.UTC)}
    rows = [
        row | {"conv_metadata": metadata, "conversation_a": text, "conversation_b": text}
        for text in (talk, None)
    ]
    votes = convert("140k.parquet", rows)
    assert column(votes, "style_b") == [style(3, 1), style(40, 5, 4, 3)]
    assert column(votes, "date") == ["2025-05-01"] * 2
    assert column(convert("140k.parquet", rows, "--style", "metadata"), "style_b") == [style(40, 5, 4, 3)] * 2


def test_older_comparia_names_the_winning_model(convert, tmp_path):
    row = {"model_a_name": "x", "model_b_name": "y", "visitor_id": "v"}
    choices = [("y", False), (None, True), (None, None), ("x", None)]
    votes = convert(
        "v.parquet", [row | {"chosen_model_name": name, "both_equal": tie} for name, tie in choices]
    )
    assert column(votes, "winner") == ["model_b", "tie", "model_a"]
    assert left_out(tmp_path) == [(3, "no vote was given")]


def test_newer_comparia_leaves_out_idk_and_null(convert, tmp_path):
    choices = ["a_better", "b_better", "both_good", "both_bad", "idk", None]
    votes = convert("v.csv", [PAIR | {"choice": choice} for choice in choices])
    assert column(votes, "winner") == ["model_a", "model_b", "tie", "both_bad"]
    assert [line for line, _ in left_out(tmp_path)] == [6, 7]


def test_flags_describe_any_other_table(convert):
    table = "Taste test\n\nTea 1;Tea 2;Result;Who;Kind;Trust;When\n"
    table += "x;y;1;ann;green;0,5;03/04/2026\ny;x;-1;bo;black;;\n"
    flags = [
        "--model-a",
        "tea 1",
        "--model-b",
        "Tea 2",
        "--winner",
        "result",
        "--a-wins",
        "1",
        "--b-wins",
        "-1",
    ]
    flags += ["--voter", "who", "--category", "kind", "--weight", "trust", "--date", "when", "--a-is-left"]
    assert "line 4: the date '03/04/2026' could have the day or the month first" in convert(
        "t.csv", table, *flags
    )
    assert "no column 'whom'" in convert(
        "t.csv", table, *flags, "--voter", "whom", "--date-format", "%d/%m/%Y"
    )
    votes = convert("t.csv", table, *flags, "--date-format", "%d/%m/%Y")
    assert [
        [vote.get(key) for key in ("winner", "voter", "category", "weight", "date", "left")] for vote in votes
    ] == [
        ["model_a", "ann", "green", 0.5, "2026-04-03", "model_a"],
        ["model_b", "bo", "black", None, None, "model_a"],
    ]


def test_dates_are_read_in_their_usual_spellings(convert):
    spellings = ["2026-12-24", "2026-12-25T01:00:00+02:00", "24.12.2026", "12/24/2026 3:04 PM", "24 Dec 2026"]
    votes = convert(
        "t.csv", [PAIR | {"winner": "Model A", "date": day} for day in [*spellings, 1798070400000, 46380]]
    )
    assert set(column(votes, "date")) == {"2026-12-24"}


def test_rows_that_are_no_contest_are_reported(command, tmp_path):
    save(tmp_path / "t.csv", "model_a,model_b,winner\nx,y,tie\nx,x,tie\n,y,tie\n")
    report = command("convert", tmp_path / "t.csv", "--out", tmp_path / "out").out
    assert left_out(tmp_path) == [(3, "a model is set against itself"), (4, "a model is not named")]
    assert "line 3: a model is set against itself" in report


def test_a_name_typed_in_several_ways_is_one_name_and_the_report_says_so(command, tmp_path):
    rows = "café,Big Y,TIE,Code,\nCafé,big  y,café,Code,1\n"
    rows += "Café,Big Y,Tie.,code,1\nCafe\u0301.,Big Y,tie,Code,1\n"
    save(tmp_path / "t.csv", "model_a,model_b,winner,category,weight\n" + rows)
    report = command("convert", tmp_path / "t.csv", "--out", tmp_path / "out").out
    battles = read_lines(tmp_path / "out/battles.jsonl")
    assert [(b["model_a"], b["model_b"], b["category"]) for b in battles] == [("Café", "Big Y", "Code")] * 4
    assert "'big  y' was read as 'Big Y'" in report
    assert "Gave weight 1 to 1 vote whose weight was blank" in report


def test_a_longer_export_keeps_the_ids_of_a_shorter_one(convert):
    rows = [PAIR | {"winner": winner} for winner in ("tie", "tie", "model_a")]
    short, long = (set(column(convert("t.csv", part), "vote_id")) for part in (rows[:2], rows[::-1]))
    assert len(short) == 2
    assert short < long


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("model_a,model_b,winner\nx,y,tie\nx,y,maybe\n", "line 3: unknown winner 'maybe'"),
        ("model_a,model_b,winner\nx,y,tie\nx,y", "line 3: the row has fewer cells"),
        ("model_a,model_b,winner\nb,c,b\n", "line 2: winner 'b' could be an outcome or a model's name"),
        ("model_a,model_b,winner,weight\nx,y,tie,2\n", "line 2: weight must be a number from 0 to 1"),
        ("model_a,model_b,winner,vote_id\nx,y,tie,7\nx,y,tie,7\n", "line 3: the id '7' is repeated"),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie\nx,y,1,1,0\n", "more than one outcome"),
        (
            "one,two,result\nx,y,x\n",
            "name the right one with --model-a (the columns are 'one', 'two', 'result')",
        ),
        ("model_a,model_b,winner\nx,y,\n", "1 left out because no vote was given"),
        ("model_a,model_b,winner\n", "the table has no rows"),
    ],
)
def test_a_bad_table_is_refused_and_nothing_is_written(convert, table, message):
    assert message in convert("t.csv", table)


def test_the_source_and_a_published_dump_are_never_overwritten(command, golden):
    assert "published dump" in command("convert", golden / "votes.jsonl", "--out", golden).err
    (golden / "manifest.json").unlink()
    assert "would overwrite" in command("convert", golden / "votes.jsonl", "--out", golden).err


def test_a_date_format_need_not_name_the_time_of_day(convert):
    row = PAIR | {"winner": "model_a", "date": "12/01/2026 10:00:00"}
    assert convert("t.csv", [row], "--date-format", "%m/%d/%Y")[0]["date"] == "2026-12-01"


SCORES = ("--model-a", "one", "--model-b", "two", "--score-a", "s1", "--score-b", "s2")


@pytest.mark.parametrize(("flags", "first"), [((), "model_b"), (("--lower-wins",), "model_a")])
def test_scores_or_ranks_give_the_winner(convert, flags, first):
    votes = convert("t.csv", "one;s1;two;s2\nx;9;y;10\nx;2,5;y;2.5\nx;;y;1\n", *SCORES, *flags)
    assert [vote["winner"] for vote in votes] == [first, "tie"]


def test_bad_scores_are_refused_with_the_cause(convert):
    table = "one,s1,two,s2\nx,good,y,1\n"
    assert "line 2: the first score must be a number" in convert("t.csv", table, *SCORES)
    assert "thousands or decimals" in convert("t.csv", table.replace("good", '"1,200"'), *SCORES)
    assert "need both --score-a and --score-b" in convert("t.csv", table, *SCORES[:6])


def test_nested_fields_are_named_with_dots(convert):
    rows = [{"data": {"pair": ["x", "y"], "result": "y"}}]
    (vote,) = convert(
        "t.json", rows, "--model-a", "data.pair.0", "--model-b", "data.pair.1", "--winner", "data.result"
    )
    assert (vote["model_a"], vote["winner"]) == ("x", "model_b")


def test_reasoning_is_not_counted_as_style(convert):
    row = {**PAIR, "winner": "tie", "response_a": "<think>\n# Plan\n- a\n</think>Yes", "response_b": "Yes"}
    (vote,) = convert("t.json", [row])
    assert vote["style_a"] == vote["style_b"]


def test_a_chosen_model_that_is_in_neither_seat_is_left_out(convert, tmp_path):
    rows = [{"model_a_name": "x", "model_b_name": "y", "chosen_model_name": name} for name in "zx"]
    assert len(convert("t.json", rows)) == 1
    assert (
        read_lines(tmp_path / "out/left_out.jsonl")[0]["reason"] == "the chosen model is neither of the two"
    )


@pytest.mark.parametrize(
    ("column", "cell", "kept"),
    [
        ("prompt", "写一首诗", False),
        ("prompt", "Hello", False),
        ("prompt", "2+2", False),
        ("prompt", "q-17", True),
        ("prompt_id", "intro", True),
    ],
)
def test_a_prompt_is_digested_however_short_and_an_id_is_kept(convert, column, cell, kept):
    (vote,) = convert("t.json", [{**PAIR, "winner": "tie", column: cell}])
    assert (vote["prompt_id"] == cell) == kept
