import pytest

from tabletrace.agent.reasoners.guided.repair import repaired, sql_in
from tabletrace.query import query_from_sql

from ..conftest import actions, chat_over, sales_chat
from ..scripted import TextModel

NORTH = "SELECT SUM(revenue) FROM sales WHERE region = 'North'"


def ask(question, *replies, mode="single"):
    model = TextModel(replies=list(replies))
    with sales_chat(model) as chat:
        return chat.ask(question, mode), model


def test_sql_that_fits_runs_as_typed_tools_and_the_figure_is_not_retyped(sales):
    turn, model = ask("revenue in the north", f"Sure! It is 42.\n```sql\n{NORTH};\n```")
    assert [action.tool for action in actions(turn)] == ["filter", "aggregate"]
    assert f"{sales[sales.region == 'North'].revenue.sum():,.2f}" in turn.answer
    assert (turn.warnings, len(model.prompts)) == ([], 1)


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        (f"{NORTH} AND units_sold = 2", "did not ask for"),
        ("SELECT SUM(revenue) FROM sales", "no step used"),
        ("Hello!", "not one complete"),
    ],
)
def test_a_query_that_misses_the_question_gets_a_second_try(first, fault):
    turn, model = ask("revenue in the north", first, NORTH)
    assert fault in model.prompts[1][-1].text
    assert (turn.status, turn.warnings) == ("answered", [])
    stubborn, _ = ask("revenue in the north", first, first)
    assert stubborn.warnings or stubborn.status == "failed"


def test_a_query_of_the_models_own_runs_as_sql(sales):
    sql = "SELECT AVG(each_unit) FROM (SELECT revenue / units_sold AS each_unit FROM sales)"
    turn, _ = ask("average of revenue divided by units sold", sql, sql)
    assert [action.tool for action in actions(turn)] == ["sql"]
    assert turn.table.iat[0, 0] == pytest.approx((sales.revenue / sales.units_sold).mean())


def test_it_charts_declines_and_asks():
    assert [chart.kind for chart in ask("histogram of revenue", "SELECT revenue FROM sales")[0].charts] == ["histogram"]
    assert ask("revenue from wholesale", "DECLINE There is no channel.")[0].status == "declined"
    assert ask("revenue from wholesale", "ASK Which customers?")[0].status == "needs_clarification"
    assert "wholesale" in ask("revenue from wholesale", "SELECT SUM(revenue) FROM sales")[0].warnings[0]


def test_two_parts_go_to_two_specialists():
    median = "SELECT MEDIAN(revenue) FROM sales"
    question = "How much revenue came from the North region, and what is the median revenue?"
    turn, _ = ask(question, NORTH, f"{median} WHERE region = 'North'", median, mode="supervisor")
    assert [event.to for event in turn.events if event.type == "handoff"] == ["segment_analyst", "statistics_analyst"]
    assert turn.warnings == []


def test_the_prefix_is_stable_and_a_wide_table_stays_within_budget():
    def prompts(width):
        header = ",".join(
            ["region", *(f"measure_{chr(97 + at // 26)}{chr(97 + at % 26)}" for at in range(width - 2)), "profit"]
        )
        model = TextModel(replies=["SELECT SUM(profit) FROM t", "SELECT COUNT(*) FROM t"])
        with chat_over(
            model, t=header + "".join(f"\n{name}" + ",1.5" * (width - 1) for name in ("East", "East", "West"))
        ) as chat:
            assert chat.ask("total profit").answer == "Total profit is 4.5."
            chat.ask("how many rows are there?")
        return [[message.text for message in prompt] for prompt in model.prompts]

    narrow, wide = prompts(10), prompts(400)
    assert narrow[0][:-1] == narrow[1][:-1]
    assert "profit" in wide[0][0]
    assert len("".join(wide[0])) <= 2 * len("".join(narrow[0]))


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        (
            'SELECT SUM("Units Sold") FROM sale WHERE regoin = "north"',
            "SELECT SUM(units_sold) FROM sales WHERE region = 'north'",
        ),
        (
            "SELECT region, SUM(revenue) FROM sales WHERE region = 'north'",
            "SELECT region, SUM(revenue) FROM sales WHERE region = 'North' GROUP BY region",
        ),
        (
            "SELECT COUNT(*) FROM orders WHERE country = 'Spain'",
            "SELECT COUNT(*) FROM orders JOIN customers ON orders.customer_id = customers.customer_id"
            " WHERE customers.country = 'Spain'",
        ),
    ],
)
def test_repair(samples, written, mended):
    assert repaired(samples, sql_in(written)).sql("duckdb") == mended


@pytest.mark.parametrize(
    ("sql", "fits"),
    [
        (
            "SELECT region, SUM(revenue) AS r FROM sales WHERE YEAR(date) = 2024 GROUP BY 1 ORDER BY r DESC LIMIT 2",
            True,
        ),
        ("SELECT SUM(shipping_fee) FROM orders o JOIN order_items i ON o.order_id = i.order_id", True),
        ("SELECT SUM(revenue) FROM sales WHERE region = 'East' OR units_sold > 3", True),
        ("SELECT region FROM sales GROUP BY region HAVING COUNT(*) > 3", True),
        ("SELECT COUNT(*) FROM orders o LEFT JOIN customers c ON o.customer_id = c.customer_id", True),
        ("SELECT DISTINCT ON (region) region, revenue FROM sales", False),
        ("SELECT revenue FROM sales LIMIT 10 PERCENT", False),
    ],
)
def test_only_sql_with_an_exact_typed_form_is_translated(samples, sql, fits):
    assert (query_from_sql(samples, repaired(samples, sql)) is not None) == fits
