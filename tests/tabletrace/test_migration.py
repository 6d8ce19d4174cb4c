"""A conversation that the last release of format 1 stored, over the orders to June below and three customers."""

import io
import os
from pathlib import Path

import pytest

from tabletrace import Conversation
from tabletrace.query import computed_column
from tabletrace.storage import migration
from tabletrace.storage.store import Store
from tabletrace.workspace import Cleaning, editing

from ..conftest import actions
from .test_storage import unpacked

ARCHIVE = "format_1_questions.tar.xz"
TO_JULY = """Order ID,Date,Product,Region,customer_id,Units,Revenue,Cost,Status
1,2025-04-03,Desk,North,1,2,400,250,Paid
2,2025-04-14,Lamp,South,2,5,100,40,Paid
3,2025-04-28,Chair,North,3,1,150,90,Cancelled
4,2025-05-02,Desk,South,1,1,200,120,Paid
5,2025-05-13,Lamp,North,2,3,60,30,Paid
6,2025-05-30,Chair,South,3,4,600,380,Paid
7,2025-06-04,Desk,North,2,3,620,370,Paid
8,2025-06-17,Lamp,South,1,2,40,20,Cancelled
9,2025-06-30,Chair,North,3,2,310,170,Paid
10,2025-07-10,Lamp,South,1,40,1100,500,Paid
11,2025-07-31,Lamp,North,2,1,20,10,Paid
"""
WINNER = "which product has the highest revenue, and what is its average cost by region"
TWO_PARTS = "How much revenue came from the South region, and what is the median revenue?"
REPORT = "analyse revenue in orders"
NO_SINGLE_QUERY = [
    "histogram of revenue",
    "does revenue correlate with units",
    WINNER,
    "which products have never been cancelled",
    "customers with no cancelled orders",
    TWO_PARTS,
    REPORT,
    "which of those average over 3?",
]
OLD_PERIOD = "“this month” still means the period that it meant in the earlier data. Ask the question anew."


def asked(chat, question):
    return next(turn for turn in chat.turns if turn.question == question)


def cells(turn):
    """Dates as months, and no blanks."""
    rows = turn.table.astype(object).where(turn.table.notna(), None).values.tolist()
    return [[f"{cell:%Y-%m}" if hasattr(cell, "month") else cell for cell in row] for row in rows]


@pytest.fixture
def stored(tmp_path):
    return unpacked(ARCHIVE, tmp_path / "home")


@pytest.fixture
def chat(stored):
    with Conversation.open(stored["id"], "builtin") as opened:
        yield opened


@pytest.fixture(scope="module")
def july(tmp_path_factory):
    home, file = tmp_path_factory.mktemp("july"), io.BytesIO(TO_JULY.encode())
    file.name = "july.csv"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TABLETRACE_HOME", str(home))
        patch.chdir(home)
        with Conversation.open(unpacked(ARCHIVE, home)["id"], "builtin") as old:
            replay = old.replay(old.match([file]))
    with replay.conversation as fresh:
        yield fresh


def test_each_turn_gets_the_query_that_gives_its_figures(chat):
    assert [turn.question for turn in chat.turns if not turn.query] == NO_SINGLE_QUERY
    assert not any(turn.out_of_date for turn in chat.turns)
    reshaped = ("what share of revenue came from the North", "revenue growth this month")
    for turn in [turn for turn in chat.turns if turn.query and turn.question not in reshaped]:
        assert cells(chat.query(turn.query)) == [pytest.approx(row) for row in cells(turn)], turn.question
    share, growth = (cells(chat.query(asked(chat, question).query)) for question in reshaped)
    assert share == [pytest.approx([100 * 1540 / 2480, 1540, 2480])]
    assert growth[-1] == pytest.approx(["2025-06", 970, 110, 100 * 110 / 860])


def test_definitions_the_computed_column_and_open_ended_dates_work(chat):
    assert cells(chat.query('sum("net revenue")')) == [[2290]]
    assert cells(chat.query(["sum(units)", "sum(profit)"], where='"big orders"')) == [[11, 760]]
    assert cells(chat.ask("total units of big orders")) == [[11]]
    assert cells(chat.query("sum(credit)", where="during(contract_end, 'this month')")) == [[20]]


def test_a_report_gets_its_sections(chat):
    (lead, opening), (findings, _), *others = asked(chat, REPORT).ending.parts()
    assert opening.startswith("Desk leads by total Revenue, with 1,220.")
    assert (findings.heading, others[-1][0].heading) == ("Key findings", "Steps")
    assert sorted(lead.results + findings.results) == sorted(asked(chat, REPORT).ending.results)


def test_every_turn_can_be_refreshed(chat):
    merge = Cleaning(operation="merge_labels", columns=["product"], labels=["Lamp"], value="Chair")
    editing.clean(chat._workspace, "orders", merge, computed_column)
    fresh = {turn.question: chat.rerun(turn) for turn in list(chat.turns)}
    assert {(turn.status, turn.out_of_date) for turn in fresh.values()} == {("answered", False)}
    assert cells(fresh["total profit by product"]) == [["Chair", 530], ["Desk", 480]]
    assert cells(fresh["top product by revenue in each region"]) == [["North", "Desk", 1020], ["South", "Chair", 740]]
    # It reads the result of the turn before, in which Lamp passed. Chair now averages 17 / 6.
    assert cells(fresh["which of those average over 3?"]) == []
    assert fresh[REPORT].answer.startswith("The top product by revenue over the whole time is Chair, with 1,260 ")


