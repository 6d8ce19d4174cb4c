import re

import pytest
import sqlglot

from tabletrace.query import Query, changes, compile_query, query_from_sql, rows_behind
from tabletrace.workspace import QueryError

from ..conftest import add_table
from .tables import result_of, rows

TRIPS = """Trip ID,Start,End,Fare (€),Tip %,Rider's age,Order
1,2024-02-29 08:00,2024-02-29 09:30,10.50,10%,29,a
2,2025-02-28 23:00,2025-03-01 01:00,20.25,0%,30,b
3,2024-02-28 12:00,2024-02-28 12:30,5.00,20%,50,a
"""


@pytest.fixture
def trips(workspace):
    add_table(workspace, "trips.csv", TRIPS)
    return workspace


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"show": ["sum(Fare (€))", 'sum("fare (€)")', "sum(`Fare (€)`) * 2"]}, [(35.75, 35.75, 71.5)]),
        ({"show": "count(*)", "by": "Order"}, [("a", 2), ("b", 1)]),
        ({"show": "count(*)", "where": 'order_ = "a" and 6 < fare'}, [(1,)]),
        ({"show": ["sum(hours(Start, End))", "max(End - Start)"]}, [(4, 0.083333)]),
        (
            {"show": "count(*)", "by": "band(rider_s_age, 30, 50)"},
            [("under 30", 1), ("30 to 49", 1), ("50 and over", 1)],
        ),
        ({"show": "count(*)", "by": "period(start, 'weekday')"}, [("Wednesday", 1), ("Thursday", 1), ("Friday", 1)]),
        ({"show": "count(*)", "by": "period(start, 'hour')"}, [(8, 1), (12, 1), (23, 1)]),
        ({"show": "median(fare)", "where": "trip_id < 3"}, [(15.375,)]),
        ({"show": "sum(fare) / sum(tip_pct)", "where": "trip_id = 2"}, [(None,)]),
        ({"show": "count(*)", "where": "start <= '2024-02-29'"}, [(2,)]),
        (
            {
                "show": "previous(sum(fare), 'year')",
                "by": "period(start, 'day')",
                "where": "during(start, 'this year')",
            },
            [("2025-02-28", 5)],
        ),
        ({"show": "fare * rider_s_age", "by": "order_"}, [("b", 607.5), ("a", 554.5)]),
    ],
)
def test_formulas_give_these_rows(trips, parts, expected):
    assert rows(trips, **parts) == expected


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"show": "sum(fair)"}, "There is no column 'fair'. The nearest are Fare (€)"),
        ({"show": "summ(fare)"}, "There is no function summ. The nearest is sum."),
        ({"show": "sum(fare"}, "Its brackets do not pair up."),
        ({"show": "fare each"}, "cannot be read as a formula"),
        ({"show": "sum(order_)"}, "Order holds text values, not numbers."),
        ({"show": "year(order_)"}, "year does not work on that kind of value."),
        ({"show": "*", "where": "order_ = 'c'"}, "Order has no value 'c'."),
        ({"show": "*", "where": "fare"}, "is not a condition"),
        ({"show": "*", "where": "fare > avg(fare)"}, "Put the figure in per()"),
        ({"show": "*", "where": "during(start, '2019')"}, "There is no data in 2019."),
        ({"show": "change(sum(fare))"}, "needs a period to step back from"),
        ({"show": "fare; DROP TABLE trips"}, "cannot be read as a formula"),
        ({"show": "fare FROM read_csv('x')"}, "cannot be read as a formula"),
        ({"show": "(SELECT count(*) FROM duckdb_settings())"}, "is not allowed"),
        ({"show": "current_setting('home_directory')"}, "is not allowed"),
    ],
)
def test_a_bad_formula_gets_its_cause(trips, parts, cause):
    with pytest.raises(QueryError, match=re.escape(cause)):
        result_of(trips, **parts)


def test_a_percentage_that_is_taken_for_a_fraction_is_flagged(trips):
    assert result_of(trips, show="sum(fare * (1 + tip_pct))").warnings == [
        "Tip % is in percent, where 10 means 10%. Divide it by 100."
    ]
    assert result_of(trips, show="sum(fare * (1 + tip_pct / 100))").warnings == []


def test_columns_have_the_files_headers_and_their_units(trips):
    result = result_of(
        trips, show=["sum(fare)", "rate(fare > 6)", "avg(hours(start, end_))"], by="period(start, 'year')"
    )
    assert [(column.label, column.unit) for column in result.columns] == [
        ("Start (year)", ""),
        ("Total Fare (€)", "€"),
        ("Share of rows where Fare (€) is above €6", "%"),
        ("Average hours from Start to End", "hours"),
    ]


def test_the_rows_behind_a_figure_add_up_to_it(trips):
    behind = rows_behind(
        trips,
        Query(show="sum(fare)", by="period(start, 'year')"),
        {"start_year": result_of(trips, show="min(period(start, 'year'))").preview[0][0]},
    )
    assert [row[3] for row in trips.fetch(behind.rows.visible)] == [10.5, 5]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT DISTINCT ON (order_) order_, fare FROM trips ORDER BY order_, fare",
        "SELECT fare FROM trips ORDER BY fare LIMIT 50 PERCENT",
        "SELECT fare FROM trips ORDER BY fare LIMIT 1 OFFSET 1",
        "SELECT fare FROM trips USING SAMPLE 1",
        "SELECT fare FROM trips ORDER BY fare NULLS FIRST",
        "SELECT order_, sum(fare) FROM trips GROUP BY ROLLUP (order_)",
        "SELECT * EXCLUDE (fare) FROM trips",
        "SELECT fare FROM trips QUALIFY row_number() OVER () = 1",
        "SELECT fare FROM trips UNION SELECT 1",
        "SELECT a.fare FROM trips a JOIN trips b ON a.order_ = b.order_",
    ],
)
def test_sql_that_a_query_cannot_hold_does_not_fit(trips, sql):
    assert query_from_sql(trips, sqlglot.parse_one(sql, read="duckdb")) is None


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM trips WHERE start >= DATE '2024-03-01' - INTERVAL 1 DAY",
        "SELECT order_, sum(fare) AS fare FROM trips GROUP BY 1 HAVING count(*) > 1 ORDER BY fare DESC LIMIT 1",
        "SELECT year(t.start) AS y, avg(t.fare) FROM trips t GROUP BY y ORDER BY 1",
        "SELECT DISTINCT order_ FROM trips ORDER BY order_",
        "SELECT trip_id FROM trips WHERE fare > (SELECT avg(fare) FROM trips)",
    ],
)
def test_simple_sql_becomes_a_query_with_the_same_rows(trips, sql):
    query = query_from_sql(trips, sqlglot.parse_one(sql, read="duckdb"))
    assert trips.fetch(compile_query(trips, query).visible) == trips.fetch(sql)


def test_any_number_of_changes_keeps_all_that_was_asked():
    query = Query(table="t", show="sum(amount)", by="vendor", where="team = 'Red'")
    query = changes.ranked(changes.narrowed(query, "during(day, '2024')"), 3)
    query = changes.narrowed(changes.narrowed(changes.with_function(query, "median"), "team = 'Blue'"), "amount > 5")
    query = changes.narrowed(changes.narrowed(query, "amount < 90"), "during(day, '2025')")
    assert query == Query(
        table="t",
        show="median(amount)",
        by="vendor",
        where="team = 'Blue' AND amount > 5 AND amount < 90 AND during(day, '2025')",
        order="median(amount) DESC",
        limit=3,
    )
