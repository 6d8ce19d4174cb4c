"""The built-in reasoner, against pandas. Cases of wording are in reader_cases/."""

import io

import pytest

from tabletrace import Conversation
from tabletrace.samples import SAMPLES
from tabletrace.workspace import editing, format_number

from ..conftest import actions, chat_over, sales_chat

STAFF = """Name,Dept,base_pay,hire_dt,is_remote
Sam Ito,Ops,10,2023-03-01,Y
Sam Lund,Legal,30,2024-03-05,N
Ada Dube,Ops,50,2024-06-01,Y
"""


def states(turn, *values):
    assert (turn.status, turn.warnings) == ("answered", []), (turn.question, turn.answer, turn.options)
    for value in values:
        assert (value if isinstance(value, str) else format_number(round(float(value), 8))) in turn.answer


def test_questions_on_one_table(sales):
    north, recent, by_region = (
        sales[sales.region == "North"],
        sales[sales.date >= "2025"],
        sales.groupby("region").revenue.sum(),
    )
    last_year = sales.revenue.sum() - recent.revenue.sum()
    expected = {
        "total sales?": [sales.revenue.sum()],
        "how many units did we sell in the north": [north.units_sold.sum()],
        "avg revnue for furniture, excluding the north": [
            sales.query("product_category == 'Furniture' and region != 'North'").revenue.mean()
        ],
        "how many sales were over $1k": [(sales.revenue > 1000).sum()],
        "revenue by region": [*by_region.index, *by_region],
        "which region has the lowest revenue": [by_region.idxmin(), by_region.min()],
        "best month for revenue in 2025": [recent.groupby(recent.date.dt.month_name()).revenue.sum().idxmax()],
        "median and standard deviation of revenue": [sales.revenue.median(), sales.revenue.std()],
        "90th percentile of units sold": [sales.units_sold.quantile(0.9)],
        "how many different categories are there": [5],
        "what share of 2025 revenue came from the north": [
            100 * north[north.date >= "2025"].revenue.sum() / recent.revenue.sum()
        ],
        "revenue growth in 2025": [100 * (recent.revenue.sum() / last_year - 1)],
        "how much more revenue did the west make than the south": [by_region["West"] - by_region["South"]],
        "does revenue correlate with units sold": [sales.revenue.corr(sales.units_sold)],
        "average monthly revenue": [sales.revenue.sum() / 24],
        "revenue on weekends": [sales[sales.date.dt.day_of_week >= 5].revenue.sum()],
        "revenue in 2025, excluding Mondays or Fridays": [
            recent[~recent.date.dt.day_of_week.isin([0, 4])].revenue.sum()
        ],
        "revenue last month": [sales[sales.date >= "2025-12"].revenue.sum()],
        "revenue per unit sold": [sales.revenue.sum() / sales.units_sold.sum()],
        "what is in this file?": [2000, "product_category"],
    }
    with sales_chat() as chat:
        for question, values in expected.items():
            states(chat.ask(question), *values)


def test_questions_across_tables(shop):
    orders, customers = shop["orders"], shop["customers"]
    lines = shop["order_items"].merge(orders).merge(customers).merge(shop["products"])
    with_tea = orders[orders.order_id.isin(lines[lines.category == "Tea"].order_id)]
    expected = {
        "revenue by category": list(lines.groupby("category").amount.sum()),
        "how much did German customers spend on tea": [
            lines.query("country == 'Germany' and category == 'Tea'").amount.sum()
        ],
        "total shipping fees on orders that include tea": [with_tea.shipping_fee.sum()],
        "how many orders had tea in them": [len(with_tea)],
        "how many customers never placed an order": [len(customers) - orders.customer_id.nunique()],
        "top 2 customers by revenue": list(lines.groupby("customer_name").amount.sum().nlargest(2).index),
        "how many customers have more than 8 orders": [(orders.groupby("customer_id").size() > 8).sum()],
    }
    with Conversation("builtin") as chat:
        for file in SAMPLES[1].files:
            chat.load(file)
        for question, values in expected.items():
            states(chat.ask(question), *values)