def test_an_edit_and_a_follow_up_are_kept(chat):
    north = asked(chat, "total revenue in the North")
    assert actions(north)[0].arguments == {"source": "orders", "where": "region = 'North'"}
    south = chat.rerun(north, 1, where="region = 'South'")
    assert cells(south) == [[940]]
    assert cells(chat.query(south.query, by="product")) == [["Chair", 600], ["Desk", 200], ["Lamp", 140]]
    chat.close()
    with Conversation.open(chat.id) as again:
        assert asked(again, north.question).query == south.query


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("total revenue in the North", [[1560]]),
        ("total revenue in the North or with units over 4", [[2760]]),
        ("revenue by month", [["2025-04", 650], ["2025-05", 860], ["2025-06", 970], ["2025-07", 1120]]),
        ("share of revenue by region", [["South", 2040, 2040 / 36], ["North", 1560, 1560 / 36]]),
        ("what share of revenue came from the North", [[1560 / 36, 1560, 3600]]),
        ("the top product and its revenue by region", [["North", "Desk", 1020], ["South", "Lamp", 1240]]),
        ("top 2 orders by revenue", [[10, 1100], [7, 620]]),
        ("revenue by segment", [["Trade", 1860], ["Retail", 1740]]),
        ("customers with no cancelled orders", [["Bruno"]]),
        ("pie chart of revenue by product", [["Lamp", 1320], ["Desk", 1220], ["Chair", 1060]]),
        ("net revenue by region", [["South", 2000], ["North", 1410]]),
        ("total profit by product", [["Lamp", 720], ["Desk", 480], ["Chair", 420]]),
        ("which products have average revenue above 360", [["Desk", 1220 / 3]]),
        ("which region has the highest 90th percentile of revenue", [["South", 900]]),
        ("which of those average over 3?", [["Lamp"]]),
        # Against June's average it would be 5.
        ("how many orders had revenue above average", [[4]]),
        ("total revenue this month", [[1120]]),
        ("revenue in the last 2 months", [[2090]]),
    ],
)
def test_a_replay_works_the_answer_out_anew(july, question, rows):
    turn = asked(july, question)
    assert (cells(turn), turn.warnings) == ([pytest.approx(row) for row in rows], [])


def test_a_replay_keeps_changes_hand_offs_and_reports(july):
    assert {turn.status for turn in july.turns} == {"answered"}
    assert cells(asked(july, "monthly revenue growth"))[-1] == pytest.approx(["2025-07", 1120, 150, 100 * 150 / 970])
    two_parts = asked(july, TWO_PARTS)
    assert [result.preview for result in two_parts.results] == [[[2040]], [[200]], [[200]]]
    assert [event.to for event in two_parts.events if event.type == "handoff"] == [
        "segment_analyst",
        "statistics_analyst",
    ]
    assert asked(july, REPORT).answer.startswith("The top product by revenue over the whole time is Lamp, with 1,320 ")


def test_a_replay_warns_of_each_frozen_value_whose_meaning_was_not_recovered(july):
    frozen = "A step still uses {}, which came from the earlier data. Ask the question anew."
    assert {turn.question: turn.warnings for turn in july.turns if turn.warnings} == {
        WINNER: [frozen.format("Desk")],
        "revenue growth this month": [OLD_PERIOD],
        "how many orders had cost above average": [frozen.format("163.33")],
        "total units this month": [OLD_PERIOD],
    }


class Crash(BaseException):
    pass


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (migration, "open_workspace"),
        (migration, "_migrate_turn"),
        (migration._Queries, "save"),
        (os, "fsync"),
        (Store, "update"),
        (Path, "unlink"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_migration_that_was_cut_short_starts_again(stored, tmp_path, monkeypatch, owner, step):
    def crash(*_, **__):
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, crash)
        with pytest.raises(Crash):
            Conversation.open(stored["id"])
    with Conversation.open(stored["id"], "builtin") as chat:
        assert [turn.answer for turn in chat.turns] == [answer for answer, *_ in stored["turns"]]
        assert [turn.question for turn in chat.turns if not turn.query] == NO_SINGLE_QUERY
        assert asked(chat, "total revenue this month").query.where == "during(date, 'this month')"
        assert cells(chat.ask("total net revenue")) == [[2290]]
    assert [path.name for path in (tmp_path / "home").rglob("*.jsonl")] == ["turns.jsonl"]


def test_history_lists_and_searches_a_conversation_without_migrating_it(stored, tmp_path):
    (saved,) = Conversation.saved("cancelled Bruno")
    assert (saved.title, saved.questions, saved.problem) == ("Second quarter", len(stored["turns"]), "")
    assert [path.name for path in (tmp_path / "home").rglob("*.jsonl")] == ["events.jsonl"]
