"""A turn keeps its query, and follow-ups, edits, Refresh and replay work from that."""

import io

import pytest

from tabletrace import Conversation, TabletraceError
from tabletrace.agent import forget
from tabletrace.query import computed_column
from tabletrace.workspace import Cleaning, editing

from ..conftest import chat_over

EXPENSES = """date,department,category,vendor,amount
2023-11-05,Marketing,Travel,Acme,900
2024-01-10,Marketing,Travel,Acme,100
2024-01-20,Marketing,Software,Bolt,250
2024-02-11,Finance,Software,Acme,400.50
2024-02-15,Finance,Software,Bolt,30.25
2024-03-09,Finance,Travel,Core,70
2024-03-12,Finance,Software,Acme,20
2024-04-18,Sales,Travel,Dune,10
2024-05-21,Finance,Software,Core,60
2024-06-30,Finance,Software,Acme,80
"""
JUNE = "date,product,revenue\n2025-05-01,Tea,10\n2025-05-31,Jam,20\n2025-06-01,Tea,50\n2025-06-30,Jam,32\n"
JULY = JUNE + "2025-07-01,Jam,100\n2025-07-31,Tea,12\n"
SHOP = {
    "orders": "order_id,customer_id,status,amount\n1,1,Paid,10\n2,2,Cancelled,20\n3,2,Paid,40\n4,3,Canceled,80\n",
    "customers": "customer_id,country\n1,Peru\n2,Chad\n3,Peru\n",
    "statuses": "status,stage\nPaid,Closed\nCancelled,Lost\nCanceled,Lost\n",
}


def rows(turn):
    return turn.table.to_numpy().tolist()


def newer(text):
    return [io.BytesIO(text.encode())]


def test_a_follow_up_builds_on_the_edited_filter():
    with chat_over("builtin", expenses=EXPENSES) as chat:
        turn = chat.ask("total amount for Marketing")
        edited = chat.rerun(turn, 1, where="department = 'Finance'")
        assert (rows(turn), rows(edited), edited.query.where) == ([[1250]], [[660.75]], "department = 'Finance'")
        assert rows(chat.ask("by category")) == [
            ["Software", 590.75],
            ["Travel", 70],
        ]


def test_nine_follow_ups_keep_all_that_was_asked_through_a_reopening():
    with Conversation("builtin", save=True) as chat:
        chat.load(*newer(EXPENSES), name="expenses.csv")
        chat.ask("total amount by vendor")
    steps = [
        ("in 2024", [["Acme", 600.5], ["Bolt", 280.25], ["Core", 130], ["Dune", 10]]),
        ("top 3", [["Acme", 600.5], ["Bolt", 280.25], ["Core", 130]]),
        ("median instead", [["Bolt", 140.125], ["Acme", 90], ["Core", 65]]),
        ("only Marketing", [["Bolt", 250], ["Acme", 100]]),
        ("and Finance?", [["Acme", 80], ["Core", 65], ["Bolt", 30.25]]),
        ("just software", [["Acme", 80], ["Core", 60], ["Bolt", 30.25]]),
        ("only amounts under 100", [["Core", 60], ["Acme", 50], ["Bolt", 30.25]]),
        ("total instead", [["Acme", 100], ["Core", 60], ["Bolt", 30.25]]),
        ("top 2", [["Acme", 100], ["Core", 60]]),
    ]
    with Conversation.open(chat.id, "builtin") as chat:
        for question, expected in steps:
            turn = chat.ask(question)
            assert turn.status == "answered", (question, turn.options)
            assert rows(turn) == expected


@pytest.mark.parametrize(
    ("question", "june", "july"),
    [
        ("how many rows had revenue above average", 2, 2),
        ("total revenue of rows with revenue above average", 82, 150),
        ("total revenue this month", 82, 112),
        ("top product by revenue > and its total revenue?", 60, 152),
    ],
)
def test_a_replay_works_out_averages_periods_and_leaders_anew(question, june, july):
    with chat_over("builtin", ytd=JUNE) as chat:
        assert rows([chat.ask(part) for part in question.split(" > ")][-1]) == [[june]]
        replay = chat.replay(chat.match(newer(JULY)))
    with replay.conversation as later:
        assert (rows(later.turns[-1]), later.turns[-1].warnings) == ([[july]], [])


def test_a_bad_query_raises_its_cause_and_leaves_no_turn():
    with chat_over("builtin", ytd=JUNE) as chat:
        with pytest.raises(TabletraceError, match=r"no column 'revenu'.*revenue"):
            chat.query("sum(revenu)")
        with pytest.raises(TabletraceError, match=r"no column 'revenu'.*revenue"):
            chat.define("takings", "sum(revenu)")
        with pytest.raises(TabletraceError, match="single or supervisor"):
            chat.query("sum(revenue)", mode="plan")
        assert chat.turns == []


