"""What the catalog knows about a column changes the figure, says so, and gives way to raw()."""

import pytest

from tabletrace.workspace import QueryError, editing

from ..conftest import add_table
from .tables import result_of, rows

BALANCES = (
    "date,account,balance\n2025-01-31,Current,10\n2025-01-31,Savings,20\n2025-02-28,Current,11\n2025-02-28,Savings,25\n"
)
LEDGER = "date,amount,balance\n2025-01-03,-5,102\n2025-01-03,7,107\n2025-01-02,-20,100\n2025-01-01,120,120\n"
INVOICES = (
    "invoice,date,customer,balance\nA1,2025-01-01,Ann,5\nA2,2025-01-09,Bo,7\nA3,2025-02-01,Ann,2\nA4,2025-02-11,Bo,1\n"
)
CAMPAIGNS = "channel,clicks,conversions,conversion_rate\nEmail,10,5,50%\nEmail,990,99,10%\nSearch,500,100,20%\n"
PAYMENTS = "amount,currency,quantity\n10.50,USD,1\n1000,JPY,2\n4.50,USD,3\n"
PEOPLE = "country,visitors\nArdia,7\nBelmar,5\nWorld,12\n"
CITIES = "city,amount\nLeeds,1\nleeds,2\nLEEDS ,3\nYork,5\n"
MONTHS = "month,revenue\nApr,1\nFeb,2\nMar,4\nJan,8\n"
LINES = "amount,debit_credit\n10,Credit\n3,Debit\n2,Debit\n"


@pytest.mark.parametrize(
    ("table", "parts", "expected", "said"),
    [
        (BALANCES, {"show": "overall(balance)"}, [(36,)], "latest date of each account"),
        (
            BALANCES,
            {"show": "balance", "by": "period(date, 'month')"},
            [("2025-01-01", 30), ("2025-02-01", 36)],
            "latest",
        ),
        (LEDGER, {"show": "overall(balance)"}, [(102,)], "latest date"),
        (
            CAMPAIGNS,
            {"show": "conversion_rate", "by": "channel"},
            [("Search", 20), ("Email", 10.4)],
            "total conversions over total clicks",
        ),
        (PAYMENTS, {"show": "sum(amount)"}, [("JPY", 1000), ("USD", 15)], "several currencies"),
        (
            PAYMENTS,
            {"show": "amount", "order": "amount desc", "limit": 1},
            [(1000, "JPY"), (10.5, "USD")],
            "several currencies",
        ),
        (PEOPLE, {"show": "sum(visitors)"}, [(12,)], "World is the sum of the others"),
        (
            PEOPLE,
            {"show": ["country", "visitors"], "order": "visitors desc", "limit": 1},
            [("Ardia", 7)],
            "World is the sum",
        ),
        (CITIES, {"show": "sum(amount)", "by": "city"}, [("Leeds", 6), ("York", 5)], "counted as one"),
        (CITIES, {"show": "count(distinct city)"}, [(2,)], "counted as one"),
        (LINES, {"show": "sum(net(amount))"}, [(5,)], "Credit less Debit"),
    ],
)
def test_a_rule_applies_and_is_stated(workspace, table, parts, expected, said):
    add_table(workspace, "t.csv", table)
    assert rows(workspace, **parts) == expected
    assert said in " ".join(result_of(workspace, **parts).notes)


@pytest.mark.parametrize(
    ("table", "parts", "expected"),
    [
        (INVOICES, {"show": "overall(balance)"}, [(15,)]),
        (BALANCES, {"show": "sum(raw(balance))"}, [(66,)]),
        (BALANCES, {"show": "sum(balance)", "where": "during(date, '2025-02')"}, [(36,)]),
        (PAYMENTS, {"show": "sum(raw(amount))"}, [(1015,)]),
        (PAYMENTS, {"show": "sum(quantity)"}, [(6,)]),
        (PAYMENTS, {"show": "sum(amount)", "where": "currency = 'USD'"}, [(15,)]),
        (PEOPLE, {"show": "sum(visitors)", "where": "country = 'World'"}, [(12,)]),
        (PEOPLE, {"show": "sum(raw(visitors))"}, [(24,)]),
        ("team,points\nRed,1\nBlue,2\nGrey,3\nGreen,6\n", {"show": "sum(points)"}, [(12,)]),
        (CITIES, {"show": "count(distinct raw(city))"}, [(4,)]),
        (MONTHS, {"show": "revenue", "by": "month"}, [("Jan", 8), ("Feb", 2), ("Mar", 4), ("Apr", 1)]),
        (MONTHS, {"show": "sum(revenue)", "where": "month between 'February' and 'April'"}, [(7,)]),
    ],
)
def test_no_rule_applies_without_evidence_or_against_an_explicit_request(workspace, table, parts, expected):
    add_table(workspace, "t.csv", table)
    result = result_of(workspace, **parts)
    assert (rows(workspace, **parts), result.notes, result.breaches) == (expected, [], [])


@pytest.mark.parametrize(
    ("table", "show", "breach"),
    [
        (BALANCES, "sum(balance)", "balance is a level at a date"),
        (CAMPAIGNS, "avg(conversion_rate)", "This is the average of the rows' conversion_rate"),
        (CAMPAIGNS, "sum(conversion_rate)", "conversion_rate is a rate"),
        ("order_id,amount\n7,1\n9,2\n", "sum(order_id)", "order_id is an id"),
    ],
)
def test_a_formula_that_goes_against_a_column_says_so(workspace, table, show, breach):
    add_table(workspace, "t.csv", table)
    (found,) = result_of(workspace, show=show).breaches
    assert found.startswith(breach)


def test_the_user_can_correct_what_a_column_is(workspace):
    add_table(workspace, "t.csv", BALANCES)
    before = result_of(workspace, show="overall(balance)")
    editing.correct(workspace, "t", "balance", "amount")
    assert (rows(workspace, show="overall(balance)"), workspace.is_current(before)) == ([(66,)], False)
    editing.correct(workspace, "t", "balance", "id")
    with pytest.raises(QueryError, match="is not an amount"):
        result_of(workspace, show="overall(balance)")


def test_tables_join_on_a_key_of_several_columns(workspace):
    add_table(workspace, "sales.csv", "store_id,month,revenue\n1,2025-01,1\n1,2025-02,2\n2,2025-01,4\n2,2025-02,8\n")
    add_table(
        workspace, "staff.csv", "store_id,month,manager\n1,2025-01,Ana\n1,2025-02,Cy\n2,2025-01,Cy\n2,2025-02,Ana\n"
    )
    assert rows(workspace, show="sum(revenue)", by="manager") == [("Ana", 9), ("Cy", 6)]
