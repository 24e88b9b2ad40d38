"""Small files that unpack to far more than any table."""

import gzip
import io
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet

MEGABYTE_OF_TEXT = "x" * 2**20
SHEET = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>{}</sheetData></worksheet>'


def workbook(path, rows, shared):
    """With that XML for its rows, and no declared size."""
    empty = io.BytesIO()
    openpyxl.Workbook().save(empty)
    strings = "".join(f"<si><t>{text}</t></si>" for text in shared)
    ours = {"xl/worksheets/sheet1.xml": SHEET.format(rows), "xl/sharedStrings.xml": f"<sst>{strings}</sst>"}
    with zipfile.ZipFile(empty) as given, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as made:
        for name, data in ({name: given.read(name) for name in given.namelist()} | ours).items():
            made.writestr(name, data)
    return path


def row(number, text, column="A"):
    return f'<row r="{number}"><c r="{column}{number}" t="s"><v>{text}</v></c></row>'


def repeated_string(folder):
    rows = row(1, 0) + "".join(row(number, 1) for number in range(2, 5002))
    return workbook(folder / "repeated.xlsx", rows, ["prompt", MEGABYTE_OF_TEXT])


def far_cell(folder):
    return workbook(folder / "far.xlsx", row(1, 0) + row(1_048_576, 0, "AU"), ["prompt"])


def spaces(folder, gigabytes=1):
    path = folder / "spaces.json.gz"
    path.write_bytes(gzip.compress(b"[") + gzip.compress(b" " * 2**22) * 256 * gigabytes)
    return path


def empty_records(folder):
    path = folder / "records.json.gz"
    path.write_bytes(gzip.compress(b"[" + b"{}," * 10_000_000 + b"{}]"))
    return path


def _coded(text, rows):
    return pyarrow.DictionaryArray.from_arrays(pyarrow.repeat(pyarrow.scalar(0, "int32"), rows), [text])


def _parquet(path, column):
    table = pyarrow.table({"prompt": column})
    pyarrow.parquet.write_table(
        table, path, store_schema=False, dictionary_pagesize_limit=2**24, write_statistics=False
    )
    return path


def coded_text(folder):
    return _parquet(folder / "coded.parquet", _coded(MEGABYTE_OF_TEXT, 5000))


def coded_messages(folder):
    messages = pyarrow.StructArray.from_arrays([_coded(MEGABYTE_OF_TEXT, 5000)], ["content"])
    return _parquet(folder / "nested.parquet", pyarrow.ListArray.from_arrays([0, 5000], messages))


def endless_rows(folder):
    return _parquet(folder / "endless.parquet", _coded("x", 1_900_000))


ALL = (repeated_string, far_cell, spaces, empty_records, coded_text, coded_messages, endless_rows)
