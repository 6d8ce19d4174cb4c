import pytest

from tabletrace.explore.choices import Choices
from tabletrace.explore.conditions import operators_for
from tabletrace.explore.draft import Draft
from tabletrace.explore.parts import parts_of, question_of
from tabletrace.query import Query, preview, run_query
from tabletrace.workspace import QueryError

from ...conftest import add_table, sales_chat

QUERIES = [
    Query(table="sales", show="revenue", by="region", where="region <> 'West' and during(date, 'last year')"),
    Query(table="sales", show="sum(revenue) as x", by="region", having="x > 450000", order="x", limit=2),
    Query(table="sales", show="*", where="(region = 'West' or units_sold > 9) and not revenue is null", limit=3),
    Query(table="sales", show="count(*)", where="date in ('2024-03', '2025-Q1') and units_sold between 2 and 5"),
    Query(table="sales", show="count(*)", where="date not in ('2024-03', '2025') and region not in ('West', 'East')"),
    Query(table="sales", show="count(*)", where="during(date, '2024-03', '2024-05') and date > '2024-03'"),
    Query(table="order_items", show="sum(amount)", by=["segment", "category"], limit=1, within="segment"),
    Query(table=Query(table="sales", show="sum(revenue) as x", by="period(date, 'month')"), show="avg(x)"),
]


def rows(workspace, query):
    return workspace.fetch(preview(workspace, query).visible)


@pytest.mark.parametrize("query", QUERIES)
def test_a_query_comes_through_the_form_unchanged(samples, query):
    draft = Draft.of(samples, query)
    assert draft.checked() == preview(samples, query).query
    assert draft.order in draft.orders.values()
    # Written anew from the form's boxes, each condition still means the same.
    for at, condition in enumerate(draft.conditions):
        if subject := draft.subject_of(condition):
            assert condition.operator in operators_for(subject.column)
            draft.conditions[at] = condition.changed("", ()).changed(condition.operator, condition.values)
    assert rows(samples, draft.checked()) == rows(samples, query)


def test_a_question_is_built_from_the_lists(samples, shop):
    draft = Draft(samples, "order_items")
    choices = draft.choices
    draft.choose((choices.figures["Total amount"],), (choices.groups["category (products)"],))
    draft.add_condition("country (customers)")
    with pytest.raises(QueryError, match="Give a value for country"):
        draft.query()
    assert choices.values(draft.subject_of(draft.conditions[0])) == sorted(shop["customers"].country.unique())
    draft.conditions[0] = draft.conditions[0].changed("=", ("France",))
    draft.add_condition("quantity > 1")
    draft.order, draft.limit = draft.orders["Total amount, lowest first"], 1
    lines = shop["order_items"].merge(shop["orders"]).merge(shop["customers"]).merge(shop["products"])
    totals = lines.query("country == 'France' and quantity > 1").groupby("category").amount.sum()
    ((category, amount),) = run_query(samples, draft.checked()).preview
    assert (category, float(amount)) == (totals.idxmin(), pytest.approx(totals.min()))
    assert (
        question_of(samples, draft.checked())
        == "Total amount by category in France where quantity is above 1, bottom 1"
    )


def test_everything_on_offer_compiles(samples):
    choices, month = Choices(samples, "orders"), "period(order_date, 'month')"
    queries = [Query(table="orders", show=figure, by=month) for figure in choices.figures.values() if "(" in figure]
    queries += [Query(table="orders", show="count(*)", by=group) for group in choices.groups.values()]
    dates = next(field for field in choices.fields if field.column.temporal)
    queries += [Query(table="orders", show="*", where=f"order_date = '{period}'") for period in choices.values(dates)]
    assert len([preview(samples, query) for query in queries]) > 100
    assert "Total unit_price (products)" not in choices.figures
    assert "category (products)" not in choices.breakdowns


def test_a_ranking_passes_to_the_next_figure_in_the_same_direction(samples):
    draft = Draft.of(samples, QUERIES[1].but(having=""))
    draft.choose(("sum(units_sold)",), draft.by)
    assert (draft.query().order, draft.query().limit) == (("sum(units_sold)",), 2)


def test_every_column_gives_way_to_a_group(samples):
    draft = Draft.of(samples, Query(table="sales", show="*", order="revenue desc"))
    draft.choose(draft.show, ("region",))
    assert draft.query() == Query(table="sales", show="count(*)", by="region")


def test_a_value_stays_a_value_and_a_bad_formula_gets_its_cause(workspace):
    add_table(workspace, "t.csv", 'Order,Amount\n"x\' OR 1=1 --",1\nb,2\nb,4\n')
    draft = Draft(workspace, "t", ("sum(amount)",))
    draft.add_condition("Order")
    draft.conditions[0] = draft.conditions[0].changed("=", ("x' OR 1=1 --",))
    assert rows(workspace, draft.checked()) == [[1]]
    for formula, cause in [("sum(amont)", "nearest"), ("year(amount)", "kind of value"), ("(FROM 'x.csv')", "x.csv")]:
        draft.choose((formula,), ())
        with pytest.raises(QueryError, match=cause):
            draft.checked()


def test_definitions_are_offered_and_a_percentage_is_read_as_one():
    with sales_chat() as chat:
        chat.define("unit share", "sum(units_sold) / sum(revenue)")
        draft = Draft(chat._workspace, "sales")
        draft.choose((draft.choices.figures["unit share"],), ("product_category",))
        draft.add_condition("unit share")
        draft.conditions[0] = draft.conditions[0].changed(">", ("1.5%",))
        assert draft.checked().having == '"unit share" > 0.015'


def test_the_line_of_parts(samples):
    assert [(part.name, part.words) for part in parts_of(samples, QUERIES[1].but(where="units_sold > 1"))] == [
        ("Figure", "x"),
        ("By", "region"),
        ("Where", "units_sold is above 1"),
        ("Where", "x is above 450,000"),
        ("Order", "x, lowest first"),
        ("Limit", "2"),
    ]
