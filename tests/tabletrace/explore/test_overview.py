import threading

from tabletrace.explore.overview import main_table, overview_of
from tabletrace.hosting import overviews
from tabletrace.workspace import editing

from ...conftest import add_table, sales_chat


def headlines(overview):
    return {figure.label: figure.value for figure in overview.figures}


def test_a_table_of_sales_at_a_glance(samples, sales):
    kept, overview = len(samples.results), overview_of(samples, "sales")
    assert overview.period == "It covers 2024-01-01 to 2025-12-31, by date."
    assert headlines(overview) == {
        "Total revenue": f"{sales.revenue.sum():,.2f}",
        "Total units_sold": f"{sales.units_sold.sum():,}",
        "Rows": "2,000",
        "Number of distinct product_category": str(sales.product_category.nunique()),
    }
    monthly = sales.groupby(sales.date.dt.to_period("M")).revenue.sum().round(2)
    assert [float(row[1]) for row in overview.trend.rows] == list(monthly)
    assert (overview.attention, len(samples.results)) == ([], kept)


def test_of_related_tables_the_events_come_first_with_their_orders_dates(samples):
    assert main_table(samples, ["customers", "order_items", "orders", "products"]) == "order_items"
    assert "order_date (orders)" in overview_of(samples, "order_items").period
    assert "one row for each order id" in overview_of(samples, "orders").row


def test_no_figure_adds_what_does_not_add(workspace):
    lines = [f"2024-{1 + at // 2:02}-28,{'ab'[at % 2]},{100 + at},0.{at % 3}5,{4000 + at}" for at in range(24)]
    add_table(workspace, "t.csv", "\n".join(["Date,Account,Balance,Discount,Extension", *lines]))
    overview = overview_of(workspace, "t")
    assert headlines(overview) == {"Latest Balance": "245", "Average Discount": "0.15", "Rows": "24"}
    assert "one row for each Account and Date" in overview.row
    add_table(workspace, "u.csv", "Shop,Currency,Amount\nx,EUR,1\nx,USD,2\ny,EUR,4\ny,USD,8\n")
    assert headlines(overview_of(workspace, "u"))["Total Amount"] == "USD 10 · EUR 5"


def test_what_needs_attention(workspace):
    add_table(workspace, "t.csv", "Town,Note,Amount\nUlm,,1\nUlm,,1\nULM,x,2\nRom,,3\n")
    overview = overview_of(workspace, "t")
    assert [text.partition(":")[0] for text in overview.attention] == [
        "Duplicates",
        "Similar labels in Town",
        "Often blank",
    ]
    assert (overview.trend, overview.period) == (None, "")


def test_a_question_does_not_wait_for_the_overview_and_a_change_renews_it(monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(overviews, "overview_of", lambda *asked: answered.wait() and overview_of(*asked))
    with sales_chat() as chat:
        held = overviews.Overviews(chat._workspace)
        first = held.of("sales")
        assert chat.query("count(*)").status == "answered"
        assert not first.done()
        answered.set()
        assert held.of("sales", 60) is first
        editing.describe(chat._workspace, "sales", "One row is one sale")
        assert "One row is one sale." in held.of("sales", 60).result().row
        held.stop()
