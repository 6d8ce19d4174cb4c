import json

import pytest
from langchain.messages import AIMessage

from tabletrace.agent.reasoners.guided.repair import repaired, sql_in
from tabletrace.query import query_from_sql

from ..conftest import actions, chat_over, observations, sales_chat
from ..scripted import TextModel

NORTH = "SELECT SUM(revenue) FROM sales WHERE region = 'North'"
UNSURE = "turnover in the north"
"""The reader offers the revenue for this, and the model's choice of it is evidence."""
BEYOND = "difference of the highest and the lowest region by total revenue"
SPREAD = "SELECT MAX(total) - MIN(total) AS spread FROM (SELECT SUM(revenue) AS total FROM sales GROUP BY region)"


def ask(question, *replies, mode="single"):
    model = TextModel(replies=list(replies))
    with sales_chat(model) as chat:
        return chat.ask(question, mode), model


def thoughts(turn):
    return [line for event in turn.events if event.type == "thought" for line in event.text.splitlines()]


def routing(specialist, reason="It is theirs."):
    return json.dumps({"reason": reason, "specialist": specialist})


def test_where_the_reader_is_sure_its_answer_stands():
    turn, model = ask("revenue in the north", "SELECT COUNT(*) FROM sales")
    assert ("678,669.22" in turn.answer, model.prompts) == (True, [])
    assert {line.partition(": ")[0] for line in thoughts(turn)} == {"Program"}


def test_a_period_that_the_data_lacks_is_not_left_to_the_model():
    turn, model = ask("revenue in 2019", "SELECT SUM(revenue) FROM sales")
    assert (turn.status, model.prompts) == ("declined", [])


def test_the_model_has_no_draft_and_its_figure_is_not_retyped():
    turn, model = ask(UNSURE, f"Thought: Turnover is revenue, about 42.\nSQL: {NORTH};")
    assert model.prompts[0][-1].text == f"{UNSURE}\n(In the data: region = 'North')"
    assert [action.tool for action in actions(turn)] == ["sql", "filter", "aggregate"]
    assert (turn.status, turn.warnings, turn.answer) == ("answered", [], "Total revenue in the North is 678,669.22.")
    assert thoughts(turn)[0] == "Model: Turnover is revenue, about 42."
    assert all(line.startswith("Program: ") for line in thoughts(turn)[1:])


@pytest.mark.parametrize(
    ("first", "seen"),
    [
        ("SELECT SUM(revenue) FROM sales WHERE region = 'Nort'", "North"),
        ("SELECT SUM(turnover) FROM sales WHERE region = 'North'", "turnover"),
        (f"{NORTH} AND revenue < 0", "no rows"),
        (f"{NORTH} AND units_sold = 2", "units"),
        ("SELECT SUM(revenue) FROM sales", "North"),
        ("Hello!", "not one complete"),
    ],
)
def test_the_model_sees_its_mistake_and_mends_it(first, seen):
    turn, model = ask(UNSURE, first, NORTH)
    assert [message.text for message in model.prompts[1][:-1]] == [*(m.text for m in model.prompts[0]), first]
    assert seen in model.prompts[1][-1].text.partition("\n")[0]
    assert (turn.status, turn.warnings, "678,669.22" in turn.answer) == ("answered", [], True)
    assert any(event.type == "revision" for event in turn.events) or observations(turn)[0].failed


@pytest.mark.parametrize("reply", ["SELECT SUM(revenue) FROM sales", "Hello!", "DECLINE: No turnover."])
def test_a_model_that_fails_leaves_the_readers_offers(reply):
    with sales_chat() as chat:
        alone = chat.ask(UNSURE)
    turn, _ = ask(UNSURE, reply, reply)
    assert (turn.status, turn.options) == ("needs_clarification", alone.options)


@pytest.mark.parametrize(
    ("question", "sql", "said"),
    [
        ("gizmos in the north", "SELECT SUM(units_sold) FROM sales WHERE region = 'North'", "5,795"),
        ("what is the chasm in revenue between regions", SPREAD, "232,165.59"),
    ],
)
def test_a_query_with_no_evidence_is_the_first_offer_and_one_click_from_its_answer(question, sql, said):
    model = TextModel(replies=[f"Thought: I compare them.\nSQL: {sql}"])
    with sales_chat(model) as chat:
        asked = chat.ask(question)
        assert asked.status == "needs_clarification"
        assert "SELECT" not in asked.options[0]
        assert said in chat.ask(asked.options[0]).answer
    assert len(model.prompts) == 1


