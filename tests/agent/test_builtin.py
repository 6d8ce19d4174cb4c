"""The linker and the built-in reasoner, against pandas."""

import pytest

from tabletrace import Conversation
from tabletrace.agent.reader.hints import hints_for
from tabletrace.samples import SAMPLES
from tabletrace.workspace import editing, format_number

from ..conftest import actions, chat_over, sales_chat

STAFF = """Name,Dept,base_pay,hire_dt,is_remote
Sam Ito,Ops,10,2023-03-01,Y
Sam Lund,Legal,30,2024-03-05,N
Ada Dube,Ops,50,2024-06-01,Y
"""


def states(turn, *values):
    assert (turn.status, turn.warnings) == ("answered", []), turn.answer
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


@pytest.mark.parametrize(
    ("question", "status", "said"),
    [
        ("revenue from wholesale customers", "declined", "wholesale"),
        ("revenue on holidays", "declined", "holidays"),
        ("how much of the revenue was collected", "declined", "a part of the whole"),
        ("revenue in 2019", "declined", "no data in 2019"),
        ("why did revenue fall?", "declined", "not the reasons"),
        ("revenue in March", "needs_clarification", "2 years"),
        ("and what about them?", "needs_clarification", "refer to"),
    ],
)
def test_what_cannot_be_placed_is_never_dropped(question, status, said):
    with sales_chat() as chat:
        turn = chat.ask(question)
        assert (turn.status, turn.warnings) == (status, [])
        assert said in turn.answer
        assert chat.ask(turn.options[0]).status == "answered"


def test_it_asks_once_and_carries_on_from_the_choice():
    with chat_over("builtin", staff=STAFF) as chat:
        assert sorted(chat.ask("what is Sam's salary").options) == [
            "what is Sam Ito's salary",
            "what is Sam Lund's salary",
        ]
        states(chat.ask("Lund"), 30)
        states(chat.ask("how many remote staff were hired in 2024"), "is 1")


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


@pytest.mark.parametrize(
    ("words", "tests"),
    [
        ("first half of 2024", [("date", "=", ("2024-H1",))]),
        ("from Jan to March 2025", [("date", "between", ("2025-01", "2025-03"))]),
        ("the last 2 quarters", [("date", "between", ("2025-Q3", "2025-Q4"))]),
        ("since 3 May 2025", [("date", ">=", ("2025-05-03",))]),
        ("revenue of at least 1.5 million", [("revenue", ">=", ("1500000.0",))]),
        ("not groceries or clothng", [("product_category", "!=", ("Groceries", "Clothing"))]),
    ],
)
def test_the_linker_reads_conditions(samples, words, tests):
    found = hints_for(samples, words, near="sales").conditions.tests
    assert [(test.column.name, test.operator, test.values) for test in found] == tests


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


def test_rates_tests_and_rankings_on_a_table_of_trials():
    rows = "".join(f"P{n} Doe,{'AB'[n % 2]},{int(n % 4 == 0)},{n}\n" for n in range(12))
    with chat_over("builtin", trials=f"Name,Variant,Converted,Raise\n{rows}") as chat:
        assert chat.ask("conversion rate").answer == "The share of rows where Converted is 1 is 25% (3 of 12)."
        asked = chat.ask("is variant B better?")
        assert asked.status == "needs_clarification"
        assert "t-test of Converted by Variant" in chat.ask(asked.options[0]).answer
        chat.ask("number of rows by variant")
        assert chat.ask("top two raises").table["Raise"].tolist() == [11, 10]


def test_months_become_rows_and_labels_spelt_alike_are_noted():
    with chat_over("builtin", pay="Team,Jan,Feb,Margin\nOps,1,2,9\nOPS,3,4,9\n") as chat:
        chat.ask("turn the months into rows")
        assert chat.table("pay")["Month"].tolist() == ["Jan", "Feb", "Jan", "Feb"]
        turn = chat.ask("total value by team")
        assert turn.table.values.tolist() == [["Ops", 10]]
        assert "Spellings of Team such as 'OPS' and 'Ops' are counted as one." in turn.notes


