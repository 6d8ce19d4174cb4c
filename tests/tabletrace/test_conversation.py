"""The Python API: saving, definitions and re-running."""

import tempfile
from pathlib import Path

import pytest

from tabletrace import Conversation, TabletraceError

from ..conftest import actions, sales_chat
from ..scripted import ToolModel, use


def test_a_saved_conversation_reopens_whole_and_goes_on(sales):
    with sales_chat(save=True) as chat:
        first = chat.ask("revenue by month in the north")
        with pytest.raises(TabletraceError, match="in use"):
            Conversation.open(chat.id)
    with Conversation.open(chat.id) as reopened:
        assert reopened.turns[0].events == first.events
        assert reopened.turns[0].table.equals(first.table)
        assert reopened.ask("and the south?").table.iloc[:, 1].sum() == pytest.approx(
            sales[sales.region == "South"].revenue.sum()
        )


def test_a_turn_cut_short_by_a_crash_shows_as_interrupted(tmp_path):
    with sales_chat(save=True) as chat:
        chat.ask("total revenue")
    events = tmp_path / "home" / "conversations" / chat.id / "turns.jsonl"
    events.write_bytes(events.read_bytes()[:-30])
    with Conversation.open(chat.id) as reopened:
        reopened.ask("total revenue")
    with Conversation.open(chat.id) as reopened:
        assert [turn.status for turn in reopened.turns] == ["stopped", "answered"]


def test_an_unsaved_conversation_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with sales_chat() as chat:
        chat.ask("total revenue")
        assert list(tmp_path.iterdir())
    assert list(tmp_path.iterdir()) == []


def test_misuse_gets_a_clear_error():
    with pytest.raises(TabletraceError, match="not a model"):
        Conversation("gpt")
    with pytest.raises(TabletraceError, match="no saved conversation"):
        Conversation.open(str(Path("..") / "x"))
    with Conversation("builtin") as chat:
        assert chat.ask("total revenue").status == "declined"
        with pytest.raises(TabletraceError, match="not a mode"):
            chat.ask("total revenue", mode="swarm")
    with pytest.raises(TabletraceError, match="closed"):
        chat.ask("total revenue")


def test_a_definition_is_validated_used_and_named(sales):
    with sales_chat() as chat:
        with pytest.raises(TabletraceError, match="cancelled"):
            chat.define("core", "revenue without cancelled orders")
        assert chat.ask("define core revenue as revenue without groceries").status == "answered"
        chat.define("big tickets", "revenue over 3000")
        turn = chat.ask("core revenue in the west")
        assert turn.table.iat[0, 0] == pytest.approx(
            sales.query("region == 'West' and product_category != 'Groceries'").revenue.sum()
        )
        assert "core revenue" in turn.notes[0]
        assert chat.ask("how many big tickets").table.iat[0, 0] == (sales.revenue > 3000).sum()


def test_a_model_that_ignores_a_definition_is_flagged():
    model = ToolModel(replies=[use("sql", query="SELECT sum(revenue) FROM sales"), "Here.", "Here."])
    with sales_chat(model) as chat:
        chat.define("revenue", "excluding groceries")
        assert "Groceries" in chat.ask("total revenue").warnings[0]
    assert '"revenue" means CASE WHEN' in model.prompts[0][0].text


@pytest.mark.parametrize(
    ("step", "warnings"),
    [
        (use("aggregate", where='"big tickets"'), 0),
        (use("sql", query="SELECT count(*) FROM sales WHERE revenue > 3000"), 0),
        (use("aggregate"), 1),
    ],
)
def test_a_model_may_use_a_named_condition_by_name_or_written_out(step, warnings):
    with sales_chat(ToolModel(replies=[step, "Here.", "Here."])) as chat:
        chat.define("big tickets", "revenue > 3000")
        assert len(chat.ask("how many big tickets").warnings) == warnings


def test_an_edit_flows_to_later_steps_the_chart_and_the_answer_with_no_model(sales):
    steps = [
        use("filter", where="region = 'North'"),
        use("sql", query="SELECT product_category, sum(revenue) FROM r1 GROUP BY 1"),
    ]
    east = sales[sales.region == "East"].groupby("product_category").revenue.sum()
    with sales_chat(ToolModel(replies=[*steps, "Old prose."]), save=True) as chat:
        turn = chat.ask("revenue by category in the north")
        restyled = chat.rerun(turn, 3, kind="pie")
        assert (restyled.answer, restyled.charts[0].kind) == ("Old prose.", "pie")
        with pytest.raises(TabletraceError, match="read-only"):
            chat.rerun(restyled, 1, sql="DELETE FROM sales")
        edited = chat.rerun(restyled, 1, sql="SELECT * FROM sales WHERE region = 'East'")
        assert f"{east.max():,.2f}" in edited.answer
        assert {name: float(total) for name, total in edited.charts[0].rows} == pytest.approx(east.to_dict())
        assert (edited.usage.calls, edited.warnings, [action.tool for action in actions(edited)]) == (
            0,
            [],
            ["sql", "sql", "chart"],
        )
    with Conversation.open(chat.id) as reopened:
        assert [turn.answer for turn in reopened.turns] == [edited.answer]
