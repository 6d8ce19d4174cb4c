"""Several tables with the same columns: parts of one whole, duplicates and rivals."""

import io
from contextlib import closing

import pytest

from tabletrace import Conversation, TabletraceError
from tabletrace.agent.models.briefing import schema_for
from tabletrace.query import computed_column
from tabletrace.workspace import (
    Cleaning,
    Column,
    Facts,
    QueryError,
    ReadOptions,
    copy_workspace,
    editing,
    model_view,
    open_workspace,
)

from ..conftest import add_table, chat_over

WHOLE = "combined_sales"


@pytest.fixture(autouse=True, params=[0, 1000], ids=["as a view", "as a copy"])
def either_way(request, monkeypatch):
    monkeypatch.setattr("tabletrace.workspace.catalog.wholes.FEW_ROWS", request.param)


def month(number, days=(1, 2, 3)):
    """Its revenue is 300 times its number, and 6."""
    rows = (f"2025-{number:02}-{day:02},{('North', 'South')[day % 2]},{100 * number + day}\n" for day in days)
    return "date,region,revenue\n" + "".join(rows)


def add_months(workspace, *names):
    for name in names:
        add_table(workspace, f"sales_{name}.csv", month(("jan", "feb", "mar").index(name) + 1))


def total(workspace, table=WHOLE, column="revenue"):
    return workspace.fetch(f"SELECT sum({column}) FROM {table}")[0][0]


def clean(workspace, table, **step):
    editing.clean(workspace, table, Cleaning(**step), computed_column)


def test_months_are_also_one_table_whatever_their_column_order(workspace):
    add_months(workspace, "mar", "jan")
    add_table(workspace, "sales_feb.csv", "Revenue;Date;Region\n0,50;2025-02-01;North\n")
    assert [workspace.whole_of(name) for name in ("sales_jan", "sales_feb", "sales_mar", WHOLE)] == [*[WHOLE] * 3, None]
    assert workspace.fetch(f"SELECT source, sum(revenue) FROM {WHOLE} GROUP BY 1 ORDER BY min(date)") == [
        ["sales_jan.csv", 306],
        ["sales_feb.csv", 0.5],
        ["sales_mar.csv", 906],
    ]
    assert (workspace.rivals_of(WHOLE), workspace.relationships) == ([], [])
    assert add_table(workspace, "sales.csv", "a,b\nx,1\n").name == "sales"


def orders(first, last, extra=""):
    rows = (f"A{n:03},2025-01-{n % 9 + 1:02},{n * 7}{extra and ',' + extra}\n" for n in range(first, last))
    return f"order id,date,amount{extra and ',exported'}\n" + "".join(rows)


PRODUCTS = "product,{}\nBolt,{}\nNut,{}\n"
NORTH, SOUTH = (f"date,region,revenue\n2025-01-01,{r},{n}\n2025-01-09,{r},{n}1\n" for r, n in (("N", 1), ("S", 2)))


