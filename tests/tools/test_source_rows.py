import io

import pandas as pd
import pytest

from tabletrace.query import Query, run_query
from tabletrace.tools import source_rows

from ..conftest import add_table, call

MONTH = "period(date, 'month')"


def frame(workspace, rows):
    return pd.read_csv(io.StringIO(rows.csv(workspace)))


@pytest.mark.parametrize(
    "parts",
    [
        {"table": "sales", "show": "revenue", "by": "region"},
        {"table": "sales", "show": ["count(*)", "sum(revenue * units_sold)"], "by": "band(units_sold, 5, 15)"},
        {"table": "sales", "show": "sum(revenue) filter (where region = 'North')", "by": "product_category"},
        {"table": "sales", "show": "previous(sum(revenue), 'year')", "by": MONTH, "where": "during(date, '2025-Q2')"},
        {"table": "sales", "show": "previous(sum(revenue))", "where": "during(date, '2025') and region = 'East'"},
        {"table": "sales", "show": "running(sum(revenue))", "by": ["region", MONTH], "where": "date >= '2025-12'"},
        {"table": "sales", "show": "running(sum(revenue), 'year')", "by": MONTH, "where": "during(date, '2025-Q1')"},
        {"table": "order_items", "show": "sum(amount)", "by": "segment", "where": "status = 'Delivered'"},
        {"table": "order_items", "show": ["sum(amount)", "sum(shipping_fee)"], "by": "category"},
        {"table": "customers", "show": "sum(quantity * unit_price)", "by": "segment"},
    ],
)
def test_the_rows_behind_a_total_add_up_to_it(samples, parts):
    result = run_query(samples, Query(**parts))
    for row, cells in enumerate(result.preview):
        rows = source_rows(samples, result, row, result.columns[-1].name)
        column, total = rows.total
        assert float(total) == pytest.approx(float(cells[-1]))
        assert frame(samples, rows)[column.label].sum() == pytest.approx(float(cells[-1]))


@pytest.mark.parametrize("figure", ["count(*)", "count(orders)", "count_if(quantity > 3)"])
def test_the_rows_behind_a_count_are_that_many(samples, figure):
    result = run_query(samples, Query(table="order_items", show=["sum(amount)", figure], by="category"))
    counts = [source_rows(samples, result, row, result.columns[-1].name).count for row in range(result.rows)]
    assert counts == [row[-1] for row in result.preview]


def test_a_change_has_both_periods_and_a_moving_average_says_that_it_needs_more(samples, sales):
    show = ["growth(sum(revenue))", "moving(sum(revenue), 3)"]
    result = run_query(samples, Query(table="sales", show=show, by=MONTH, where="during(date, '2025-03')"))
    growth, moving = (source_rows(samples, result, 0, column.name) for column in result.columns[1:])
    assert growth.count == len(sales.query("'2025-02-01' <= date < '2025-04-01'"))
    assert "also draws on others" in moving.remark
    assert moving.total is None


def test_the_download_has_every_row_and_the_page_the_first(samples, sales):
    rows = source_rows(samples, run_query(samples, Query(table="sales", show="sum(revenue)")), 0)
    assert (len(rows.rows), rows.count, len(frame(samples, rows))) == (1000, len(sales), len(sales))


def test_a_histograms_bar_leads_to_whole_rows(samples, sales):
    few = call(samples, "filter", source="sales", where="region = 'North'", show="revenue").result
    bars = call(samples, "chart", source=few.name, kind="histogram", x="revenue", bin_width=500).result
    rows = frame(samples, source_rows(samples, bars, 1))
    assert list(rows.columns) == list(sales.columns)
    assert len(rows) == len(sales.query("region == 'North' and 500 <= revenue < 1000"))


def test_a_figure_of_figures_leads_to_those(samples):
    months = call(samples, "aggregate", source="sales", show="sum(revenue) as takings", by=MONTH).result
    mean = call(samples, "aggregate", source=months.name, show="avg(takings)").result
    assert source_rows(samples, mean, 0).rows == samples.rows(months, 99)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT region AS r, sum(revenue) FROM sales GROUP BY r HAVING min(revenue) > -1e9 ORDER BY r DESC",
        "WITH t AS (SELECT region, sum(revenue) s FROM sales GROUP BY ALL) SELECT s, region FROM t ORDER BY 2 DESC",
        "SELECT * FROM (SELECT region, sum(revenue) s, rank() OVER (ORDER BY region DESC) k FROM sales GROUP BY 1)"
        " WHERE k = 1",
        "WITH w AS (FROM sales WHERE region = 'West') SELECT 'a', sum(revenue) FROM w"
        " UNION ALL SELECT 'b', sum(revenue) FROM sales ORDER BY 1",
        "SELECT region, product_category, sum(revenue) FROM sales GROUP BY ROLLUP (region, product_category)"
        " ORDER BY 1 DESC NULLS LAST, 2 NULLS FIRST",
    ],
)
def test_written_sql_leads_to_its_rows(samples, sales, sql):
    rows = source_rows(samples, call(samples, "sql", query=sql).result, 0)
    assert (rows.count, rows.remark) == (len(sales.query("region == 'West'")), "")


def test_rows_that_cannot_be_singled_out_are_said_to_be_the_whole_input(workspace):
    add_table(workspace, "t.csv", "Kind,Amount\na,1\na,2\nb,5\n")
    hidden = call(workspace, "sql", query="SELECT sum(amount) + random() * 0 FROM t GROUP BY kind").result
    rows = source_rows(workspace, hidden, 0)
    assert rows.count == 3
    assert "cannot be told" in rows.remark
