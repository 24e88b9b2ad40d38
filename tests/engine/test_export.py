import csv
import gzip
import json

import pyarrow.parquet
import pytest

from tests.engine.arenas import Arena, read_lines, write_lines

SYSTEM = {"role": "system", "content": "Be brief."}


@pytest.fixture
def dump(tmp_path):
    arena, common = Arena(), {"prompt_id": "p", "output_a": "o1", "output_b": "o2"}
    arena.battle("=x", "y", "model_a", {"winner": "model_b", "weight": 0.25}, "tie", "model_a", **common)
    arena.battle("=x", "y", "model_b", {"winner": "model_a", "weight": 0}, dimension="wit", **common)
    arena.battle("=x", "y", "model_a", "model_b", **common)
    arena.battle("=x", "y", "model_a", majority_of=3, **common)
    arena.battle("=x", "y", "model_a", **common | {"output_b": "taken down"})
    arena.write(folder := tmp_path / "dump")
    prompt = {"prompt_id": "p", "category": "real", "turns": ["Q1", "Q2"], "context": [SYSTEM]}
    write_lines(folder / "prompts.jsonl", [prompt])
    outputs = [
        {"output_id": "o1", "prompt_id": "p", "model": "=x", "turns": ["=SUM(1)", "x2"]},
        {"output_id": "o2", "prompt_id": "p", "model": "y", "turns": ["y1\nö", "y2"]},
    ]
    (folder / "outputs.jsonl.gz").write_bytes(gzip.compress("\r\n".join(map(json.dumps, outputs)).encode()))
    return folder


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_preferences_are_chats_with_the_winner_first_and_the_rest_is_counted(command, dump, tmp_path):
    said = command("export", dump, "--as", "preferences", "--out", tmp_path / "p.jsonl").out
    for reason in ("a tie", "too few votes", "texts that are not in the dump"):
        assert f"Left out 1 battle with {reason}" in said
    first, second = rows = read_lines(tmp_path / "p.jsonl")
    assert first["prompt"] == [SYSTEM, {"role": "user", "content": "Q1"}]
    assert [tuple(each.values()) for each in first["chosen"]] == [
        ("assistant", "=SUM(1)"),
        ("user", "Q2"),
        ("assistant", "x2"),
    ]
    assert (first["chosen_model"], first["margin"], first["votes"], first["category"]) == (
        "=x",
        round(1.75 / 3.25, 4),
        4,
        "real",
    )
    assert (second["chosen"], second["dimension"], second["margin"]) == (first["rejected"], "wit", 1)
    for name in ("p.parquet", "p.csv"):
        command("export", dump, "--as", "preferences", "--out", tmp_path / name)
    assert pyarrow.parquet.read_table(tmp_path / "p.parquet").to_pylist() == rows
    assert [json.loads(row["rejected"]) for row in read_csv(tmp_path / "p.csv")] == [
        row["rejected"] for row in rows
    ]


def test_exported_battles_with_a_winner_filled_in_become_a_judges_folder(command, dump, tmp_path):
    command("export", dump, "--as", "battles", "--out", table := tmp_path / "b.csv")
    rows = read_csv(table)
    assert [row["outcome"] for row in rows] == ["model_a", "model_b", "tie", "", "model_a"]
    assert [rows[0][name] for name in ("votes_a", "votes_tie", "weight_b", "model_a")] == [
        "2",
        "1",
        "0.25",
        "'=x",
    ]
    assert rows[0]["response_a"].startswith("'=SUM") and rows[4]["response_b"] == ""
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "winner"], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"winner": "A"} for row in rows)
    command("convert", table, "--out", tmp_path / "new ids")
    assert "--keep-ids" in command("judge", dump, tmp_path / "new ids").err
    command("convert", table, "--out", tmp_path / "judge", "--keep-ids")
    report = json.loads(command("judge", dump, tmp_path / "judge", "--json").out)
    assert (report["battles"], report["agreement"]["value"]) == (5, round(5 / 9, 4))


def test_an_export_that_cannot_be_made_says_why_and_leaves_the_file(command, dump, tmp_path):
    (out := tmp_path / "mine.jsonl").write_text("mine")
    (dump / "prompts.jsonl").unlink()
    for target, cause in [
        (out, "3 with texts that are not in the dump"),
        (tmp_path / "p.xlsx", "must end in .jsonl, .csv or .parquet"),
        (dump / "votes.jsonl", "would overwrite a file of the dump"),
    ]:
        assert cause in command("export", dump, "--as", "preferences", "--out", target).err
    (dump / "prompts.jsonl").write_text('\n{"prompt_id": 1}')
    assert "prompts.jsonl, line 2" in command("export", dump, "--as", "battles", "--out", out).err
    assert out.read_text() == "mine"


def test_rows_carry_keys_tags_reasons_and_media(command, tmp_path):
    arena, picture = Arena(), {"digest": "d", "type": "image/jpeg", "address": "media/d.jpg"}
    votes = [{"winner": "model_b", "reasons": ["Style"]}] * 2 + [{"winner": "model_a", "reasons": ["Wit"]}]
    arena.battle("x", "y", *votes, prompt_id="p", output_a="o1", output_b="o2")
    arena.battle("x", "y", "model_a", prompt_id="p", output_a="o3", output_b="o3")
    arena.write(dump := tmp_path / "dump")
    prompt = {"prompt_id": "p", "category": "real", "turns": ["Q"], "key": "q81", "tags": ["hard"]}
    write_lines(dump / "prompts.jsonl", [prompt])
    outputs = [{"output_id": id_, "prompt_id": "p", "model": "x", "turns": ["A"]} for id_ in ("o1", "o2")]
    write_lines(
        dump / "outputs.jsonl", [*outputs, outputs[0] | {"output_id": "o3", "turns": [], "media": picture}]
    )
    said = command("export", dump, "--as", "preferences", "--out", tmp_path / "p.jsonl").out
    (row,) = read_lines(tmp_path / "p.jsonl")
    assert (row["prompt_key"], row["tags"], row["reasons"]) == ("q81", ["hard"], ["Style", "Style"])
    assert "1 battle with pictures, sound or video" in said
    command("export", dump, "--as", "battles", "--out", tmp_path / "b.parquet")
    texts, pictures = pyarrow.parquet.read_table(tmp_path / "b.parquet").to_pylist()
    assert (texts["reasons_a"], texts["prompt_category"], texts["media_a"]) == (["Wit"], "real", None)
    assert pictures["media_b"] == picture
