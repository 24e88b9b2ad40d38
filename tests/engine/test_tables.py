import gzip
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from humaneval_ratings.errors import InputError
from humaneval_ratings.tables import read_table
from humaneval_ratings.tables.rows import MAX_ROW_LENGTH
from tests.support import swollen

TEXT = ' a, b; "c"\n| d | é '
QUOTED = '" a, b; ""c""\n| d | é "'
ROWS = [{"prompt_id": "1", "text": TEXT}, {"prompt_id": "2", "text": "x"}]


@pytest.fixture
def read(tmp_path):
    def run(name, content, expected=("prompt_id", "text")):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_table(tmp_path / name, expected=expected))

    return run


@pytest.mark.parametrize("expected", [(), ("text",)])
@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("t.csv", f"prompt_id,text\n1,{QUOTED}\n2,x\n", [2, 4]),
        ("t.CSV", f"\ufeffPrompt ID;TEXT \r\n1;{QUOTED}\r\n;\r\n\r\n2;x", [2, 6]),
        ("t.csv", f"sep=|\nprompt-id|text\n1|{QUOTED}\n2|x\n", [3, 5]),
        ("t.csv", f"prompt_id, text\n1, {QUOTED}\n2, x\n", [2, 4]),
        ("t.csv", f",prompt_id,text,\n0,1,{QUOTED},\n1,2,x,\n", [2, 4]),
        ("t.csv", f"prompt_id,text\n1,{QUOTED}\nprompt_id,text\n2,x\n", [2, 5]),
        ("t.tsv", f"Our prompts, March\n\nprompt_id\ttext\n1\t{QUOTED}\n2\tx\n", [4, 6]),
        ("t.csv", f"Text;\nprompt_id;text\n1;{QUOTED}\n2;x\n", [3, 5]),
        ("t.csv.gz", gzip.compress(f"prompt_id,text\n1,{QUOTED}\n2,x\n".encode(), mtime=0), [2, 4]),
        ("t.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)), [1, 3]),
        ("t.json", "\ufeff" + json.dumps(ROWS, indent=1), [2, 6]),
    ],
)
def test_every_way_of_saving_a_table_reads_alike(read, name, content, lines, expected):
    rows = read(name, content, expected)
    assert [row.cells for row in rows] == ROWS
    assert [row.line for row in rows] == lines


def test_a_single_column_keeps_its_commas_and_semicolons(read):
    texts = ["One, two, three", "Name the columns prompt_id, text", "a; b; c", "x | y"]
    rows = read("t.csv", "text\n" + "\n".join(texts) + '\n"two,\nlines"\n')
    assert [row.cells for row in rows] == [{"text": text} for text in [*texts, "two,\nlines"]]


def test_a_table_inside_a_cell_is_not_taken_for_the_header(read):
    inner = "Fill in:\n| prompt_id | text |\n| 1 | 2 |"
    assert [row.cells for row in read("t.csv", f'n,text\n1,"{inner}"\n')] == [{"n": "1", "text": inner}]


def test_a_long_cell_survives(read):
    assert read("t.csv", "text,n\n" + "x" * 1_000_000 + ",1\n")[0].cells["text"] == "x" * 1_000_000


