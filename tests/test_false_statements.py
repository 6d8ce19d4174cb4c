import datetime as dt

import pytest

from tabletrace.query import computed_column
from tabletrace.workspace import Cleaning, ReadOptions, editing

from .conftest import add_table, chat_over

OPEN_ENDED = "team,salary,end_date\nRed,10,9999-12-31\nBlue,20,2025-02-01\nRed,30,9999-12-31\nBlue,5,2025-01-01\n"
DUE = "due,amount\n03/04/2025,1\n04/05/2025,2\nTBC soon,3\n05/04/2025,4\n01/11/2025,5\n"


def cells(workspace, table, column):
    return [row[0] for row in workspace.fetch(f"SELECT {column} FROM {table}")]


def retyped(workspace, table, column, to):
    return editing.clean(
        workspace, table, Cleaning(operation="change_type", columns=[column], value=to), computed_column
    )


def test_a_chart_cuts_its_picture_but_never_the_result_or_the_words():
    names = [f"Firm {chr(65 + at // 26)}{chr(97 + at % 26)}x" for at in range(200)]
    rows = "".join(f"{name},{10 * at + 0.5}\n" for at, name in enumerate(names))
    with chat_over("builtin", firms=f"customer,revenue\n{rows}") as chat:
        turn = chat.ask("bar chart of revenue by customer")
        assert (len(turn.table), len(turn.charts[0].rows)) == (200, 60)
        assert "Firm Aax" in turn.answer
        assert [figure.text for figure in turn.ending.figures] == ["1,990.5", "0.5", "200"]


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


def test_a_date_that_means_no_end_is_not_the_end_of_the_data():
    with chat_over("builtin", staff=OPEN_ENDED) as chat:
        turn = chat.ask("total salary by month of end_date")
        assert turn.table.iloc[:, 1].tolist() == [5, 20, 40]
        assert "no end" in turn.answer
        assert "9999" not in " ".join([turn.answer, *turn.notes])
        assert [len(chart.rows) for chart in turn.charts] == [2]
        assert chat.ask("total salary this month").table.iloc[0, 0] == 20


def test_prose_with_commas_and_line_breaks_stays_in_its_cell(workspace):
    prose = "First line, with a comma\nSecond line, also\nThird line, too\nThe end"
    rows = [f'{at},Name,"{prose}"' for at in range(1, 9)] + ['9,Name,"A\nB","One\nTwo, three\nFour, five"']
    table = add_table(workspace, "people.csv", "\n".join(["rank,name,bio,about", *rows]) + "\n")
    assert cells(workspace, "people", "rank") == list(range(1, 10))
    assert not any("quotation" in notice for notice in table.receipt.notices)


def test_a_removed_relationship_stays_removed(workspace):
    add_table(workspace, "customers.csv", "customer_id,name\n1,Ann\n2,Bo\n3,Cy\n")
    add_table(workspace, "orders.csv", "order_id,customer_id,amount\n1,1,5\n2,1,6\n3,2,7\n")
    editing.unlink(workspace, workspace.relationships[0])
    editing.clean(workspace, "orders", Cleaning(operation="remove_duplicates"), computed_column)
    editing.read_again(workspace, "customers", ReadOptions())
    assert workspace.relationships == []
    editing.link(workspace, "orders", "customer_id", "customers", "customer_id")
    editing.clean(workspace, "customers", Cleaning(operation="remove_duplicates"), computed_column)
    assert list(map(str, workspace.relationships)) == ["orders.customer_id = customers.customer_id"]
