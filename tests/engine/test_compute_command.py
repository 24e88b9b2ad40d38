"""`compute` as a user meets it: what it prints, and what it says about bad input."""

import codecs
import gzip
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from humaneval_ratings import columns
from humaneval_ratings.errors import InputError
from humaneval_ratings.leaderboard import decode_leaderboard
from humaneval_ratings.reading import MAX_LINE_BYTES, MAX_MODELS, read_battles, read_votes
from tests.engine.arenas import Arena, simulated, style

BATTLE = {"battle_id": "new", "category": "c", "model_a": "a", "model_b": "b"}
VOTE = {"vote_id": "new", "battle_id": "b0", "winner": "tie"}
FAULTS = [
    ("battles", json.dumps(BATTLE)[:30], "cut off"),
    ("battles", BATTLE | {"battle_id": "b0"}, "battle_id 'b0' is repeated"),
    ("battles", BATTLE | {"model_b": "a"}, "against itself"),
    ("battles", BATTLE | {"model_b": ""}, "model_b"),
    ("battles", BATTLE | {"model_b": "x" * 201}, "length <= 200"),
    ("battles", BATTLE | {"round": "a\0b"}, "NUL"),
    ("battles", BATTLE | {"model_b": "\ud83d"}, "JSON"),
    ("battles", BATTLE | {"style_a": style(-1)}, "style_a.length"),
    ("battles", BATTLE | {"majority_of": 0}, "majority_of"),
    ("battles", BATTLE | {"modality": "image"}, "earlier battles have 'text'"),
    ("battles", BATTLE | {"note": "x" * MAX_LINE_BYTES}, "over the limit of 1,048,576 bytes"),
    (
        "battles",
        json.dumps(BATTLE)[:-1] + ', "x": ' + "[" * 500_000 + "]" * 500_000 + "}",
        "nested too deeply",
    ),
    ("battles", json.dumps(BATTLE) + json.dumps(BATTLE | {"battle_id": "newer"}), "trailing characters"),
    ("battles", {"battle_id": "new"}, "missing required field `category`"),
    ("votes", VOTE | {"winner": "draw"}, "winner must be model_a, model_b, tie or both_bad, not 'draw'"),
    ("votes", VOTE | {"winner": None}, "winner must be"),
    ("votes", VOTE | {"battle_id": "b9"}, "unknown battle: battle_id 'b9'"),
    ("votes", VOTE | {"vote_id": "v0"}, "vote_id 'v0' is repeated"),
    ("votes", VOTE | {"weight": 1.5}, "from 0 to 1, not 1.5"),
    ("votes", VOTE | {"weight": -0.1}, "from 0 to 1"),
    ("votes", VOTE | {"weight": float("nan")}, "not a valid JSON object"),
    ("votes", VOTE | {"weight": "nan"}, "not 'nan'"),
    ("votes", VOTE | {"weight": True}, "not True"),
    ("votes", VOTE | {"date": "2026-02-30"}, "real day"),
    ("votes", VOTE | {"left": "left"}, "left must be"),
    ("votes", json.dumps(VOTE | {"voter": "é"}, ensure_ascii=False).encode("latin-1"), "not UTF-8"),
    ("votes", [VOTE], "one JSON object"),
]


@pytest.fixture
def compute(command, tmp_path):
    def run(battles, votes, *options):
        return command(
            "compute", "--battles", battles, "--votes", votes, "--out", tmp_path / "out.json", *options
        )

    return run


@pytest.mark.parametrize(("file", "line", "cause"), FAULTS, ids=[cause for *_, cause in FAULTS])
def test_a_bad_line_is_named_and_nothing_is_written(compute, tmp_path, file, line, cause):
    battles, votes = Arena().record("a", "b", 1, 1).write(tmp_path)
    line = line if isinstance(line, str | bytes) else json.dumps(line)
    with (tmp_path / f"{file}.jsonl").open("ab") as stream:
        stream.write((line if isinstance(line, bytes) else line.encode()) + b"\n")
    result = compute(battles, votes)
    assert result.status == 1
    assert result.err.startswith(f"error: {tmp_path / file}.jsonl, line 3: ")
    assert cause in result.err
    assert sorted(tmp_path.iterdir()) == [battles, votes]
    with pytest.raises(InputError) as streamed:
        list(read_votes(votes, {battle.battle_id for battle in read_battles(battles)}))
    assert result.err == f"error: {streamed.value}\n"