VISITS = """Date,Patient Ref,Site,Svc Level,Wait (min),Fee ($),No Show,Paid?
2024-01-05,A,Cardiff,Express,70,10,Yes,Y
2024-02-05,A,Plymouth,Standard,10,20,No,N
2024-03-05,B,Cardiff,Express,20,40,Yes,Y
2024-01-09,C,Leeds,Standard,90,80,No,N
2024-03-09,B,Plymouth,Express,30,160,No,Y
"""


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("total fee in Cardiff or Plymouth, leave out standard", "Total Fee ($) is $210 "),
        ("total fee in Leeds or with a wait under 15", "Total Fee ($) is $100 "),
        ("total unpaid fee", "Total Fee ($) is $100 "),
        ("average wait time for service level express", "Average Wait (min) for Express is 40."),
        ("how many rows had a wait of more than an hour", "There are 2 rows"),
        ("total fee paid vs not", "Total Fee ($) is $210 for Y and $100 for N"),
        ("which site has the worst no-show rate", "Cardiff has the highest share"),
        (
            "which site has the second highest total fee",
            "Leeds has the second highest total Fee ($): $80. Ahead of it: Plymouth with $180.",
        ),
        ("which sites had no rows in March", "Site is Leeds "),
        ("which patients did not visit Plymouth", "Patient Ref is C "),
        (
            "how many patients never visited Leeds",
            "There are 2 different patients where the Patient Ref has no row where Site is Leeds.",
        ),
        ("which sites had both express and standard", "Site is Plymouth "),
        (
            "which sites have fees that add up to more than 100",
            "Total Fee ($) by Site, for those whose total Fee ($) is above $100: Plymouth $180.",
        ),
    ],
)
def test_questions_on_a_flat_file(question, opening):
    with chat_over("builtin", t=VISITS) as chat:
        turn = chat.ask(question)
    states(turn)
    assert turn.answer.startswith(opening)


AUTHORS = "Author_ID,Name\n1,Ann\n2,Bob\n3,Cyd\n4,Dee\n"
BOOKS = "Book_ID,Title,{},Price\n11,Oak,1,9\n12,Elm,1,8\n13,Fir,2,12\n14,Yew,3,5\n15,Ash,2,1\n"


def test_a_key_that_only_the_values_suggest_is_flagged_until_it_is_confirmed():
    with chat_over("builtin", books=BOOKS.format("Written_By"), authors=AUTHORS) as chat:
        turn = chat.ask("who wrote Fir?")
        assert turn.answer.startswith("Name is Bob")
        assert turn.warnings == [
            "The key books.written_by = authors.author_id is a guess from its values."
            " Confirm or remove it on the Data page."
        ]
        states(chat.ask("total price"), 35)
        editing.link(chat._workspace, "books", "written_by", "authors", "author_id")
        states(chat.ask("who wrote Fir?"), "Bob")


def test_a_number_named_for_another_table_is_its_key_and_a_plural_is_a_count():
    with chat_over("builtin", authors=AUTHORS, books=BOOKS.format("author")) as chat:
        states(chat.ask("which author has the most expensive book"), "Bob", 12)
        states(chat.ask("the cheapest book by Ann"), "Elm", 8)
    with chat_over("builtin", authors=AUTHORS, books=BOOKS.format("authors")) as chat:
        assert chat._workspace.relationships == []


SHOPS = """Shop,Town,Founded,Last Audit,Usage (kWh),Clicks,Views,Beds
Alder,York,1990,2024-05-01,50,1,10,3
Birch,York,2005,2024-01-01,70,2,10,2
Bay,Hull,1970,2023-01-01,20,0,30,3
"""


@pytest.mark.parametrize(
    ("questions", "said"),
    [
        (["how many shops were founded before 2000"], "There are 2"),
        (["total kwh"], "is 140"),
        (["clicks as a % of views"], "is 6"),
        (["which shops have usage higher than Alder"], "Shop is Birch"),
        (["shops that start with the letter B"], "Birch and Bay"),
        (["list shop and usage from lowest to highest"], "Bay with 20"),
        (["average usage of 3 bed shops"], "is 35"),
        (["how many shops have zero clicks"], "is 1"),
        (["which town has the most shops", "what's the total usage there?"], "is 120"),
    ],
)
def test_years_units_and_comparisons_with_a_row(questions, said):
    with chat_over("builtin", t=SHOPS) as chat:
        turn = [chat.ask(question) for question in questions][-1]
    states(turn, said)


