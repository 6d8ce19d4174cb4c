import datetime as dt

import pytest

from tabletrace.query import Query, point_at, run_query, totals_by
from tabletrace.workspace import editing

from ..conftest import add_table, call

MONTH = "period(date, 'month')"
ODD = """When,Grade,Town,Paid,Amount
2024-01-01 08:00,a,Ulm,yes,1
2024-01-08 09:30,A,ULM ,no,2
2024-02-03 08:00,b,O'Hara,yes,4
2024-02-29 23:59,c,,no,8
,d,Rom,yes,16
2024-03-01 00:00,d,Rom,,32
"""


def point(workspace, result, row=0, column=""):
    names = [found.name for found in result.columns]
    cells = dict(zip(names, workspace.rows(result, row + 1)[row], strict=True))
    return point_at(workspace, result, cells, column or names[-1])


def figures(workspace, query):
    result = run_query(workspace, query)
    return [float(row[-1]) for row in workspace.rows(result, result.rows)]


@pytest.mark.parametrize(
    "by",
    [
        "grade",
        "town",
        "raw(town)",
        "paid",
        '"when"',
        "period(\"when\", 'week')",
        "period(\"when\", 'quarter')",
        "period(\"when\", 'weekday')",
        "period(\"when\", 'hour')",
        "band(amount, 3, 10)",
        "amount > 3",
        ["town", "paid"],
    ],
)
def test_each_drill_keeps_to_exactly_the_rows_of_its_point(workspace, by):
    add_table(workspace, "t.csv", ODD)
    result = run_query(workspace, Query(show="sum(amount)", by=by))
    for row, cells in enumerate(result.preview):
        clicked = point(workspace, result, row)
        assert figures(workspace, clicked.only()) == [cells[-1]]
        assert sum(figures(workspace, clicked.without())) == 63 - cells[-1]
        assert sum(figures(workspace, clicked.broken_down("amount % 3"))) == cells[-1]
        assert sum(line[4] for line in run_query(workspace, clicked.rows()).preview) == cells[-1]


def test_a_point_is_written_as_a_person_would_and_an_idle_condition_goes(samples):
    asked = Query(table="sales", show="revenue", by=[MONTH, "region"], where="during(date, '2025') and units_sold > 3")
    clicked = point(samples, run_query(samples, asked))
    only = run_query(samples, clicked.only()).query
    assert only["where"] == "units_sold > 3 AND during(date, '2025-01') AND region = 'East'"
    assert clicked.keeping(["region"]).only().by == (MONTH,)
    assert {MONTH, "period(date, 'year')", "region"} <= clicked.settled
    assert "period(date, 'week')" not in clicked.settled


def test_a_condition_that_cuts_the_point_stays(samples, sales):
    result = run_query(samples, Query(table="sales", show="sum(revenue)", by=MONTH, where="date >= '2025-03-15'"))
    expected = sales.query("'2025-03-15' <= date < '2025-04-01'").revenue.sum()
    assert figures(samples, point(samples, result).only()) == [pytest.approx(expected)]


def test_a_breakdown_has_every_part_and_an_exclusion_keeps_the_ranking(samples):
    asked = Query(table="order_items", show="sum(amount) as x", by="product_name", having="x > 5000", limit=2)
    result = run_query(samples, asked)
    clicked = point(samples, result)
    assert sum(figures(samples, clicked.broken_down("country"))) == pytest.approx(float(result.preview[0][1]))
    others = run_query(samples, clicked.without()).preview
    assert (len(others), others[0]) == (2, result.preview[1])


def test_a_share_of_groups_that_have_gone_becomes_its_amount(samples, sales):
    clicked = point(samples, run_query(samples, Query(table="sales", show="share(sum(revenue)) as part", by="region")))
    assert figures(samples, clicked.only()) == [pytest.approx(sales.query("region == 'North'").revenue.sum())]
    assert sum(figures(samples, clicked.broken_down("product_category"))) == pytest.approx(100)


@pytest.mark.parametrize("figure", ["change(sum(revenue))", "running(sum(revenue))"])
def test_a_figure_along_time_keeps_its_value(samples, figure):
    result = run_query(samples, Query(table="sales", show=figure, by=MONTH, where="during(date, '2025')"))
    clicked, value = point(samples, result, 2), pytest.approx(float(result.preview[2][1]))
    assert figures(samples, clicked.only()) == [value]
    assert sum(figures(samples, clicked.broken_down("region"))) == value


def test_the_rows_of_a_figure_from_a_joined_table_come_once_each(samples):
    result = run_query(samples, Query(table="order_items", show=["sum(amount)", "sum(shipping_fee)"], by="category"))
    rows = run_query(samples, point(samples, result).rows())
    fee = [column.name for column in rows.columns].index("shipping_fee")
    assert sum(row[fee] for row in samples.rows(rows, rows.rows)) == result.preview[0][2]


def test_in_a_list_of_rows_the_point_is_the_cell(samples, sales):
    result = run_query(samples, Query(table="sales", show="*", where="units_sold > 15"))
    clicked = point(samples, result, column="region")
    kept = sales.query("units_sold > 15 and region == @clicked.keys[0].value")
    assert run_query(samples, clicked.only()).rows == len(kept)


def test_there_is_no_point_without_a_current_query_or_its_groups(workspace):
    add_table(workspace, "t.csv", ODD)
    assert point(workspace, call(workspace, "sql", query="SELECT sum(amount) FROM t GROUP BY paid").result) is None
    result = run_query(workspace, Query(show="sum(amount)", by="paid"))
    editing.remove(workspace, "t")
    assert point(workspace, result) is None


def totals(workspace, kept, **parts):
    result = run_query(workspace, Query(**parts))
    return totals_by(workspace, result, result.columns[-1], [result.columns[at] for at in kept])


def test_totals_come_from_the_rows(samples, sales):
    means = totals(samples, [0], table="sales", show="avg(revenue)", by=["region", "product_category"])
    assert {key: mean for (key,), mean in means.items()} == pytest.approx(dict(sales.groupby("region").revenue.mean()))
    days = totals(samples, [], table="sales", show="count(distinct date)", by=["region", "product_category"])
    assert days == {(): sales.date.nunique()}


def test_there_is_no_total_where_it_would_mean_nothing(samples, workspace):
    growth = {"table": "sales", "show": "growth(sum(revenue))", "by": ["region", "period(date, 'year')"]}
    assert totals(samples, [0], **growth) == {}
    assert totals(samples, [1], **growth)[dt.date(2025, 1, 1),] > 0
    assert totals(samples, [0], **growth | {"show": "sum(revenue)", "having": "sum(revenue) > 200000"}) == {}
    add_table(workspace, "t.csv", "Shop,Currency,Amount\nx,EUR,1\nx,USD,2\ny,EUR,4\ny,USD,8\n")
    assert totals(workspace, [0], show="sum(amount)", by="shop") == {}
    assert totals(workspace, [1], show="sum(amount)", by="shop") == {("EUR",): 5, ("USD",): 10}