def test_an_answer_goes_out_of_date_only_with_a_definition_that_it_used():
    with chat_over("builtin", **SHOP) as chat:
        chat.define("paid", "sum(amount) filter (where status = 'Paid')")
        chat.define("doubled", "2 * paid")
        chat.define("largest", "max(amount)")
        direct, nested, plain = map(chat.query, ["paid", "doubled", "sum(amount)"])
        chat.define("largest", "min(amount)")
        forget(chat._workspace, "largest")
        chat.define("paid", "sum(amount) filter (where status = 'Paid')")
        assert [turn.out_of_date for turn in (direct, nested, plain)] == [False, False, False]
        chat.define("paid", "sum(amount) filter (where status <> 'Cancelled')")
        assert [turn.out_of_date for turn in (direct, nested, plain)] == [True, True, False]
        refreshed = chat.rerun(nested)
        assert (rows(nested), rows(refreshed), refreshed.out_of_date) == ([[100]], [[260]], False)
        forget(chat._workspace, "paid")
        assert [turn.out_of_date for turn in (refreshed, plain)] == [True, False]


def test_an_answer_goes_out_of_date_only_with_a_relationship_that_it_used():
    with chat_over("builtin", **SHOP) as chat:
        workspace = chat._workspace
        other = editing.link(workspace, "orders", "status", "statuses", "status")
        used = editing.link(workspace, "orders", "customer_id", "customers", "customer_id")
        joined, plain = chat.query("sum(amount)", by="country"), chat.query("sum(amount)")
        editing.unlink(workspace, other)
        assert (rows(joined), joined.out_of_date) == ([["Peru", 90], ["Chad", 60]], False)
        editing.unlink(workspace, used)
        assert (joined.out_of_date, plain.out_of_date) == (True, False)
        editing.link(workspace, "orders", "order_id", "customers", "customer_id")
        assert (joined.out_of_date, plain.out_of_date) == (True, False)
        assert rows(chat.rerun(joined))[-2:] == [["Peru", 50], ["Chad", 20]]


def test_a_definition_follows_its_label_into_a_merge():
    with chat_over("builtin", orders=SHOP["orders"]) as chat:
        chat.define("lost", "sum(amount) filter (where status = 'Canceled')")
        turn = chat.query("lost")
        merge = Cleaning(operation="merge_labels", columns=["status"], labels=["Canceled"], value="Cancelled")
        editing.clean(chat._workspace, "orders", merge, computed_column)
        assert (rows(turn), rows(chat.rerun(turn)), rows(chat.query("lost"))) == ([[80]], [[100]], [[100]])


def test_shares_of_mixed_signs_give_the_amounts_and_say_why():
    with chat_over("builtin", shops="shop,profit\nAsh,120\nElm,-100\nAsh,30\nOak,10\n") as chat:
        turn = chat.query("share(sum(profit))", by="shop")
        assert dict(zip(turn.table["shop"], turn.table["Total profit"], strict=True)) == {
            "Ash": 150,
            "Oak": 10,
            "Elm": -100,
        }
        assert "%" not in turn.answer
        assert (
            "Some of the amounts are negative and some positive, so their shares of the total mean nothing."
            in turn.notes
        )


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("product,revenue_usd", ["Tea,900", "Jam,700"], {"revenue_usd": "revenue"}),
        ("product,turnover", ["Tea,15", "Jam,45"], {"turnover": "revenue"}),
        ("product,x", ["Tea,10", "Jam,20", "Tea,50", "Jam,32"], {"x": "revenue"}),
        ("revenue,line", ["15,Tea", "45,Jam"], {"line": "product"}),
        ("product,returns", ["Tea,15", "Jam,45"], {}),
        ("product,total", ["Tea,9000", "Jam,7000"], {}),
        ("region,revenue", ["North,15", "South,45"], {}),
    ],
)
def test_a_rename_is_proposed_from_name_and_values_and_never_from_position(header, cells, expected):
    with chat_over("builtin", ytd=JUNE) as chat:
        (match,) = chat.match(newer(f"date,{header}\n" + "".join(f"2025-07-01,{row}\n" for row in cells)))
        assert match.rename == expected


def test_a_column_of_years_is_its_own_yearly_period():
    with chat_over("builtin", t="year,amount\n2023,1\n2024,2\n2024,4\n") as chat:
        assert rows(chat.query("sum(amount)", by="period(year, 'year')")) == [[2023, 1], [2024, 6]]
