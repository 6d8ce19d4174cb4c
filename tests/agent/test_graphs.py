"""The single agent and the supervisor, driven by a scripted model that calls tools."""

import json
import threading

import pytest
from langchain.messages import AIMessage

from tabletrace.query import computed_column
from tabletrace.workspace import Cleaning, editing

from ..conftest import actions, chat_over, observations, sales_chat
from ..scripted import ToolModel, use

NORTH = use("filter", "Only the North.", source="sales", where="region = 'North'")
SUM = ["sum(revenue)"]


@pytest.fixture
def north(sales):
    return f"{sales[sales.region == 'North'].revenue.sum():,.2f}"


def ask(replies, question="revenue in the North", mode="single"):
    model = ToolModel(replies=replies)
    with sales_chat(model) as chat:
        return chat.ask(question, mode), model


def test_one_result_feeds_the_next(north):
    turn, model = ask([NORTH, use("aggregate", "Add it up.", source="r1", show=SUM), f"The North made {north}."])
    kinds = [event.type for event in turn.events if event.type != "model_call"]
    assert kinds == ["question", *["thought", "action", "observation"] * 2, "answer"]
    assert (turn.status, turn.warnings, turn.usage.calls, f"{turn.table.iat[0, 0]:,.2f}") == ("answered", [], 3, north)
    assert "Result r1" in model.prompts[1][-1].text
    assert len(model.prompts[1][-1].text.splitlines()) < 10


def test_a_call_written_as_words_runs_once_and_its_quotation_is_no_second_call(north):
    arguments = {"show": ["sum(revenue)"], "where": "region = 'North'"}
    written = json.dumps({"name": "aggregate", "arguments": arguments})
    turn, _ = ask([f"{written}\nThe North made 150.", f"r1: {written}\n\nThe North made {north}."])
    assert (turn.answer, turn.warnings, turn.usage.calls) == (f"The North made {north}.", [], 2)


def test_mistakes_become_observations(north):
    broken = AIMessage("", invalid_tool_calls=[{"name": "filter", "args": "{oops", "id": "1", "error": None}])
    cut = use("sql", query="SELECT 1")
    cut.response_metadata["finish_reason"] = "length"
    wrong = [use("aggregate", by=["regoin"]), broken, use("top", n="many"), cut]
    turn, model = ask([*wrong, NORTH, NORTH, f"The North made {north}."])
    heard = [prompt[-1].text for prompt in model.prompts[1:]]
    for text, expected in zip(
        heard,
        ["nearest are region", "not valid JSON", "Bad arguments", "cut off", "Kept", "made already"],
        strict=True,
    ):
        assert expected in text
    assert (turn.status, turn.warnings) == ("answered", [])


def test_the_step_limit_ends_cleanly_and_keeps_the_trace(monkeypatch):
    monkeypatch.setenv("MAX_AGENT_STEPS", "2")
    turn, _ = ask([use("sql", query=f"SELECT {at} FROM sales") for at in range(4)])
    assert (turn.status, len(observations(turn))) == ("step_limit", 2)
    assert "did not finish" in turn.answer
    order = use("delegate", specialist="chart_designer", task="x", reason="y")
    turn, _ = ask([order, "Nothing.", order, "Nothing.", order, order], mode="supervisor")
    assert (turn.status, sum(event.type == "handoff" for event in turn.events)) == ("step_limit", 2)


def test_declining_and_asking_carry_no_warnings():
    declined, _ = ask([use("decline", reason="There is no cost column for 2019.")])
    asked, _ = ask([use("ask_user", question="Which year?", options=["2024", "2025"])])
    assert (declined.status, declined.warnings, asked.status, asked.options) == (
        "declined",
        [],
        "needs_clarification",
        ["2024", "2025"],
    )


def test_a_failing_draft_goes_back_once(north):
    mended, model = ask([NORTH, "The North made 123,456.", f"The North made {north}."])
    assert "123,456 is not in any result" in model.prompts[-1][-1].text
    assert mended.warnings == []
    stubborn, _ = ask([NORTH, "The North made 123,456.", "It made 123,456."])
    assert [(figure.text, bool(figure.fault)) for figure in stubborn.ending.figures] == [("123,456", True)]
    assert len(stubborn.warnings) == 1


def test_an_obvious_chart_comes_unasked_and_a_follow_up_sees_the_earlier_turn():
    model = ToolModel(replies=[use("aggregate", show=SUM, by=["region"]), "Here they are.", "Yes."])
    with sales_chat(model) as chat:
        assert [(chart.kind, chart.source_columns) for chart in chat.ask("revenue by region").charts] == [
            ("bar", ["region", "revenue"])
        ]
        chat.ask("is that all of them?")
    assert "[r1: SELECT region" in model.prompts[-1][2].text


def test_cleaning_is_offered_only_when_asked_for():
    turn, model = ask([use("clean", operation="remove_duplicates"), "Done."])
    assert observations(turn)[0].failed
    assert "clean" not in model.offered[0]
    assert "clean" in ask(["Done."], "remove the duplicates")[1].offered[0]


def test_the_supervisor_routes_to_two_specialists_in_turn(north, sales):
    median = f"{sales.revenue.median():,.3f}"
    replies = [
        use("aggregate", show=SUM),
        use("delegate", specialist="segment_analyst", task="Revenue in the North", reason="It needs a filter."),
        use("statistics", columns=["revenue"]),
        NORTH,
        f"r1 has {north}.",
        use("delegate", specialist="statistics_analyst", task="Median revenue", reason="It is a statistic."),
        use("statistics", source="sales", columns=["revenue"], statistics=["median"]),
        f"r2 has {median}.",
        f"The North made {north}, and the median revenue is {median}.",
    ]
    turn, model = ask(
        replies, "How much revenue came from the North region, and what is the median revenue?", "supervisor"
    )
    assert model.offered[0] == ["delegate", "decline", "ask_user"]
    assert set(model.offered[2]) == {"filter", "aggregate", "join", "lookup", "sql"}
    assert set(model.offered[6]) == {"statistics", "top", "analyse", "lookup", "sql"}
    assert [action.agent for action in actions(turn)] == ["segment_analyst"] * 2 + ["statistics_analyst"]
    assert [observation.failed for observation in observations(turn)] == [True, False, False]
    assert (turn.status, turn.warnings) == ("answered", [])


def test_stop_interrupts_a_running_query(monkeypatch):
    monkeypatch.setenv("QUERY_SECONDS", "3600")
    endless = use("sql", query="SELECT sum(hash(range)) FROM range(1000000000000)")
    with sales_chat(ToolModel(replies=[endless, use("lookup"), "Here."])) as chat:
        for event in chat.stream("total revenue"):
            if event.type == "action":
                threading.Timer(0.2, chat.stop).start()
        assert chat.turns[0].status == "stopped"
        assert chat.ask("what columns are there?").status == "answered"


def test_a_refresh_warns_where_an_earlier_result_cannot_be_made_again():
    inner = use("sql", query="SELECT n FROM (SELECT sum(n) AS n FROM t)")
    model = ToolModel(replies=[inner, "It is 11.", use("sql", query="SELECT 2 * n FROM r1"), "It is 22."])
    with chat_over(model, t="k,n\na,5\na,5\nb,1\n") as chat:
        chat.ask("total n")
        doubled = chat.ask("double that")
        editing.clean(chat._workspace, "t", Cleaning(operation="remove_duplicates"), computed_column)
        assert (
            "This builds on an earlier answer's result, which is out of date. Ask the question anew."
            in chat.rerun(doubled).warnings
        )