@pytest.mark.parametrize(
    ("tables", "combined"),
    [
        ({"a": orders(0, 10), "b": orders(10, 20)}, True),
        ({"a": NORTH, "b": SOUTH}, True),
        ({"jan": PRODUCTS.format("units", 1, 2), "feb": PRODUCTS.format("units", 3, 4)}, True),
        ({"a": "no,date,fee\n1,2025-01-01,5\n2,2025-01-02,6\n", "b": "no,date,fee\n1,2025-02-01,5\n"}, True),
        ({"a": month(1), "b": "date,region,revenue,note\n2025-02-01,North,5,late\n"}, True),
        ({"fees_1": "day,fee\n2025-01-13,5\n", "fees_2": "day,fee,note\n2025-02-13,6,late\n"}, True),
        ({"a": orders(0, 10), "b": orders(0, 20)}, False),
        ({"a": orders(0, 10, "2025-02-01"), "b": orders(0, 20, "2025-03-01")}, False),
        ({"a": orders(0, 10, "first"), "b": orders(0, 20, "second")}, False),
        ({"a": orders(0, 10), "b": orders(0, 10).replace("A0", "B0")}, False),
        ({"a": month(1), "b": month(1, (3, 4))}, False),
        ({"budget": month(2), "actuals": month(1)}, False),
        ({"sales": orders(0, 10), "purchases": orders(10, 20)}, False),
        ({"a": NORTH.replace(",N,", ",Budget,"), "b": SOUTH.replace(",S,", ",Actual,")}, False),
        ({"jan": PRODUCTS.format("stock", 1, 2), "feb": PRODUCTS.format("stock", 3, 4)}, False),
        ({"a": "date,fee\n2025-01-01,$5\n", "b": "date,fee\n2025-02-01,€6\n"}, False),
    ],
)
def test_tables_are_parts_or_else_rivals(workspace, tables, combined):
    first, second = (add_table(workspace, f"{name}.csv", text).name for name, text in tables.items())
    assert bool(workspace.whole_of(first)) == combined
    assert workspace.rivals_of(first) == ([] if combined else [second])


def test_lists_of_ids_and_names_have_nothing_to_do_with_each_other(workspace):
    add_table(workspace, "genres.csv", "id,name\n1,Rock\n2,Jazz\n")
    add_table(workspace, "artists.csv", "id,name\n3,Abba\n4,Blur\n")
    assert (list(workspace.tables), workspace.rivals_of("genres")) == (["genres", "artists"], [])


def test_the_same_rows_count_once_until_the_original_goes(workspace):
    add_months(workspace, "jan")
    again = add_table(workspace, "again.csv", month(1, (3, 1, 2)).replace(",", ";"))
    assert (workspace.whole_of("again"), workspace.relation("").name) == ("sales_jan", "sales_jan")
    assert "count once" in again.receipt.notices[0]
    add_months(workspace, "feb")
    assert (workspace.whole_of("again"), total(workspace)) == (WHOLE, 912)
    editing.remove(workspace, "sales_jan")
    assert (total(workspace), workspace.tables["again"].receipt.notices) == (912, [])


def test_the_guess_can_be_switched(workspace):
    add_months(workspace, "jan", "feb")
    editing.remove(workspace, WHOLE)
    assert (list(workspace.tables), workspace.rivals_of("sales_jan")) == (["sales_jan", "sales_feb"], ["sales_feb"])
    editing.combine(workspace, ["sales_jan", "sales_feb"], None)
    add_table(workspace, "more.csv", month(1, (2,)), combine=True)
    assert total(workspace) == 912 + 102


def test_the_whole_follows_its_parts_and_earlier_results_stay(workspace, monkeypatch):
    monkeypatch.setattr("tabletrace.workspace.catalog.workspace.STORED_ROWS", 2)
    add_months(workspace, "jan", "feb")
    earlier = workspace.keep(f"SELECT revenue FROM {WHOLE}", [Column(name="revenue", label="r")], Facts(title=""))
    assert not earlier.stored
    clean(workspace, "sales_feb", operation="add_column", name="double", value="revenue * 2")
    add_months(workspace, "mar")
    assert (total(workspace), total(workspace, earlier.name), workspace.is_current(earlier)) == (1818, 912, False)
    editing.read_again(workspace, "sales_mar", ReadOptions(types={"revenue": "text"}))
    assert "Set it in sales_mar" in workspace.tables[WHOLE].receipt.notices[1]
    editing.remove(workspace, "sales_mar")
    assert total(workspace) == 912
    editing.remove(workspace, "sales_feb")
    assert list(workspace.tables) == ["sales_jan"]