def test_what_is_counted_is_what_lacks_the_match():
    tables = {"pets": "pet_id,Name\n1,Rex\n2,Tom\n3,Ivy\n", "vets": "vet_id,Name\n1,Ann\n2,Bob\n"}
    with chat_over("builtin", **tables, checks="pet_id,vet_id\n1,1\n1,2\n") as chat:
        states(chat.ask("how many pets were not checked by any vet?"), "There are 2 pets")


@pytest.mark.parametrize("question", ["which stores had the most revenue", "discount as a percentage of revenue"])
def test_readings_that_would_mean_nothing_are_declined(question):
    with chat_over("builtin", t="Channel,Discount,Revenue\nIn-Store,10%,5\nWeb,20%,7\nWeb,5%,1\n") as chat:
        assert chat.ask(question).status == "declined"


CLAIMS = """Claim Ref,Filed,Adjuster,Shift,Amt Claimed,Amt Paid,Is_Live,Cancelled
C-1,2023-01-05,Ann Lee,Day,100,120,Y,N
C-2,2024-02-05,Bob Roy,Night,200,150,N,Y
C-3,2024-03-05,Bob Roy,Night,400,0,Y,N
"""


@pytest.mark.parametrize(
    ("questions", "said"),
    [
        (["claims filed per year"], "from 1 in 2023 to 2 in 2024"),
        (["sum of everything claimed"], "Claimed is 700"),
        (["what have we paid in total"], "Paid is 270"),
        (["total claimed, including cancelled"], "is 700"),
        (["total claimed", "drop the cancelled ones"], "is 500"),
        (["total claimed", "night shift only"], "is 600"),
        (["total claimed on the day shift"], "is 100"),
        (["how many claims are live"], "There are 2"),
        (["how many claims have amt paid above amt claimed"], "is 1"),
        (["who has the most claims"], "Bob Roy"),
        (["which adjusters have a total amt claimed above 500"], "Bob Roy 600"),
    ],
)
def test_words_that_name_both_the_table_and_a_column(questions, said):
    with chat_over("builtin", claims=CLAIMS) as chat:
        turn = [chat.ask(question) for question in questions][-1]
    states(turn, said)


def test_a_follow_up_to_a_question_that_was_not_read_is_not_answered_as_if_new():
    with chat_over("builtin", claims=CLAIMS) as chat:
        assert chat.ask("how many claims were appealed").status == "declined"
        assert chat.ask("split that by shift").status == "declined"


def test_a_join_takes_the_key_that_is_named_and_no_short_cut_through_a_shared_parent():
    tables = {
        "ports": "port_id,Name\n1,Hull\n2,Cork\n",
        "ships": "ship_id,Name,port_id\n1,Ada,1\n2,Bea,1\n3,Cat,2\n",
        "races": "race_id,Name,start_port,end_port\n1,Spring,1,2\n2,Autumn,1,2\n3,Winter,2,1\n",
        "entries": "ship_id,race_id\n3,1\n1,2\n2,2\n3,2\n",
    }
    with chat_over("builtin", **tables) as chat:
        states(chat.ask("how many ships entered Autumn"), "There are 3")
        states(chat.ask("number of races by end port"), "2 for Cork")
        assert "Ask by start_port or end_port" in chat.ask("number of races in Hull").answer


def test_a_key_belongs_to_the_table_of_its_own_name():
    tables = {"mineral": "Mineral_ID,Name\n1,Zinc\n2,Tin\n", "mine": "Mine_ID,Name,Fee\n1,Red,5\n2,Dry,7\n"}
    with chat_over("builtin", **tables, loads="Mine_ID,Mineral_ID,Tons\n2,1,5\n1,2,3\n1,2,4\n") as chat:
        assert sorted(map(str, chat._workspace.relationships)) == [
            "loads.mine_id = mine.mine_id",
            "loads.mineral_id = mineral.mineral_id",
        ]
        assert "counted once for each row of mine" in chat.ask("total fee over all loads").warnings[0]


