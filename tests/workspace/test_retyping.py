"""Cleaning reads numbers and dates as the file writes them."""

import datetime as dt

import pytest

from tabletrace.query import computed_column
from tabletrace.workspace import Cleaning, ReadOptions, editing

from ..conftest import add_table

DUE = "due,amount\n03/04/2025,1\n04/05/2025,2\nTBC soon,3\n05/04/2025,4\n01/11/2025,5\n"


def cells(workspace, table, column):
    return [row[0] for row in workspace.fetch(f"SELECT {column} FROM {table}")]


def retyped(workspace, table, column, to):
    return editing.clean(
        workspace, table, Cleaning(operation="change_type", columns=[column], value=to), computed_column
    )


def test_cleaning_reads_numbers_by_the_files_decimal_mark(workspace):
    add_table(workspace, "offen.csv", "Kunde;Betrag\nAlba;1.200\nBruno;2.500\nCarla;offen\nDino;3.000\nElsa;4.100\n")
    step = retyped(workspace, "offen", "betrag", "number")
    assert cells(workspace, "offen", "betrag") == [1200, 2500, None, 3000, 4100]
    assert "decimal mark was taken to be a comma" in step.description
    editing.clean(
        workspace, "offen", Cleaning(operation="fill_blanks", columns=["betrag"], value="1.000"), computed_column
    )
    assert cells(workspace, "offen", "sum(betrag)") == [11_800]


def test_a_number_that_was_read_once_is_not_read_by_the_files_mark_again(workspace):
    add_table(workspace, "weights.csv", "Teil;kg\nA;1,25\nB;2,125\n")
    retyped(workspace, "weights", "kg", "text")
    retyped(workspace, "weights", "kg", "number")
    assert cells(workspace, "weights", "kg") == [1.25, 2.125]


@pytest.mark.parametrize(
    ("order", "first"),
    [("day_first", dt.date(2025, 4, 3)), ("month_first", dt.date(2025, 3, 4)), (None, dt.date(2025, 3, 4))],
)
def test_cleaning_reads_dates_in_the_receipts_order_and_says_so(workspace, order, first):
    add_table(workspace, "due.csv", DUE)
    editing.read_again(workspace, "due", ReadOptions(date_order=order))
    step = retyped(workspace, "due", "due", "date")
    assert cells(workspace, "due", "due")[0] == first
    assert f"dates were read {'day' if first.month == 4 else 'month'} first" in step.description