def test_cleaning_of_the_whole_runs_again_on_a_new_part(workspace):
    add_months(workspace, "jan", "feb")
    clean(workspace, WHOLE, operation="add_column", name="double", value="revenue * 2")
    clean(workspace, WHOLE, operation="add_column", name="part", value="revenue / per(sum(revenue))")
    add_months(workspace, "mar")
    assert (total(workspace, column="double"), total(workspace, column="part")) == (3636, pytest.approx(1))
    assert len(workspace.tables[WHOLE].receipt.notices) == 1
    editing.undo(workspace, WHOLE, 0, computed_column)
    assert not workspace.tables[WHOLE].find("double")


def test_a_column_hidden_in_one_part_is_hidden_in_all(workspace):
    add_months(workspace, "jan")
    editing.withhold(workspace, [("sales_jan", "region")], True)
    add_months(workspace, "feb", "mar")
    add_table(workspace, "longer.csv", month(2, (1, 2, 3, 4)))
    editing.remove(workspace, "sales_jan")
    shown = model_view(workspace)
    assert not any(table.find("region") for table in shown.tables.values())
    assert "North" not in schema_for(shown, "revenue")
    with pytest.raises(QueryError):
        shown.fetch(f"SELECT region FROM {WHOLE}")
    assert shown.fetch(f"SELECT count(*) FROM {WHOLE}, sales_feb") == [[18]]
    clean(workspace, "sales_feb", operation="remove_duplicates")
    assert model_view(workspace).fetch(f"SELECT count(*) FROM {WHOLE}, sales_feb") == [[18]]


def test_a_model_is_told_of_the_whole_and_a_double_count_is_flagged(workspace):
    add_months(workspace, "jan", "feb")
    schema = schema_for(workspace, "total revenue")
    assert (schema.count("CREATE TABLE"), f"{WHOLE} combines sales_jan and sales_feb" in schema) == (1, True)
    both = f"SELECT revenue FROM {WHOLE} UNION ALL SELECT revenue FROM sales_jan"
    assert "counted twice" in workspace.keep(both, [Column(name="r", label="r")], Facts(title="")).warnings[0]


def test_a_copy_of_the_workspace_has_the_whole(workspace, tmp_path):
    add_months(workspace, "jan", "feb", "mar")
    (folder := tmp_path / "copy").mkdir()
    copy_workspace(workspace, folder)
    with closing(open_workspace(folder)) as copy:
        assert (total(copy), copy.whole_of("sales_mar")) == (1818, WHOLE)


def test_a_query_uses_the_whole_and_refuses_to_pick_a_rival():
    with chat_over("builtin", regions="region,head\nNorth,Ada\nSouth,Bo\n", sales_jan=month(1)) as chat:
        chat.define("double", "sum(revenue) * 2")
        chat.load(io.BytesIO(month(2).encode()), name="sales_feb.csv")
        assert chat.query("double").table.iloc[0, 0] == 1824
        assert chat.query("sum(revenue)", where="head = 'Ada'").table.iloc[0, 0] == 304
        assert chat.query("sum(revenue)", table="regions").table.iloc[0, 0] == 912
        part = chat.query("sum(revenue)", table="sales_feb")
        assert (part.table.iloc[0, 0], f"sales_feb is only one part of {WHOLE}." in part.notes) == (606, True)
        chat.load(io.BytesIO(month(2, (1, 2, 3, 4)).encode()), name="longer.csv")
        for where in (None, "head = 'Ada'"):
            with pytest.raises(TabletraceError, match=f"Say which table is meant: {WHOLE} or longer"):
                chat.query("sum(revenue)", where=where)


def test_the_whole_is_reopened_and_replayed(tmp_path):
    for name, text in {"sales_jan": month(1), "sales_feb": month(2), "sales_feb2": month(2, (1, 2, 3, 4))}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    with Conversation("builtin", save=True) as chat:
        chat.load("sales_jan.csv")
        chat.load("sales_feb.csv")
        chat.query("sum(revenue)")
    with Conversation.open(chat.id) as again, again.replay(again.match(["sales_feb2.csv"])).conversation as fresh:
        assert (again.query("sum(revenue)").table.iloc[0, 0], fresh.turns[0].table.iloc[0, 0]) == (912, 912 + 204)