def test_spend_is_the_amount_in_a_table_of_expenses():
    with chat_over("builtin", expenses="Dept,Total ($)\nOps,5\nOps,2\nLaw,1\n") as chat:
        states(chat.ask("Ops spend"), "$7")


def test_hours_are_added_up_and_a_header_is_no_month():
    rows = (
        "Lawyer,Time (hrs),APR,Secured (Y/N),Day\nAnn,1,5,N,2024-04-01\nAnn,2,7,Y,2023-04-01\nBob,2.5,9,N,2024-05-01\n"
    )
    with chat_over("builtin", t=rows) as chat:
        states(chat.ask("which lawyer put in the most hours"), "Ann has the highest total")
        states(chat.ask("mean APR"), "is 7")
        states(chat.ask("how many rows are unsecured"), "There are 2")


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("hours for Apollo", "is 9"),
        ("how many projects have more than 6 hours", "is 1"),
        ("combined budget of every project", "is 30"),
        ("average check", "Check Total is 20"),
    ],
)
def test_figures_of_many_rows_are_added_up_for_their_parent(question, said):
    work = {
        "projects": "project_id,Name,Budget\n1,Apollo,10\n2,Zeus,20\n",
        "timesheets": "entry_id,project_id,Hrs\n1,1,4\n2,1,5\n3,2,6\n",
    }
    tables = {"checks": "tip_amt,Check Total\n1,10\n2,30\n"} if "check" in question else work
    with chat_over("builtin", **tables) as chat:
        states(chat.ask(question), said)


CALLS = "Day,Queue,Wait (s),Routed,Abandoned\n2025-03-03,A,200,Y,Y\n2025-03-31,B,4,N,N\n2025-04-30,B,190,Y,N\n"


def test_units_the_next_period_and_which_way_is_better():
    with chat_over("builtin", calls=CALLS) as chat:
        states(chat.ask("how many calls waited over three minutes"), "There are 2")
        states(chat.ask("which queue has the worst abandonment rate"), "A has the highest")
        assert chat.ask("which queue has the best routed rate").status == "needs_clarification"
        chat.ask("longest wait in March 2025")
        states(chat.ask("and the month after?"), 190, "April 2025")


def test_a_count_column_a_header_that_starts_with_total_and_those():
    rows = "Day,No. of Tickets,Ticket Revenue,Total Price\n2025-01-01,2,50,10\n2025-01-02,3,70,30\n"
    with chat_over("builtin", ticket_sales=rows) as chat:
        states(chat.ask("tickets sold"), "Tickets is 5")
        states(chat.ask("total price"), "is 40")
        assert chat.ask("revenue by hour of day").status == "declined"
    payments = "Receipt No,tenant_id,Late\n1,1,Y\n2,1,Y\n3,1,N\n4,2,Y\n"
    with chat_over("builtin", tenants="tenant_id,Job\n1,Retired\n2,Cook\n", payments=payments) as chat:
        chat.ask("how many payments were made by retired tenants")
        states(chat.ask("how many of those were late"), "There are 2")


def test_a_word_that_is_part_of_a_value_may_still_name_a_figure():
    rows = "Terms,Monthly Fee ($),net_amt,VAT,Disputed\nNet 30,5,100,0,Y\nNet 60,9,20,2,N\nNet 60,1,30,1,N\n"
    with chat_over("builtin", subscriptions=rows) as chat:
        states(chat.ask("show net by terms"), "net amt is 100")
        assert chat.ask("total monthly fee without the VAT").status == "declined"
        states(chat.ask("total monthly fee for disputed and undisputed rows"), "$10 for N")


BAKERY = """Day,Item,qty_sold,net_sales_gbp,Paid With,Fee %,fee_usd,days_late,Return Reason,Left in Transit,Status
2024-01-02,Bun,3,6,Card,10,1,0,Stale,No,Approved
2024-01-03,Bun,4,8,Cash,20,2,2,Stale,Yes,Declined
2024-02-03,Tart,1,5,Card,30,4,1,Burnt,No,Approved
2024-02-04,Tart,2,10,Cash,10,8,0,Stale,No,Approved
"""


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("revenue", "29"),
        ("revenue by item", "14"),
        ("how many buns did we sell", "7"),
        ("what do the fees add up to", "15"),
        ("how many rows were late", "There are 2"),
        ("number of rows by reason", "Stale"),
        ("what percent of rows left during transit", "25%"),
        ("how many approvals", "3"),
    ],
)
def test_words_go_to_the_column_that_they_name(question, said):
    with chat_over("builtin", shop_sales=BAKERY) as chat:
        states(chat.ask(question), said)