def test_the_models_offer_does_not_hide_what_the_data_lacks():
    question = "budget by region"
    with sales_chat() as chat:
        alone = chat.ask(question)
    turn, _ = ask(question, "Thought: Budget is revenue.\nSQL: SELECT region, SUM(revenue) FROM sales GROUP BY region")
    assert (alone.status, turn.status) == ("declined", "needs_clarification")
    assert "I found nothing in the data for “budget”" in turn.answer


@pytest.mark.parametrize(("logprob", "status"), [(-0.01, "answered"), (-2.5, "needs_clarification")])
def test_a_query_that_accounts_for_every_word_is_answered_unless_the_model_hesitated(logprob, status):
    tokens = [{"token": "Thought: Hm.\n", "logprob": -3}, {"token": f"SQL: {SPREAD}", "logprob": logprob}]
    reply = AIMessage("".join(token["token"] for token in tokens), response_metadata={"logprobs": tokens})
    assert ask(BEYOND, reply)[0].status == status


def test_agreeing_to_pass_over_a_word_is_no_evidence():
    turn, _ = ask("revenue refunded in the north", NORTH)
    assert (turn.status, turn.options[0]) == ("needs_clarification", "Total revenue in the North")


def test_it_declines_and_asks():
    assert ask("revenue by weather", "Thought: No column.\nDECLINE: There is no weather.")[0].status == "declined"
    assert ask("revenue by weather", "ASK Which column?")[0].status == "needs_clarification"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (routing("statistics_analyst", "It is a ranking."), "Model: It is a ranking."),
        (routing("chart_designer"), "Program: the model chose chart_designer, who lacks the tool."),
        ("Anyone.", "Program: the model named no specialist."),
    ],
)
def test_the_model_routes_and_cannot_send_a_step_astray(reply, reason):
    turn, _ = ask("which region has the highest revenue", reply, mode="supervisor")
    (handoff,) = [event for event in turn.events if event.type == "handoff"]
    assert (handoff.to, handoff.reason.startswith(reason)) == ("statistics_analyst", True)
    assert "678,669.22" in turn.answer


def test_the_prefix_is_stable_and_a_wide_table_stays_within_budget():
    def prompts(width):
        header = ",".join(
            ["region", *(f"measure_{chr(97 + at // 26)}{chr(97 + at % 26)}" for at in range(width - 2)), "profit"]
        )
        model = TextModel(replies=["DECLINE: No."] * 2)
        with chat_over(
            model, t=header + "".join(f"\n{name}" + ",1.5" * (width - 1) for name in ("East", "East", "West"))
        ) as chat:
            for question in ("profit by weather", "how windy was it?"):
                chat.turns.clear()
                chat.ask(question)
        return [[message.text for message in prompt] for prompt in model.prompts]

    narrow, wide = prompts(10), prompts(400)
    assert narrow[0][:-1] == narrow[1][:-1]
    assert "profit" in wide[0][0]
    assert len("".join(wide[0])) <= 2 * len("".join(narrow[0]))


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        (
            'SELECT SUM("Units Sold") FROM sale WHERE regoin = "north"',
            "SELECT SUM(units_sold) FROM sales WHERE region = 'north'",
        ),
        (
            "SELECT region, SUM(revenue) FROM sales WHERE region = 'north'",
            "SELECT region, SUM(revenue) FROM sales WHERE region = 'North' GROUP BY region",
        ),
        (
            "SELECT COUNT(*) FROM orders WHERE country = 'Spain'",
            "SELECT COUNT(*) FROM orders JOIN customers ON orders.customer_id = customers.customer_id"
            " WHERE customers.country = 'Spain'",
        ),
    ],
)
def test_repair(samples, written, mended):
    assert repaired(samples, sql_in(written)).sql("duckdb") == mended


@pytest.mark.parametrize(
    ("sql", "fits"),
    [
        (
            "SELECT region, SUM(revenue) AS r FROM sales WHERE YEAR(date) = 2024 GROUP BY 1 ORDER BY r DESC LIMIT 2",
            True,
        ),
        ("SELECT SUM(shipping_fee) FROM orders o JOIN order_items i ON o.order_id = i.order_id", True),
        ("SELECT SUM(revenue) FROM sales WHERE region = 'East' OR units_sold > 3", True),
        ("SELECT region FROM sales GROUP BY region HAVING COUNT(*) > 3", True),
        ("SELECT COUNT(*) FROM orders o LEFT JOIN customers c ON o.customer_id = c.customer_id", True),
        ("SELECT DISTINCT ON (region) region, revenue FROM sales", False),
        ("SELECT revenue FROM sales LIMIT 10 PERCENT", False),
    ],
)
def test_only_sql_with_an_exact_typed_form_is_translated(samples, sql, fits):
    assert (query_from_sql(samples, repaired(samples, sql)) is not None) == fits
