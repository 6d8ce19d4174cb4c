"""The tools against pandas."""

import json

import pandas as pd
import pytest
from pytest import approx

from tabletrace.tools import TOOLS, source_rows
from tabletrace.workspace import QueryError, to_csv, to_frame

from ..conftest import add_table, call

REVENUE = "sum(revenue)"


def frame(workspace, tool, **arguments):
    return to_frame(workspace, call(workspace, tool, **arguments).result)


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_schemas_have_nothing_that_ollama_would_strip(tool):
    assert "anyOf" not in json.dumps(tool.arguments.model_json_schema())


@pytest.mark.parametrize(
    ("condition", "query"),
    [
        ("region in ('north', 'East')", "region in ('North', 'East')"),
        ("region != 'West'", "region != 'West'"),
        ("revenue > '$1,000'", "revenue > 1000"),
        ("units_sold between 3 and 5", "3 <= units_sold <= 5"),
        ("product_category ilike '%OR%'", "product_category == 'Sports'"),
        ("during(date, '2024-Q3')", "'2024-07-01' <= date < '2024-10-01'"),
        ("date > '2025-02'", "date >= '2025-03-01'"),
        ("date between '2024-H2' and '2025-01-15'", "'2024-07-01' <= date <= '2025-01-15'"),
    ],
)
def test_filter(samples, sales, condition, query):
    outcome, expected = call(samples, "filter", source="sales", where=condition), sales.query(query)
    assert list(to_frame(samples, outcome.result).revenue) == list(expected.revenue)
    assert f"Kept {len(expected):,} of 2,000" in outcome.summary
    assert f"units_sold {expected.units_sold.sum():,}" in outcome.summary


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("region = 'Nort'", "nearest are 'North'"),
        ("date = '2019'", "runs from 2024-01-01"),
        ("regoin = 'North'", "nearest are region"),
        ("revenue > 'lots'", "not one"),
        ("region = 'x''); DROP VIEW sales; --'", "has no value"),
        ("region = 'x'); DROP VIEW sales; --", "cannot be read as a formula"),
    ],
)
def test_a_filter_on_something_absent_is_an_error_not_a_zero(samples, condition, said):
    with pytest.raises(QueryError, match=said):
        call(samples, "filter", source="sales", where=condition)


def test_not_equal_keeps_blanks_and_says_so(workspace):
    add_table(workspace, "t.csv", "k,n\na,1\n,2\nb,4\n")
    result = call(workspace, "filter", where="k != 'a'").result
    assert (result.preview, result.notes) == ([[None, 2], ["b", 4]], ["Rows with a blank k are included."])
    assert call(workspace, "filter", where="k is null").result.preview == [[None, 2]]


def test_aggregate_functions(samples, sales):
    functions = ["sum", "mean", "median", "min", "max", "count", "count_distinct", "std"]
    show = [*(f"{function}(revenue)" for function in functions), "quantile_cont(revenue, 0.9)"]
    found = frame(samples, "aggregate", source="sales", show=show, by=["region", "product_category"])
    theirs = [*functions[:6], "nunique", "std", lambda values: values.quantile(0.9)]
    assert found.iloc[:, 2:].to_numpy() == approx(
        sales.groupby(["region", "product_category"]).revenue.agg(theirs).to_numpy(), rel=1e-12
    )


@pytest.mark.parametrize(
    ("grain", "code"), [("day", "D"), ("week", "W"), ("month", "M"), ("quarter", "Q"), ("year", "Y")]
)
def test_grains_with_share_and_change(samples, sales, grain, code):
    show = [REVENUE, f"share({REVENUE})", f"growth({REVENUE})"]
    found = frame(samples, "aggregate", source="sales", show=show, by=f"period(date, '{grain}')")
    totals = sales.groupby(sales.date.dt.to_period(code)).revenue.sum()
    before = totals.reindex(totals.index - 1).to_numpy()
    assert list(found.iloc[:, 0]) == list(totals.index.start_time)
    assert list(found.iloc[:, 2]) == approx(list(100 * totals / totals.sum()))
    assert list(found.iloc[:, 3]) == approx(list(100 * (totals / before - 1)), nan_ok=True)


def test_share_where(samples, sales):
    found = frame(samples, "aggregate", source="sales", show=f"share({REVENUE}, region = 'North')")
    assert found.iat[0, 0] == approx(100 * sales.query("region == 'North'").revenue.sum() / sales.revenue.sum())


def test_notes_come_only_when_they_matter(workspace, samples):
    days = pd.date_range("2025-01-01", "2025-03-10")
    add_table(
        workspace,
        "t.csv",
        "day,k,n\n"
        + "".join(f"{day:%F},{'b' if at else 'a'},{at if at != 3 else ''}\n" for at, day in enumerate(days)),
    )
    assert call(workspace, "aggregate", show="avg(n)", by="period(day, 'month')").result.notes == [
        "Skipped 1 row with a blank n.",
        "The period March 2025 is incomplete: day ends on 2025-03-10.",
    ]
    assert "fewer than 5 rows" in call(workspace, "aggregate", show="avg(n)", by="k").result.notes[1]
    assert call(samples, "aggregate", source="sales", show=REVENUE, by="period(date, 'month')").result.notes == []


