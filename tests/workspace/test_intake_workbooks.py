"""What a workbook shows beyond its values, and the tables of web pages and of pandas."""

import datetime as dt
import io
import zipfile
from decimal import Decimal as D
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tabletrace import IntakeError
from tabletrace.workspace import ReadOptions, editing

from ..conftest import add_table

CASES = Path(__file__).parent / "intake_cases"


def workbook(*sheets, change=lambda sheet: None):
    """A cell may be a value with its number format. `change` is given the first sheet."""
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for line, row in enumerate(rows):
                for at, cell in enumerate(row):
                    value, form = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.write(line, at, value, book.add_format({"num_format": form}))
        change(book.worksheets()[0])
    return data.getvalue()


def cells(workspace, table):
    return [[column.label for column in table.columns], *workspace.rows(table, table.rows)]


def load(workspace, content):
    return editing.load(workspace, io.BytesIO(content), "t.xlsx", ReadOptions())


def test_a_merged_label_is_on_each_row_and_a_merged_amount_counts_once(workspace):
    def merge(sheet):
        for area, value in {"A1:D1": "Sales", "A3:A4": 2024, "B3:B4": "North", "D3:D4": 50}.items():
            sheet.merge_range(area, value)

    rows = [[], ["Year", "Region", "Item", "Fee"], [None, None, "Tea"], [None, None, "Jam"], [2025, None, "Oil", 7]]
    table = add_table(workspace, "t.xlsx", workbook(rows, change=merge))
    assert cells(workspace, table) == [
        rows[1],
        [2024, "North", "Tea", 50],
        [2024, "North", "Jam", None],
        [2025, None, "Oil", 7],
    ]
    plain = editing.read_again(workspace, "t", ReadOptions(without=["merged_cells"]))
    assert cells(workspace, plain)[2] == [None, None, "Jam", None]


def test_formats_hold_on_every_row(workspace):
    rows = [["Item", "Rate", "Fee"], *[["x", 5, (1, "#,##0.00 [$€-407]")]] * 600, ["y", (0.25, "0%"), (2, '"$"0')]]
    table = add_table(workspace, "t.xlsx", workbook(rows))
    assert cells(workspace, table)[-1] == ["y", 25, "2 $"]
    assert any("mixes $ and €" in notice for notice in table.receipt.notices)


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ('_("$"* #,##0.00_)', "$"),
        ("[$CHF-807] #,##0", "CHF"),
        ("#,##0 [$Ft-40E]", "Ft"),
        ('0" kr"', "kr"),
        ("[$-409]0.0;[Red]-0.0", ""),
        ('"R$"\\ 0', "R$"),
    ],
)
def test_currency_formats(workspace, form, unit):
    table = add_table(workspace, "t.xlsx", workbook([["Item", "Fee"], ["x", (-1.5, form)], ["y", (0.25, form)]]))
    assert (cells(workspace, table)[1:], table.columns[1].unit) == ([["x", D("-1.5")], ["y", D("0.25")]], unit)


@pytest.mark.parametrize(("header", "form"), [("Shift", "[h]:mm"), ("Worked", "h:mm")])
def test_elapsed_times_pass_a_day(workspace, header, form):
    table = add_table(workspace, "t.xlsx", workbook([["Who", header], ["a", (1.5, form)], ["b", (0.25, form)]]))
    assert (cells(workspace, table)[1:], table.columns[1].unit) == ([["a", 36], ["b", 6]], "hours")


def test_hidden_rows_errors_and_unsaved_formulas_get_notices(workspace):
    def spoil(sheet):
        sheet.set_row(1, options={"hidden": True})
        sheet.write_formula("B3", "=1/0", value="#DIV/0!")
        sheet.write_formula("B4", "=1+1", value="")
        sheet.write_formula("B5", "=1+2", value=3)

    table = add_table(workspace, "t.xlsx", workbook([["Who", "N"], ["a", 1], ["b"], ["c"], ["d"]], change=spoil))
    said = " ".join(table.receipt.notices)
    assert [words in said for words in ("1 hidden row", "1 cell with an error", "1 formula with no")] == [True] * 3


def test_a_stray_cell_is_refused_before_the_sheet_is_read(workspace):
    with pytest.raises(IntakeError, match=r"stray cell.*row 1,048,576"):
        load(workspace, workbook([["a", "b"], [1, 2]], change=lambda sheet: sheet.write("Z1048576", "x")))


