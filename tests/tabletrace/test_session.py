"""What the pages do to a conversation, without a browser."""

import io
import json
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tabletrace.agent import ModelChoice
from tabletrace.hosting import OWNER, Registry
from tabletrace.query import computed_column
from tabletrace.settings import Settings
from tabletrace.workspace import STORED_ROWS, Cleaning, editing, open_workspace
from tabletrace.workspace.catalog.copying import copy_workspace

from ..conftest import add_table, call, chat_over

SHOP = "Item,Buyer,Amount\nbolt,Zebulon,1\nbolt,Zebulon,1\nnut,Yola,5\n"
BOTH = [("single", None), ("supervisor", None)]


def named(name, text):
    file = io.BytesIO(text.encode())
    file.name = name
    return file


def idle(session):
    while session.busy:
        time.sleep(0.01)
    return session


@pytest.fixture
def registry():
    shared = Registry(Settings())
    yield shared
    for session in shared.of(OWNER):
        shared.close(session)


@pytest.fixture
def session(registry):
    created = registry.create(OWNER)
    created.chat.load(named("shop.csv", SHOP))
    return created


def reopened(registry, session):
    registry.close(session)
    return registry.open(OWNER, session.id)


def compared(session, question, sides=BOTH):
    session.compare(question, sides)
    return [turn.answer for turn in idle(session).comparison.turns]


def test_a_click_on_a_table_that_has_changed_since_does_nothing(session):
    for name in "xy":
        editing.clean(
            session.workspace, "shop", Cleaning(operation="add_column", name=name, value="amount"), computed_column
        )
    shown = session.workspace.tables["shop"]
    session.undo_step(shown, 0)
    idle(session).undo_step(shown, 0)
    idle(session).clean_table(shown, Cleaning(operation="remove_duplicates"))
    idle(session).remove_table(shown)
    assert [step.cleaning.name for step in idle(session).workspace.tables["shop"].steps] == ["y"]
    assert session.problems == []


def test_edits_to_a_plan_are_saved(registry, session):
    turn = session.chat.draft_plan("analyse the amounts")
    first = turn.plan.steps[0]
    session.edit_plan(turn, lambda plan: plan.add("median amount"))
    session.edit_plan(turn, lambda plan: plan.drop(first.id))
    session = reopened(registry, session)
    (turn,) = session.chat.turns
    assert (turn.plan.steps[-1].objective, first in turn.plan.steps) == ("median amount", False)
    session.start_plan(turn)
    assert ". Median amount\n" in idle(session).chat.turns[0].answer


def test_a_replays_changes_are_saved_with_both_conversations(registry, session):
    session.chat.ask("total amount")
    session.propose([named("later.csv", SHOP.replace("5", "12"))])
    idle(session).start_replay()
    idle(session).propose([named("other.csv", "a,b\nx,1\n")])
    for saved in list(registry.of(OWNER)):
        assert reopened(registry, idle(saved)).replayed.turns[0].changes == ["Total Amount: 7 → 14 (+100%)"]
    assert len(registry.of(OWNER)) == 2


def test_each_side_of_a_comparison_changes_only_its_own_copy(registry, session):
    assert ["Rows: 3 to 2" in text for text in compared(session, "remove duplicates")] == [True, True]
    copies = [session.workspace_of(turn).folder for turn in session.comparison.turns]
    compared(session, "define core as amount without nut")
    assert (session.workspace.tables["shop"].rows, session.workspace.definitions, session.chat.turns) == (3, [], [])
    copies += [session.workspace_of(turn).folder for turn in session.comparison.turns]
    assert ([copy.exists() for copy in copies], session.comparison.out_of_date) == ([False, False, True, True], False)
    session.chat.ask("remove duplicates")
    assert session.comparison.out_of_date
    registry.close(session)
    assert not any(copy.exists() for copy in copies)


def test_a_comparison_knows_the_definitions_and_the_earlier_turns(session):
    session.chat.define("core", "amount without nut")
    assert ["is 2" in text for text in compared(session, "total core")] == [True, True]
    session.chat.ask("total amount for bolt")
    assert compared(session, "and nut?") == ["Total Amount is 5 where Item is nut."] * 2


def test_a_comparison_keeps_hidden_columns_from_the_model(session, server):
    session.chat.withhold([("shop", "Buyer")])
    model = ModelChoice("openai", "big", f"{server.url}/v1", protocol="native")
    server.replies += [("sql", {"query": "FROM shop"}), "Bolts and nuts."]
    assert compared(session, "what is there?", [("single", model)]) == ["Bolts and nuts."]
    assert ("bolt" in json.dumps(server.requests), "Zebulon" in json.dumps(server.requests)) == (True, False)


def test_a_copy_has_the_same_rows_and_knowledge_and_the_original_stays_locked(workspace, tmp_path):
    rows = "".join(f"{at},{'bolt' if at % 2 else 'nut'},{at}.25,2025-01-02 03:04:05\n" for at in range(STORED_ROWS + 5))
    add_table(workspace, "orders.csv", "Order,Item,Amount,At\n" + rows)
    add_table(workspace, "items.csv", "Item,Maker\nbolt,Ax\nbolt,Ax\nnut,By\n")
    editing.clean(workspace, "items", Cleaning(operation="remove_duplicates"), computed_column)
    editing.link(workspace, "orders", "item", "items", "item")
    editing.withhold(workspace, [("items", "maker")], send_values=False)
    for query in ("FROM orders", "FROM r1 WHERE amount > 1", "SELECT sum(amount) AS total FROM r2"):
        call(workspace, "sql", query=query)
    assert [result.stored for result in workspace.results.values()] == [False, False, True]
    (tmp_path / "copy").mkdir()
    copy_workspace(workspace, tmp_path / "copy")
    with closing(open_workspace(tmp_path / "copy")) as copy:
        assert (copy.knowledge, copy.names) == (workspace.knowledge, workspace.names)
        for name in workspace.names:
            assert copy.read(f"FROM {name}") == workspace.read(f"FROM {name}")
        editing.undo(copy, "items", 0, computed_column)
        assert (copy.tables["items"].rows, workspace.tables["items"].rows) == (3, 2)
    opening = f"import duckdb; duckdb.connect({str(workspace.folder / 'data.duckdb')!r})"
    assert "lock" in subprocess.run([sys.executable, "-c", opening], capture_output=True, text=True).stderr


def test_a_supervisors_turn_keeps_its_hand_offs_when_it_is_run_again():
    def of(turn, kind):
        return [event for event in turn.events if event.type == kind]

    def outline(turn):
        return [event.type for event in turn.events if event.type in ("handoff", "action", "report")]

    with chat_over("builtin", shop=SHOP + "pin,Xav,3\n") as chat:
        asked = chat.ask("amount by item", "supervisor")
        assert outline(asked) == ["handoff", "action", "report", "action"]
        redrawn = chat.rerun(asked, 2, kind="pie")
        assert (redrawn.charts[0].kind, of(redrawn, "report")) == ("pie", of(asked, "report"))
        chat.ask("remove duplicates")
        refreshed = chat.rerun(redrawn)
        edited = chat.rerun(refreshed, 1, sql="SELECT item, max(amount) AS total_amount FROM shop GROUP BY 1")
        for turn in (redrawn, refreshed, edited):
            assert (outline(turn), of(turn, "handoff")) == (outline(asked), of(asked, "handoff"))
        for turn in (refreshed, edited):
            assert of(turn, "report")[0].text == of(turn, "observation")[0].summary != of(asked, "report")[0].text