def test_a_workbook_is_read_from_the_sheet_that_has_the_header(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    sheet = book.create_sheet("data")
    for row in (
        [],
        [None, "Our prompts"],
        [None, "Prompt ID", "Text"],
        [None, 7, TEXT],
        [],
        [None, 2.5, "x"],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert [(row.line, repr(row.cells["prompt_id"]), row.cells["text"]) for row in read("t.xlsx", None)] == [
        (4, "7", TEXT),
        (6, "2.5", "x"),
    ]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="could each be the table"):
        read("t.xlsx", None)


def test_a_stray_cell_in_a_far_corner_is_refused(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "text"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="reaches cell XFD1000000"):
        read("t.xlsx", None)


def test_parquet_rows_are_numbered(read, tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "t.parquet")
    assert [(row.line, row.cells) for row in read("t.parquet", None)] == list(enumerate(ROWS, start=1))


@pytest.mark.parametrize("name", ["t.csv", "t.json"])
def test_an_empty_file_has_no_rows(read, name):
    assert read(name, "\n") == []


FAULTS = [
    ("t.csv", "prompt_id,text\n1,a\n2,b, c\n", "line 3: 3 cells under a header of 2"),
    ("t.csv", 'prompt_id,text\n1,"a\n2,b\n', "line 2: a quote is never closed"),
    ("t.csv", 'text\n"Hi," she said\n', "line 2: text follows a closing quote"),
    ("t.csv", "text,Text\na,b\n", "line 1: there are 2 columns named 'text'"),
    ("t.csv", "text\nok\né\n".encode("cp1252"), "line 3: the text is not UTF-8"),
    ("t.csv", "text\nok\n".encode("utf-16"), "line 1: the text is not UTF-8"),
    ("t.csv", "text\n" + "x" * (MAX_ROW_LENGTH + 1), "line 2: the line is over the limit"),
    ("t.jsonl", '{"a": 1}\n{"a": ', "line 2: the JSON is cut off"),
    ("t.jsonl", '{"a": 1}\n3\n', "line 2: this is not an object"),
    ("t.json", '[\n{"a": 1},\n{"a": oops}]', "line 3: JSON is malformed"),
    ("t.json", "[" * 500_000, "nested too deeply"),
    ("t.xlsx", "text", "not an Excel workbook"),
    ("t.parquet", "text", "not a Parquet file"),
    ("t.csv.gz", "text", "gzip file is damaged"),
    ("t.pdf", "text", "the name must end in"),
    ("t.csv", None, "cannot be read"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[message for *_, message in FAULTS])
def test_a_bad_table_is_refused_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        (
            '"Open" on a sign\t1\nIt says "tea"\t2\n"Stop"\t3\n',
            ['"Open" on a sign', 'It says "tea"', '"Stop"'],
        ),
        ('"Never closed\t1\nA 6" nail\t2\n', ['"Never closed', 'A 6" nail']),
        ('"Never closed\t1\n', ['"Never closed']),
        ('"Sum:\t3\npears"\t1\n', ["Sum:\t3\npears"]),
        ('"Open" late\nMore\t2\n', ['"Open" late', "More"]),
        ('"""Open"" on a sign"\t1\n"Two\nlines"\t2\n', ['"Open" on a sign', "Two\nlines"]),
        ('"Two\nlines"\t1\n"All quoted"\t"2"\n', ["Two\nlines", "All quoted"]),
    ],
)
def test_a_tsv_may_have_bare_quotes_or_a_spreadsheets_quoting(read, body, texts):
    assert [row.cells["text"] for row in read("t.tsv", f"text\tprompt_id\n{body}")] == texts


def test_a_tsv_of_one_column_may_have_bare_quotes(read):
    assert read("t.tsv", 'text\n"Open" late, daily\n')[0].cells == {"text": '"Open" late, daily'}


def test_a_dotted_key_reaches_into_a_cell_of_json_unless_a_column_has_that_name(read):
    (row,) = read("t.csv", 'a,b.c\n"{""x"": [{""y"": 5}]}",6\n', expected=("a.x.y", "b.c", "a.z"))
    assert (row.cells["a.x.y"], row.cells["b.c"], "a.z" in row.cells) == (5, "6", False)


@pytest.mark.parametrize(
    ("record", "cause"),
    [({"a": [{"x": 1}], "b": [{"x": 2}]}, "two lists"), ({"a": [{"role": "user", "x": 1}]}, "chat messages")],
)
def test_a_dotted_key_that_is_ambiguous_is_refused(read, record, cause):
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        read("t.json", json.dumps(record), expected=("a.x", "b.x"))


@pytest.mark.parametrize("make", swollen.ALL)
def test_a_small_file_that_unpacks_without_bound_is_refused_before_its_first_row(tmp_path, make):
    with pytest.raises(InputError, match=r"unpacks to more than|reaches cell AU1048576"):
        next(read_table(make(tmp_path), expected=["prompt"]))


def test_a_workbook_may_repeat_a_text_and_have_a_gap(tmp_path):
    rows = swollen.row(1, 0) + "".join(swollen.row(number * 100, 1) for number in range(1, 500))
    assert len(list(read_table(swollen.workbook(tmp_path / "t.xlsx", rows, ["prompt", "x" * 30_000])))) == 499


def test_a_tsv_that_mixes_both_kinds_of_quotes_is_refused(read):
    with pytest.raises(InputError, match="line 4: text follows a closing quote"):
        read("t.tsv", 'text\tprompt_id\n"Two\nlines"\t1\n"Open" late\t2\n')


def test_a_nested_records_field_does_not_displace_the_rows_own(read):
    (row,) = read("t.json", '{"id": "b", "all": [{"id": "a", "n": 1, "text": "x"}]}', expected=["all.text"])
    assert (row.cells["id"], row.cells["n"]) == ("b", 1)