def test_small_tables_are_kept_and_covers_are_not(workspace):
    managers = [["Regional managers"], [], ["Region", "Manager"], ["North", "Ann"], ["South", "Bob"]]
    cover = [["Sales pack"], [], ["Prepared by", "Ann"], ["Approved by", "Bob"], ["Status", "Final"]]
    tables = load(workspace, workbook(cover, managers, [["Team"], ["Ops"], ["Dev"]]))
    assert [(table.name, table.rows) for table in tables] == [("sheet2", 2), ("sheet3", 2)]


def test_monthly_sheets_are_also_one_table(workspace):
    load(workspace, workbook(*([["Day", "N"], [f"2025-0{month}-13", month]] for month in (1, 2))))
    assert workspace.fetch("SELECT source, n FROM combined_rows") == [["Sheet1", 1], ["Sheet2", 2]]


LOOKS = [["Region", "Rate", "Fee"], ["North", D("12.5"), 5], ["North", 50, 6], ["South", 7, 7]]


@pytest.mark.parametrize("name", ["formats.xls", "formats.ods"])
def test_older_and_open_workbooks_keep_their_looks(workspace, name):
    table = add_table(workspace, name, (CASES / name).read_bytes())
    assert (cells(workspace, table), [column.unit for column in table.columns]) == (LOOKS, ["", "%", "€"])
    assert "1 hidden row" in table.receipt.notices[0]


def test_a_damaged_workbook_is_refused(workspace):
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["a"], [1]]))) as whole,
        zipfile.ZipFile(data := io.BytesIO(), "w") as cut,
    ):
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -9 if "sheet1" in name else None])
    with pytest.raises(IntakeError, match="damaged"):
        load(workspace, data.getvalue())


def test_the_tables_of_a_web_page(workspace):
    page = """<html><style>td {}</style><table><tr><td><table>
    <tr><th rowspan=2>Region<th colspan=2>Net<tr><th>Plan<th>Real
    <tr><td rowspan="2">A &amp; B<td>1.234,50<td>2<tr><td>3,00<td><b>4</b>&nbsp;</table></table>
    <table><tr><td>Who</td><td>Days</td></tr><tr><td>Ada<br>Lund</td><td>5</td></tr></table>"""
    assert [cells(workspace, table) for table in load(workspace, page.encode())] == [
        [["Region", "Net Plan", "Net Real"], ["A & B", D("1234.5"), 2], ["A & B", 3, 4]],
        [["Who", "Days"], ["Ada Lund", 5]],
    ]


FRAME = pd.DataFrame({"who": ["Ada", "Bo"], "date": pd.to_datetime(["2025-01-13", "2025-01-14"]), "fee": [1.5, 2]})
ROWS = [["who", "date", "fee"], ["Ada", dt.date(2025, 1, 13), 1.5], ["Bo", dt.date(2025, 1, 14), 2]]


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("orient", ["columns", "index", "split", "records"])
def test_pandas_json(workspace, orient):
    assert cells(workspace, add_table(workspace, "t.json", FRAME.to_json(orient=orient))) == ROWS
    named = add_table(workspace, "u.json", FRAME.set_index("who").to_json())
    assert cells(workspace, named) == [["index", "date", "fee"], *ROWS[1:]]


def test_each_list_of_records_in_a_document_is_a_table(workspace):
    tables = load(workspace, b'{"staff": [{"who": "Ada"}], "sales": [{"n": 1}, {"n": 2}]}')
    assert [(table.name, table.rows) for table in tables] == [("sales", 2), ("staff", 1)]


@pytest.mark.parametrize(
    ("index", "first"),
    [
        (pd.Index([7, 3, 4]), ["n", 1]),
        (pd.Index(["a", "b", "c"]), ["index", "a"]),
        (pd.RangeIndex(2023, 2026, name="year"), ["year", 2023]),
        (pd.period_range("2025-02", periods=3, freq="M", name="month"), ["month", dt.date(2025, 2, 1)]),
        (pd.period_range("2025Q2", periods=3, freq="Q"), ["index", dt.date(2025, 4, 1)]),
        (pd.to_timedelta(["36h", "1h", "2h"]).rename("spent"), ["spent", 36]),
    ],
)
def test_a_parquet_index(workspace, index, first):
    table = add_table(workspace, "t.parquet", pd.DataFrame({"n": [1, 2, 3]}, index).to_parquet())
    assert [row[0] for row in cells(workspace, table)[:2]] == first


def test_parquet_decimals_of_256_bits(workspace):
    wide = pa.decimal256(76, 38)
    pq.write_table(
        pa.table({"a": pa.array([D("1.25")], wide), "b": pa.array([D("1e-30")], wide)}), data := io.BytesIO()
    )
    assert cells(workspace, add_table(workspace, "t.parquet", data.getvalue()))[1] == [D("1.25"), 1e-30]