def test_follow_ups(sales):
    south = sales.query("region == 'South' and date < '2025'")
    with sales_chat() as chat:
        chat.ask("revenue in the north in 2024")
        states(chat.ask("and the south?"), south.revenue.sum())
        states(chat.ask("median instead"), south.revenue.median())
        states(chat.ask("by category"), *south.groupby("product_category").revenue.median())
        assert [chart.kind for chart in chat.ask("as a line chart").charts] == ["line"]
        states(chat.ask("total revenue"), sales.revenue.sum())


def test_the_supervisor_sends_two_parts_to_two_specialists(sales):
    with sales_chat() as chat:
        turn = chat.ask("How much revenue came from the North region, and what is the median revenue?", "supervisor")
    states(turn, sales[sales.region == "North"].revenue.sum(), sales.revenue.median())
    assert [event.to for event in turn.events if event.type == "handoff"] == ["segment_analyst", "statistics_analyst"]
    assert {(action.agent, action.tool) for action in actions(turn)} == {
        ("segment_analyst", "filter"),
        ("segment_analyst", "aggregate"),
        ("statistics_analyst", "statistics"),
    }


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_every_suggestion_works(sample):
    with Conversation("builtin") as chat:
        for file in sample.files:
            chat.load(file)
        assert len(chat.suggestions()) == 4
        for question in [sample.question, *chat.suggestions()]:
            turn = chat.ask(question)
            states(turn)
            assert turn.charts


def test_cleaning_on_request_is_reported_on_later_answers():
    with chat_over("builtin", t="Item,Amount\nbolt,5\nbolt,5\nnut,1\n") as chat:
        before = chat.ask("total amount")
        states(chat.ask("remove duplicates"), "1 row changed", "11 to 6")
        assert "Removed duplicate rows" in chat.ask("total amount").notes[0]
        assert before.out_of_date
        states(chat.rerun(before), 6)


def test_total_sales_is_the_amount_in_a_table_called_sales():
    with chat_over("builtin", sales="Day,Sale Amount\n2024-01-01,10\n2024-01-02,5\n") as chat:
        assert chat.ask("total sales").answer == "Total Sale Amount is 15."
        assert chat.ask("how many sales?").answer == "There are 2 sales."


def test_a_negation_across_tables_means_no_such_row():
    customers, orders = (
        "customer_id,Name\n1,Ann\n2,Bob\n3,Cyd\n",
        "order_id,customer_id,Channel\n1,1,Web\n2,1,Shop\n3,2,Shop\n",
    )
    with chat_over("builtin", customers=customers, orders=orders) as chat:
        assert sorted(chat.ask("which customers did not place a web order?").table["Name"]) == ["Bob", "Cyd"]


def test_months_become_rows_and_labels_spelt_alike_are_noted():
    with chat_over("builtin", pay="Team,Jan,Feb,Margin\nOps,1,2,9\nOPS,3,4,9\n") as chat:
        chat.ask("turn the months into rows")
        assert chat.table("pay")["Month"].tolist() == ["Jan", "Feb", "Jan", "Feb"]
        turn = chat.ask("total value by team")
        assert turn.table.values.tolist() == [["Ops", 10]]
        assert "Spellings of Team such as 'OPS' and 'Ops' are counted as one." in turn.notes


AUTHORS = "Author_ID,Name\n1,Ann\n2,Bob\n3,Cyd\n4,Dee\n"


BOOKS = "Book_ID,Title,{},Price\n11,Oak,1,9\n12,Elm,1,8\n13,Fir,2,12\n14,Yew,3,5\n15,Ash,2,1\n"


def test_a_key_that_only_the_values_suggest_is_flagged_until_it_is_confirmed():
    with chat_over("builtin", books=BOOKS.format("Written_By"), authors=AUTHORS) as chat:
        turn = chat.ask("who wrote Fir?")
        assert "is Bob" in turn.answer
        assert turn.warnings == [
            "The key books.written_by = authors.author_id is a guess from its values."
            " Confirm or remove it on the Data page."
        ]
        states(chat.ask("total price"), 35)
        editing.link(chat._workspace, "books", "written_by", "authors", "author_id")
        states(chat.ask("who wrote Fir?"), "Bob")