def test_top(samples, sales):
    assert list(frame(samples, "top", source="sales", order="revenue desc", n=3).revenue) == list(
        sales.revenue.nlargest(3)
    )
    worst = frame(samples, "top", source="sales", show=REVENUE, by="region", n=2, order=REVENUE)
    assert list(worst.region) == list(sales.groupby("region").revenue.sum().nsmallest(2).index)
    best = frame(samples, "top", source="sales", show=REVENUE, by="product_category", within="region", n=1)
    assert list(best.iloc[:, -1]) == approx(
        list(sales.groupby(["region", "product_category"]).revenue.sum().groupby("region").max())
    )


def test_top_by_an_amount_alone_is_not_taken_for_a_count_of_its_values(samples):
    with pytest.raises(QueryError, match="order “revenue desc”"):
        call(samples, "top", source="sales", by="revenue")


def test_a_tie_at_the_cut_is_kept_and_noted(workspace):
    add_table(workspace, "t.csv", "k,n\na,9\nb,5\nc,5\nd,1\n")
    result = call(workspace, "top", order="n desc", n=2).result
    assert ([row[0] for row in result.preview], result.notes) == (
        ["a", "b", "c"],
        ["2 tie at 5 for place 2; all are shown."],
    )


def test_totals_after_a_repeating_join_count_each_row_once(samples, shop):
    joined = call(samples, "join", left="orders", right="order_items").result
    show = ["sum(shipping_fee)", "sum(quantity)"]
    found = frame(samples, "aggregate", source=joined.name, show=show, by="status", order="status")
    assert list(found.iloc[:, 1]) == approx(list(shop["orders"].groupby("status").shipping_fee.sum()))
    assert list(found.iloc[:, 2]) == list(shop["orders"].merge(shop["order_items"]).groupby("status").quantity.sum())
    mean = call(samples, "statistics", source=joined.name, columns=["shipping_fee"], statistics=["mean"]).result
    assert mean.preview[0][0] == approx(shop["orders"].shipping_fee.mean())


def test_rows_with_and_without_a_match(samples, shop):
    ordered = shop["orders"].customer_id.nunique()
    assert call(samples, "join", left="customers", right="orders", keep="with_match").result.rows == ordered
    assert call(samples, "join", left="customers", right="orders", keep="without_match").result.rows == 150 - ordered


def test_the_join_audit_gives_duplicate_keys_and_unmatched_amounts(workspace):
    add_table(workspace, "sales.csv", "customer_id,amount\n1,$10\n1,$10\n2,$5\n9,$7\n")
    add_table(workspace, "customers.csv", "customer_id,segment\n1,A\n1,A\n2,B\n3,B\n")
    joined = call(workspace, "join", left="sales", right="customers").result
    assert "1 repeated value" in joined.notes[0]
    assert "1 row, with amount of $7, had no match" in joined.notes[1]
    totals = call(workspace, "aggregate", source=joined.name, show="sum(amount)", by="segment")
    assert totals.result.preview == [["A", 20], [None, 7], ["B", 5]]


@pytest.mark.parametrize(
    ("sql", "inflated"),
    [
        ("SELECT sum(shipping_fee) FROM orders JOIN order_items USING (order_id)", True),
        (
            "WITH o AS (FROM orders) SELECT avg(o.shipping_fee) FROM o, order_items i WHERE o.order_id = i.order_id",
            True,
        ),
        ("SELECT sum(quantity * unit_price) FROM order_items JOIN products USING (product_id)", False),
        ("SELECT sum(shipping_fee) FROM orders WHERE order_id IN (SELECT order_id FROM order_items)", False),
    ],
)
def test_sql_that_inflates_a_total_is_flagged(samples, sql, inflated):
    assert bool(call(samples, "sql", query=sql).result.warnings) == inflated


def test_sql_keeps_labels_refuses_unknown_values_and_does_not_cut_a_median(workspace):
    add_table(workspace, "t.csv", "Sales Region,Amount\nNorth,$1.01\nNorth,$1.02\n")
    result = call(workspace, "sql", query="SELECT sales_region, median(amount) m FROM t GROUP BY 1").result
    assert [(column.label, column.unit) for column in result.columns] == [("Sales Region", ""), ("Median Amount", "$")]
    assert result.preview[0][1] == approx(1.015)
    with pytest.raises(QueryError, match="'North'"):
        call(workspace, "sql", query="SELECT sum(amount) FROM t WHERE sales_region = 'north'")


def test_lookup(samples, sales):
    assert list(frame(samples, "lookup", source="sales").Column) == list(sales.columns)
    assert call(samples, "lookup", source="sales", column="region", search="nrth").result.preview == [
        ["North", (sales.region == "North").sum()]
    ]


def test_a_cell_leads_to_its_source_rows(samples, sales):
    kept = call(samples, "filter", source="sales", where="region = 'East'").result
    totals = call(samples, "aggregate", source=kept.name, show=REVENUE, by="period(date, 'year')").result
    assert source_rows(samples, totals, 1).count == len(sales.query("region == 'East' and date >= '2025'"))
    best = call(samples, "top", source=totals.name, order="total_revenue desc", n=1).result
    assert (
        source_rows(samples, best, 0).count == source_rows(samples, totals, totals.preview.index(best.preview[0])).count
    )


def test_a_download_is_exact_and_holds_no_formula(workspace):
    table = add_table(workspace, "t.csv", "=Head,Amount\n=1+1,-0.10\n@x,12345678901234.56\n")
    assert to_csv(workspace, table) == "'=Head,Amount\n'=1+1,-0.10\n'@x,12345678901234.56\n"