def test_swapped_files_are_recognised(compute, tmp_path):
    battles, votes = simulated(1).write(tmp_path)
    assert (
        "line 1: this is a vote, not a battle; are the battles and votes files swapped?"
        in compute(votes, battles).err
    )
    assert "line 1: this is a battle, not a vote" in compute(battles, battles).err


def test_too_many_models_are_refused_at_the_first_one_over(compute, tmp_path):
    arena = Arena()
    for number in range(MAX_MODELS + 50):
        arena.battle("hub", f"m{number}", "tie")
    assert f"line {MAX_MODELS}: more than 2,000 models" in compute(*arena.write(tmp_path)).err


def test_unusable_paths_and_parameters_are_explained(compute, command, tmp_path):
    battles, votes = simulated(1).write(tmp_path)
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(votes.read_bytes())[:-40])
    assert "there is no such file" in compute(battles, tmp_path / "absent").err
    assert "is a folder" in compute(tmp_path, votes).err
    assert "damaged or cut off" in compute(battles, tmp_path / "cut.jsonl.gz").err
    assert "bootstrap must be from 1" in compute(battles, votes, "--bootstrap", 0).err
    assert "overwrite its own input" in compute(battles, votes, "--out", votes).err
    assert "cannot be written" in compute(battles, votes, "--out", votes / "out.json").err


def test_a_failed_run_leaves_the_last_leaderboard(compute, tmp_path):
    battles, votes = simulated(1).write(tmp_path)
    (tmp_path / "out.json").write_text("earlier")
    assert compute(votes, battles).status == 1
    assert (tmp_path / "out.json").read_text() == "earlier"


def test_windows_line_ends_blank_lines_and_unknown_fields_change_nothing(compute, tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 1000)
    arena = simulated(1)
    expected = arena.boards(tmp_path, bootstrap=100)
    for path in arena.write(tmp_path):
        text = path.read_bytes().replace(b"}\n", b', "extra": [1, "\\u0000"]}\r\n \r\n')
        path.write_bytes(codecs.BOM_UTF8 + text.rstrip())
    assert compute(tmp_path / "battles.jsonl", tmp_path / "votes.jsonl").status == 0
    assert decode_leaderboard((tmp_path / "out.json").read_bytes()).boards == expected


def test_counts_written_with_a_decimal_point_are_counts(tmp_path):
    whole, pointed = (
        Arena().record("a", "b", 2, 1, style_a=style(n), style_b=style(3)) for n in (812, 812.0)
    )
    assert pointed.boards(tmp_path) == whole.boards(tmp_path)


def test_names_that_look_alike_are_rated_apart_with_a_warning(compute, tmp_path):
    result = compute(*Arena().battle("x", "b", "tie").battle("X ", "b", "tie").write(tmp_path))
    assert (result.status, result.err) == (0, "warning: 'X ' and 'x' look alike, but count as two models\n")


def test_the_table_shows_names_as_text(compute, tmp_path):
    name = "[bold]x[/bold]\x1b[2J\n"
    result = compute(*Arena().record(name, "b", 300, 100).battle("b", "new", "tie").write(tmp_path))
    rows = [line.split() for line in result.out.splitlines()]
    assert rows[2][:3] == ["1", r"[bold]x[/bold]\x1b[2J\n", "1095.42"]
    assert [row[-1] for row in rows if "new" in row] == ["provisional"]
    assert result.err == ""


def test_progress_is_drawn_on_a_terminal(golden):
    terminal, device = pty.openpty()
    arguments = [sys.executable, "-m", "humaneval_ratings", "compute", "--quiet"]
    shown = b""
    with subprocess.Popen(arguments, cwd=golden, stderr=device, env=os.environ | {"TERM": "xterm"}):
        os.close(device)
        with suppress(OSError):
            while block := os.read(terminal, 4096):
                shown += block
    os.close(terminal)
    assert b"Rating" in shown
    assert b"100%" in shown


def test_a_link_or_a_pipe_is_written_through_and_not_replaced(compute, tmp_path):
    files, link, pipe = simulated(1).write(tmp_path), tmp_path / "link.json", tmp_path / "pipe"
    link.symlink_to("real.json")
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert [compute(*files, "--out", path).status for path in (link, pipe)] == [0, 0]
        assert reader.read() == (tmp_path / "real.json").read_bytes()
    assert link.is_symlink() and pipe.is_fifo()