def test_a_key_belongs_to_the_table_of_its_own_name():
    tables = {"mineral": "Mineral_ID,Name\n1,Zinc\n2,Tin\n", "mine": "Mine_ID,Name,Fee\n1,Red,5\n2,Dry,7\n"}
    with chat_over("builtin", **tables, loads="Mine_ID,Mineral_ID,Tons\n2,1,5\n1,2,3\n1,2,4\n") as chat:
        assert sorted(map(str, chat._workspace.relationships)) == [
            "loads.mine_id = mine.mine_id",
            "loads.mineral_id = mineral.mineral_id",
        ]
        states(chat.ask("total fee of mines with loads"), 12)


@pytest.mark.parametrize(
    "question",
    [
        "revenue by item",
        "how many items were dropped",
        "how many customers are there",
        "how did that item do",
        "total qty for the other item",
    ],
)
def test_a_word_with_no_column_is_not_taken_for_a_near_one(question):
    rows = "Day,Item,Qty,Customer Type\n2024-01-02,Bun,3,Trade\n2024-02-03,Bun,4,Retail\n2024-03-03,Tart,1,Trade\n"
    with chat_over("builtin", shop_sales=rows) as chat:
        assert chat.ask(question).status in ("declined", "needs_clarification")


def test_an_age_limit_counts_no_rows_of_the_next_table():
    teams, staff = "team_id,Base\n1,York\n2,Bath\n", "Name,Age,team_id\nAnn,40,1\nBo,20,1\nCy,50,2\n"
    with chat_over("builtin", teams=teams, volunteers=staff) as chat:
        assert chat.ask("names of volunteers older than 35 whose team is in York").table.values.tolist() == [["Ann"]]


def test_a_missing_match_two_tables_away():
    tables = {
        "regions": "region_id,Region Name\n1,Fen\n2,Moor\n3,Vale\n",
        "shops": "shop_id,Shop Name,region_id\n10,Ash,1\n11,Elm,1\n12,Oak,2\n",
        "orders": "order_id,shop_id,Amount\n100,10,5\n101,10,7\n",
    }
    with chat_over("builtin", **tables) as chat:
        assert chat.ask("which regions have no orders").table.values.tolist() == [["Moor"], ["Vale"]]


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("What are the top five sales by revenue?", "6,589.61"),
        ("Which product category has the highest total revenue?", "Furniture"),
        ("What is the average number of units sold per category?", "10.23"),
        ("How much revenue came from the North region?", "678,669.22"),
        ("What is the median and standard deviation of revenue across all sales?", "1,152.59"),
    ],
)
def test_the_supervisor_gives_what_one_agent_does(question, said):
    with sales_chat() as chat:
        single, team = chat.ask(question), chat.ask(question, "supervisor")
    states(team, said)
    assert team.answer == single.answer


def test_a_name_that_fits_two_rows_is_offered_as_both():
    with chat_over("builtin", staff=STAFF) as chat:
        asked = chat.ask("what is Sam's base pay")
        (lund,) = [option for option in asked.options if "Sam Lund" in option]
        assert any("Sam Ito" in option for option in asked.options)
        states(chat.ask(lund), 30)


def test_a_chosen_word_is_learned_kept_replayed_and_can_be_removed():
    june, july = (
        "date,region,revenue\n2025-06-01,North,10\n2025-06-02,South,2\n2025-06-03,South,3\n" + more
        for more in ("", "2025-07-01,North,7\n")
    )
    with Conversation("builtin", save=True) as chat:
        chat.load(io.BytesIO(june.encode()), name="shop.csv")
        asked = chat.ask("total turnover")
        assert asked.status == "needs_clarification"
        states(chat.ask(asked.options[0]), 15)
    with Conversation.open(chat.id, "builtin") as chat:
        turn = chat.ask("turnover in the north")
        states(turn, 10)
        assert "“turnover” means revenue, as you chose." in turn.notes
        with chat.replay(chat.match([io.BytesIO(july.encode())])).conversation as later:
            states(later.turns[-1], 17)
            states(later.ask("turnover in the south"), 5)
        with chat._workspace.change() as change:
            change.learn(learned=[])
        assert chat.ask("turnover in the south").status == "needs_clarification"


@pytest.mark.parametrize(
    "question", ["line chart of revenue and units sold by month", "bar chart of units sold and revenue by region"]
)
def test_two_measures_are_both_drawn(question):
    with sales_chat() as chat:
        turn = chat.ask(question)
    states(turn)
    assert {"revenue", "units_sold"} < set(turn.charts[0].source_columns)
    assert len(turn.table) in (24, 4)
