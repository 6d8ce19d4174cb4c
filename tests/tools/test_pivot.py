"""PIVOT gives what DuckDB's own would, under the guard and the privacy choices."""

import pytest

from tabletrace.workspace import QueryError, editing, model_view

from ..conftest import add_table, call

SHOP = "day,city,item,amount\n2021-03-04,Oslo,nut,10\n2021-05-06,Oslo,bolt,20\n2022-07-08,L'Aia,nut,45\n"
BY_CITY = ["item", "l_aia", "oslo"], [["bolt", None, 20], ["nut", 45, 10]]


@pytest.fixture
def shop(workspace):
    add_table(workspace, "shop.csv", SHOP)
    return workspace


def table(workspace, query):
    result = call(workspace, "sql", query=query).result
    return [column.name.lower() for column in result.columns], result.preview


@pytest.mark.parametrize(
    "query",
    [
        "PIVOT shop ON city USING sum(amount) GROUP BY item;",
        "pivot shop on city using sum(amount) group by item order by item limit 5",
        "PIVOT (SELECT item, city, amount FROM shop) ON city USING sum(amount)",
        "WITH s AS (SELECT item, city, amount FROM shop) PIVOT s ON city USING sum(amount) ORDER BY 1",
        "WITH s AS (FROM shop), p AS (PIVOT s ON city USING sum(amount) GROUP BY item) SELECT * FROM p ORDER BY 1",
        "SELECT * FROM (PIVOT shop ON city USING round(sum(amount)) GROUP BY item) AS p ORDER BY p.item",
        "PIVOT shop ON city IN ('L''Aia', 'Oslo') USING sum(amount) GROUP BY item",
        "PIVOT shop ON city IN (SELECT DISTINCT city FROM shop) USING sum(amount) GROUP BY item",
        "FROM shop PIVOT (sum(amount) FOR city IN ('L''Aia', 'Oslo') GROUP BY item) ORDER BY 1",
    ],
)
def test_the_ways_to_write_one(shop, query):
    assert table(shop, query) == BY_CITY


def test_formulas_several_figures_counts_and_blanks(shop):
    query = "PIVOT shop ON year(day) USING sum(amount) AS total, count(*) AS n GROUP BY item"
    assert table(shop, query)[1] == [["bolt", 20, 1, None, 0], ["nut", 10, 1, 45, 1]]
    query = "PIVOT (SELECT item, nullif(city, 'Oslo') AS city FROM shop) ON city"
    assert table(shop, query) == (["item", "l_aia", "blank"], [["bolt", 0, 1], ["nut", 1, 1]])


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("PIVOT read_csv('shop.csv') ON city", "not allowed"),
        ("PIVOT absent ON city", "There is no table"),
        ("PIVOT shop ON city; DROP TABLE shop", "read-only SELECT"),
        ("CREATE TABLE t AS (PIVOT shop ON city)", "read-only SELECT"),
        ("PIVOT (FROM range(101)) ON range", "over 100 columns"),
    ],
)
def test_the_guard_holds(shop, query, said):
    with pytest.raises(QueryError, match=said):
        call(shop, "sql", query=query)


def test_a_hidden_column_is_neither_a_heading_nor_a_group(shop):
    editing.withhold(shop, [("shop", "city"), ("shop", "day")], send_values=True)
    assert table(model_view(shop), "PIVOT shop ON item USING sum(amount)") == (["bolt", "nut"], [[20, 55]])
    with pytest.raises(QueryError, match="city"):
        call(model_view(shop), "sql", query="PIVOT shop ON city USING sum(amount)")


def test_the_columns_are_labelled_as_the_pivots_own(shop):
    query = "SELECT * FROM shop PIVOT (sum(amount) FOR item IN ('nut', 'bolt') GROUP BY city, day)"
    result = call(shop, "sql", query=query).result
    assert ([column.label for column in result.columns], result.query) == (["city", "day", "nut", "bolt"], None)