@pytest.mark.parametrize(
    ("question", "status"),
    [
        ("revenue by item", "declined"),
        ("how many items were dropped", "declined"),
        ("how many customers are there", "declined"),
        ("how did that item do", "needs_clarification"),
        ("total qty for the other item", "needs_clarification"),
    ],
)
def test_a_word_with_no_column_is_not_taken_for_a_near_one(question, status):
    rows = "Day,Item,Qty,Customer Type\n2024-01-02,Bun,3,Trade\n2024-02-03,Bun,4,Retail\n2024-03-03,Tart,1,Trade\n"
    with chat_over("builtin", shop_sales=rows) as chat:
        assert chat.ask(question).status == status


def test_a_preposition_alone_does_not_name_a_column():
    with chat_over("builtin", orders="Order No,paid_with,Code\n1,Card,\n2,Cash,A\n3,Card,\n4,Cash,\n") as chat:
        turn = chat.ask("percent of orders with no code")
        states(turn, "75%")
        assert len(turn.table) == 1


MARINE = """Claim No,Filed,Broker,Kind,Status,Amt Claimed,Amt Paid,refund_usd,days_to_settle,wt_kg,cr_limit
C1,2024-01-02,Oak Boats,Boat,Settled,100,80,5,4,30,7
C2,2024-01-09,Elm Cover,Boat,Settled,200,,0,6,10,8
C3,2024-02-03,Elm Cover,Cart,Open,400,300,0,11,40,9
C4,2024-02-07,Elm Cover,Cart,Settled,800,20,2,23,50,6
"""


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("number of claims", "There are 4 claims"),
        ("total claimed", "1,500"),
        ("how much have we paid in total", "Total Amt Paid is 400"),
        ("how many carts weigh over 45 kg", "There is 1 row for Cart where"),
        ("how long does a cart take on average", "is 17"),
        ("how many days longer does a cart take to settle than a boat, on average", "The difference is 12"),
        ("what percent of settled claims are boats", "66.67%"),
        ("total credit limit", "30"),
        ("the kinds and the highest amt paid of each", "300 for Cart and 80 for Boat"),
    ],
)
def test_rows_are_told_from_a_figure_of_like_name(question, said):
    with chat_over("builtin", marine_claims=MARINE) as chat:
        states(chat.ask(question), said)


def test_money_is_not_counted_and_a_stray_word_adds_no_value():
    rows = "Supplier,bean_usd,refund_usd\nOak Beans,1,5\nElm Imports,2,0\nElm Imports,4,2\n"
    with chat_over("builtin", batches=rows) as chat:
        assert chat.ask("how many refunds").status == "needs_clarification"
        assert chat.ask("total refund for oak from Elm Imports").status == "declined"


GROVES = {
    "groves": "grove_id,Grove Name,Owner,acres,planted_year\n1,Ash Hill,Ann Lee,9,1984\n"
    "2,Low Field,Bo Ray,5,2004\n3,Far Hill,Cy Orr,2,1974\n",
    "harvests": "harvest_id,grove_id,date_picked,price_per_kg\n1,2,2024-01-02,8\n2,2,2024-01-03,9\n3,1,2024-01-04,1\n",
}


@pytest.mark.parametrize(
    ("question", "cells"),
    [
        ("who owns the largest grove", ["Ann Lee", 9]),
        ("how many groves have been picked", [2]),
        ("names of the groves that were harvested more than 1 times", ["Low Field", 2]),
    ],
)
def test_verbs_across_tables(question, cells):
    with chat_over("builtin", **GROVES) as chat:
        turn = chat.ask(question)
        states(turn)
        assert turn.table.values.tolist() == [cells]


