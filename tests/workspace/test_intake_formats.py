import datetime as dt
import gzip
import io
import json
import zipfile
from decimal import Decimal as D

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tabletrace import Conversation, IntakeError
from tabletrace.workspace import ReadOptions, editing
from tabletrace.workspace.intake import limits

from ..conftest import add_table


def zipped(**files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name.replace("_", "."), content)
    return data.getvalue()


def test_a_workbook_gives_each_data_sheet_with_its_dates_percents_and_codes(workspace):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active.append(["Prepared for the board"])
    sheet = book.create_sheet("Deals")
    for at, cell in enumerate(["Closed", "Margin", "Zip", "Amount"], 2):
        sheet.cell(3, at, cell)
    for line, row in enumerate(
        [[dt.date(2025, 3, 4), 0.125, 2139, 0.1 + 0.2], [dt.date(2025, 3, 5), 0.07, 10027, 1.234]], 4
    ):
        for at, (cell, form) in enumerate(zip(row, ["dd/mm/yy", "0.0%", "00000", '"€"0.00'], strict=True), 2):
            sheet.cell(line, at, cell).number_format = form
    for row in (["Team", "Size"], ["Ops", 4]):
        (book["Teams"] if "Teams" in book else book.create_sheet("Teams")).append(row)
    book.save(data := io.BytesIO())
    deals, teams = editing.load(workspace, data, "book.xlsx", ReadOptions())
    assert workspace.rows(deals, 2) == [
        [dt.date(2025, 3, 4), D("12.5"), "02139", D("0.3")],
        [dt.date(2025, 3, 5), 7, "10027", D("1.234")],
    ]
    assert [column.unit for column in deals.columns] == ["", "%", "", "€"]
    assert (deals.receipt.reading.header_row, teams.name, teams.rows) == (3, "teams", 1)
    assert editing.read_again(workspace, "teams", ReadOptions(header_row=0)).rows == 2


def test_archives(workspace):
    assert add_table(workspace, "a.csv.gz", gzip.compress(b"k,n\nx,1\n")).name == "a"
    tables = editing.load(
        workspace, io.BytesIO(zipped(b_csv="k,n\nx,1\n", c_tsv="k\tn\ny\t2\n", logo_png="x")), "all.zip", ReadOptions()
    )
    assert [(table.name, workspace.rows(table, 1)) for table in tables] == [("b", [["x", 1]]), ("c", [["y", 2]])]
    assert "logo.png" in tables[0].receipt.notices[0]


def test_parquet_keeps_its_types(workspace):
    columns = {
        "Unit Price": pa.array([D("1.10")]),
        "f": pa.array([0.1], pa.float32()),
        "tags": [["a"]],
        "nan": [float("nan")],
    }
    pq.write_table(pa.table(columns), data := io.BytesIO())
    table = add_table(workspace, "t.parquet", data.getvalue())
    assert workspace.rows(table, 1) == [[D("1.10"), 0.1, '["a"]', None]]
    assert table.columns[0].name == "unit_price"


RECORDS = [
    {"id": "007", "at": "2025-01-02", "who": {"a/b": "Ada"}, "n": 1.25},
    {"id": "008", "who": None, "n": 2, "late": True},
]


@pytest.mark.parametrize(
    "text", [json.dumps(RECORDS, indent=1), json.dumps({"data": RECORDS}), "\n".join(map(json.dumps, RECORDS))]
)
def test_json(workspace, text):
    table = add_table(workspace, "t.json", text)
    assert [column.label for column in table.columns] == ["id", "at", "who.a/b", "n", "late"]
    assert workspace.rows(table, 2) == [
        ["007", dt.date(2025, 1, 2), "Ada", D("1.25"), None],
        ["008", None, None, 2, True],
    ]


def test_a_broken_json_line_is_rejected_and_shown(workspace):
    receipt = add_table(workspace, "t.jsonl", '{"n": 1}\n{"n": 2}\n\n{"n": \n{"n": 3}\n').receipt
    assert (receipt.rows, receipt.lines, receipt.set_aside_lines, [line.number for line in receipt.rejected]) == (
        3,
        5,
        1,
        [4],
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n \n", "blank lines"),
        (b"a,b\n", "no rows"),
        (b"%PDF-1.7 ...", "PDF"),
        (bytes(range(256)) * 4, "binary"),
        (b"<!DOCTYPE html><html>", "web page"),
        (gzip.compress(b"a,b\n1,2\n" * 100)[:-12], "damaged"),
        (b"PK\x03\x04 cut", "damaged"),
        (b"PAR1\x15 cut", "damaged"),
        (zipped(xl_x="", good_csv="a,b\nx,1\n", bad_csv="a,b\n"), "bad.csv"),
        (gzip.compress(gzip.compress(gzip.compress(b"a\n1\n"))), "nested"),
        (b'[{"a": 1},', "not valid"),
        (b'[{"a":' + b'{"a":' * 40 + b"1" + b"}" * 41 + b"]", "nested"),
        (b"a,b\nx," + b"y" * (limits.FIELD_BYTES + 1) + b"\n", "line 2 is longer"),
        (b",".join([b"c"] * (limits.COLUMNS + 1)) + b"\n", "columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_names_its_cause_and_changes_nothing(workspace, content, cause):
    add_table(workspace, "kept.csv", "k,n\nx,1\n")
    with pytest.raises(IntakeError, match=cause):
        add_table(workspace, "bad.csv", content)
    assert list(workspace.tables) == ["kept"]
    assert len(list((workspace.folder / "uploads").iterdir())) == 1
    assert add_table(workspace, "good.csv", "k,n\ny,2\n").name == "good"


def test_unpacking_stops_at_the_limit(workspace, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MB)
    for bomb in (gzip.compress(b"0" * 5 * limits.MB), zipped(a_csv="0" * 5 * limits.MB)):
        with pytest.raises(IntakeError, match="unpacks to more"):
            add_table(workspace, "bomb", bomb)


def test_paths_are_not_patterns_and_progress_reaches_the_end(tmp_path):
    (tmp_path / "x1.csv").write_text("k,n\nwrong,1\n")
    (tmp_path / "x[1].csv").write_text("k,Order\nright,2\n")
    fractions = []
    with Conversation("builtin") as chat:
        receipt = chat.load(tmp_path / "x[1].csv", progress=lambda fraction, _: fractions.append(fraction))[0]
        assert chat.table(receipt.table).to_dict("records") == [{"k": "right", "Order": 2}]
        with pytest.raises(IntakeError, match="no such file"):
            chat.load(tmp_path / "absent.csv")
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_prose_with_commas_and_line_breaks_stays_in_its_cell(workspace):
    prose = "First line, with a comma\nSecond line, also\nThird line, too\nThe end"
    rows = [f'{at},Name,"{prose}"' for at in range(1, 9)] + ['9,Name,"A\nB","One\nTwo, three\nFour, five"']
    table = add_table(workspace, "people.csv", "\n".join(["rank,name,bio,about", *rows]) + "\n")
    assert workspace.fetch("SELECT rank FROM people") == [[rank] for rank in range(1, 10)]
    assert not any("quotation" in notice for notice in table.receipt.notices)
