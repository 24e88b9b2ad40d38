import csv
import math
from statistics import fmean

import pytest

from benchmarks.quality_real import mt_bench, plant
from humaneval_ratings.cli import main
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.judge import judge_folders
from humaneval_ratings.leaderboard import decode_leaderboard
from tests.engine.arenas import read_lines
from tests.support.builders import command, download


def convert(table, folder):
    assert main(["convert", str(table), "--out", str(folder)]) == 0
    return folder


def assert_matches_llmfao(board, data):
    with (data / "llmfao/published-leaderboard.csv").open(encoding="utf-8") as file:
        published = {row["model"]: 400 * math.log10(float(row["score"])) for row in csv.DictReader(file)}
    gaps = [model.raw.rating - published[model.model] for model in board.models]
    assert (board.votes, len(gaps)) == (8931, 59)
    assert max(abs(gap - fmean(gaps)) for gap in gaps) < 0.1


def test_the_engine_gives_llmfaos_published_strengths(data, tmp_path):
    convert(data / "llmfao/crowd-comparisons.csv", tmp_path)
    (board,) = compute_leaderboard(tmp_path / "battles.jsonl", tmp_path / "votes.jsonl").boards
    assert_matches_llmfao(board, data)


@pytest.mark.django_db
def test_the_site_gives_llmfaos_published_strengths(data, tmp_path):
    folder = convert(data / "llmfao/crowd-comparisons.csv", tmp_path / "llmfao")
    assert "8,931 votes read, 8,931 added" in command("import_dump", folder)
    command("publish")
    (board,) = decode_leaderboard(download("leaderboard.json")).boards
    assert_matches_llmfao(board, data)


def test_mt_bench_keeps_every_win_of_its_65_judges_on_80_prompts(data, tmp_path):
    rows = read_lines(data / "mt-bench/human/human.jsonl")
    convert(data / "mt-bench/human/human.jsonl", tmp_path)
    battles = {battle["battle_id"]: battle for battle in read_lines(tmp_path / "battles.jsonl")}
    votes = [battles[vote["battle_id"]] | vote for vote in read_lines(tmp_path / "votes.jsonl")]
    assert [vote.get(vote["winner"]) for vote in votes] == [row.get(row["winner"]) for row in rows]
    distinct = {
        (row["question_id"], row["turn"], frozenset([row["model_a"], row["model_b"]])) for row in rows
    }
    counts = [len({vote[name] for vote in votes}) for name in ("battle_id", "voter", "prompt_id")]
    assert counts == [len(distinct), 65, 80]


def test_gpt_4_agrees_with_mt_benchs_judges_as_zheng_and_others_found(data, tmp_path):
    people = convert(data / "mt-bench/human/human.jsonl", tmp_path / "people")
    report = judge_folders(people, convert(data / "mt-bench/judge/gpt4_pair.jsonl", tmp_path / "judge"))
    assert [round(each.value, 3) for each in (report.agreement, report.agreement_without_ties)] == [
        0.662,
        0.856,
    ]


def test_voters_planted_among_mt_benchs_are_found(data):
    found = plant(mt_bench(data), seed=1, direction=-1)
    assert (found.careless_found, found.riggers_found) == (15, 6) and found.real_weight > 0.9