def test_an_age_limit_counts_no_rows_of_the_next_table():
    teams, staff = "team_id,Base\n1,York\n2,Bath\n", "Name,Age,team_id\nAnn,40,1\nBo,20,1\nCy,50,2\n"
    with chat_over("builtin", teams=teams, volunteers=staff) as chat:
        assert chat.ask("names of volunteers older than 35 whose team is in York").table.values.tolist() == [["Ann"]]


@pytest.mark.parametrize("question", ["where is Ash Hill grove", "groves with larger acres than every Ann Lee grove"])
def test_a_question_is_not_answered_with_its_own_condition(question):
    with chat_over("builtin", **GROVES) as chat:
        assert chat.ask(question).status == "declined"


FERRIES = (
    "Trip #,Logged Date,Skipper,Route,on_time,delay_mins,sailing_hrs,Fare,Paid Back ($)\n"
    "1,2024-01-02,Ann Lee,North,yes,0,4,50,0\n2,2024-01-03,Ann Lee,South,yes,0,5,60,5\n"
    "3,2024-01-04,Bo Ray,North,no,150,1,90,20\n4,2024-01-05,Bo Ray,North,yes,20,3,10,0\n"
)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("of the north trips, % with skipper Bo Ray", "66.67%"),
        ("how much have we paid back in total", "is $25"),
        ("total fare of the trips in the log", "is 210."),
        ("how much have we paid back in this log", "is $25."),
        ("which skipper has the worst on-time percentage", "Bo Ray has the lowest"),
        ("which skipper has the best on-time percentage", "Ann Lee has the highest"),
        ("how many trips were delayed by more than 2 hours", "where delay_mins is above 120."),
        ("whose trips had the highest total fare", "Ann Lee has the highest"),
        ("in 2024, whose total fare is the highest", "Ann Lee has the highest"),
        ("whose trip had the highest fare", "Bo Ray"),
        ("whose trips brought the most fare", "Ann Lee has the highest"),
    ],
)
def test_small_words_between_a_name_and_its_figure(question, said):
    with chat_over("builtin", trips=FERRIES) as chat:
        states(chat.ask(question), said)


@pytest.mark.parametrize("rate", ["over 4 an hour", "under ten a minute"])
def test_a_rate_is_no_limit_on_what_divides_it(rate):
    with chat_over("builtin", trips=FERRIES) as chat:
        assert chat.ask(f"how many trips earned {rate}").status == "declined"


@pytest.mark.parametrize(
    ("figure", "best"),
    [
        ("Cost", "Ash"),
        ("Lead Time", "Ash"),
        ("Peak Delay", "Ash"),
        ("Cost Savings", "Elm"),
        ("Time Saved", "Elm"),
        ("Defect Free Units", "Elm"),
        ("Return on Equity", "Elm"),
    ],
)
def test_the_best_of_a_figure_goes_by_its_whole_name(figure, best):
    with chat_over("builtin", plants=f"Site,{figure}\nAsh,10\nElm,30\nAsh,12\nElm,31\n") as chat:
        states(chat.ask(f"which site has the best {figure.lower()}"), f"{best} has the")


def test_ids_with_no_match_come_from_the_parent_and_the_best_paid_is_one_row():
    teams = "team_id,Base\n1,York\n2,Bath\n3,Hull\n"
    staff = "Name,Salary,team_id,date_hired\nAnn,90,1,2024-01-02\nBo,10,1,2024-01-03\nCy,70,2,2024-01-04\n"
    with chat_over("builtin", teams=teams, players=staff) as chat:
        assert chat.ask("show the ids of teams that have never hired").table.values.tolist() == [[3]]
        states(chat.ask("the base of the team where the best paid player works"), "York", "90")


def test_a_missing_match_two_tables_away():
    tables = {
        "regions": "region_id,Region Name\n1,Fen\n2,Moor\n3,Vale\n",
        "shops": "shop_id,Shop Name,region_id\n10,Ash,1\n11,Elm,1\n12,Oak,2\n",
        "orders": "order_id,shop_id,Amount\n100,10,5\n101,10,7\n",
    }
    with chat_over("builtin", **tables) as chat:
        assert chat.ask("which regions have no orders").table.values.tolist() == [["Moor"], ["Vale"]]
