"""The analyses as turns: traced, within the catalog's rules and the privacy choices, and run again on new data."""

import io

import pandas as pd
import pytest
from pytest import approx

from tabletrace import Conversation
from tabletrace.agent import steps_in
from tabletrace.tools import source_rows

from ..conftest import actions, call, chat_over, observations
from ..scripted import ToolModel, use
from ..tools.generated import analyse, orders

ORDERS = orders(1, 4000)
QUESTIONS = {
    "change": "why did revenue fall in April 2024?",
    "drivers": "what drives returned?",
    "review": "how did we do last month?",
    "cohorts": "retention by first-purchase month",
    "concentration": "what share of revenue comes from the top 20% of customers?",
    "forecast": "forecast revenue for next month",
    "unusual": "anything unusual in daily revenue?",
}


@pytest.fixture(scope="module")
def chat():
    with chat_over("builtin", orders=ORDERS.to_csv(index=False)) as opened:
        yield opened


@pytest.mark.parametrize("analysis", QUESTIONS)
def test_a_plain_question_gets_its_analysis_with_a_chart_and_every_figure_traced(chat, analysis):
    turn, workspace = chat.ask(QUESTIONS[analysis], "supervisor"), chat.dialogue.workspace
    ((action, seen),) = steps_in(turn.events)
    assert (action.agent, action.arguments["analysis"], turn.warnings) == ("statistics_analyst", analysis, [])
    assert seen.writeup.scans
    assert turn.charts[0].figure().data
    assert turn.ending.figures
    for figure in turn.ending.figures:
        assert turn.answer.startswith(figure.text, figure.start)
        cell = figure.cells[0]
        result = workspace.results[cell.result]
        if cell.row is not None and not figure.working:
            value = workspace.rows(result, cell.row + 1)[cell.row][[c.name for c in result.columns].index(cell.column)]
            written = float(figure.text.split()[0].strip("%").replace(",", ""))
            assert abs(written) == approx(abs(float(value)), abs=0.006)
        assert source_rows(workspace, result, cell.row, cell.column).count


def test_the_rows_behind_a_figure_are_its_own(workspace):
    def behind(outcome, row, name=None):
        return source_rows(workspace, workspace.results[name] if name else outcome.result, row).count

    month = ORDERS.order_date.dt.strftime("%Y-%m")
    change = analyse(workspace, ORDERS, "change", period="2024-04", by="region", where="channel = 'Web'")
    own = (
        month.isin(["2024-03", "2024-04"]) & (ORDERS.channel == "Web") & (ORDERS.region == change.result.preview[0][0])
    )
    assert behind(change, 0) == own.sum()
    top = ORDERS.groupby("customer").revenue.sum().nlargest(5).index
    assert behind(analyse(workspace, ORDERS, "concentration", "u", n=5), 0) == ORDERS.customer.isin(top).sum()
    first = month.groupby(ORDERS.customer).transform("min")
    assert behind(analyse(workspace, ORDERS, "cohorts", "v"), 1) == (first == "2023-02").sum()


def test_currencies_stay_apart_a_total_member_is_left_out_and_a_balance_is_not_added(workspace):
    days = ["2024-01-15", "2024-01-31", "2024-02-15", "2024-02-29"]
    paid = pd.DataFrame({"day": days * 3, "currency": ["EUR"] * 8 + ["USD"] * 4, "amount": [1, 2, 3, 4] * 2 + [99] * 4})
    outcome = analyse(workspace, paid, "change", period="2024-02")
    assert "from 6 in January 2024 to 14 in February 2024" in outcome.summary
    assert "This covers only the commonest, EUR" in outcome.result.notes[0]
    people = {"Peru": (30, 33), "Chad": (10, 19), "Fiji": (1, 2), "World": (41, 54)}
    rows = [(country, 2020 + at, count) for country, counts in people.items() for at, count in enumerate(counts)]
    outcome = analyse(workspace, pd.DataFrame(rows, columns=["country", "year", "births"]), "change", "u")
    assert "from 41 in 2020 to 54 in 2021" in outcome.summary
    assert [row[0] for row in outcome.result.preview] == ["Chad", "Peru", "Fiji"]
    held = pd.DataFrame({"day": days * 2, "account": ["A"] * 4 + ["B"] * 4, "balance": [5, 10, 20, 40, 7, 8, 9, 6]})
    outcome = analyse(workspace, held, "change", "v", show="balance", period="2024-02")
    assert "from 18 in January 2024 to 46 in February 2024" in outcome.summary
    assert [(row[0], row[3]) for row in outcome.result.preview] == [("A", 30), ("B", -2)]


def test_labels_of_other_tables_are_tried_and_each_row_counts_once(samples, shop):
    outcome = call(samples, "analyse", source="orders", analysis="change", show="shipping_fee", period="2024-06")
    fees = shop["orders"].groupby(shop["orders"].order_date.str[:7]).shipping_fee.sum()
    assert sum(row[3] for row in outcome.result.preview) == approx(fees["2024-06"] - fees["2024-05"])
    assert "customer country" in outcome.writeup.method


def test_a_model_is_told_the_findings_and_nothing_of_a_hidden_column():
    frame = ORDERS[~((ORDERS.order_date >= "2024-06-01") & (ORDERS.region == "East"))]
    was, now = (frame.revenue[frame.order_date.dt.strftime("%Y-%m") == month].sum() for month in ("2024-05", "2024-06"))
    reply = f"Revenue went from {was:,.0f} in May 2024 to {now:,.0f} in June 2024."
    model = ToolModel(replies=[use("analyse", analysis="change", show=["revenue"], period="2024-06"), reply])
    with chat_over(model, orders=frame.to_csv(index=False)) as chat:
        chat.withhold([("orders", "region")])
        turn = chat.ask("why did revenue move in June 2024?")
    sent = " ".join(message.text for prompt in model.prompts for message in prompt)
    assert ("The largest contributor" in sent, "East" in sent, "region" in sent) == (True, False, False)
    assert (turn.answer, turn.warnings, len(turn.charts)) == (reply, [], 1)


def test_an_analysis_is_saved_and_replayed_on_a_newer_file():
    older = ORDERS[ORDERS.order_date < "2024-06-01"]
    with Conversation("builtin", save=True) as chat:
        chat.load(io.BytesIO(older.to_csv(index=False).encode()), name="orders.csv")
        turn = chat.ask("how did we do last month?")
    with Conversation.open(chat.id) as chat:
        assert observations(chat.turns[0])[0].writeup == observations(turn)[0].writeup
        ORDERS.to_csv("orders.csv", index=False)
        with chat.replay(chat.match(["orders.csv"])).conversation as newer:
            again = newer.turns[0]
    june = ORDERS.revenue[ORDERS.order_date >= "2024-06-01"].sum()
    assert ("in May 2024" in turn.answer[:50], again.answer.startswith(f"Revenue came to {june:,.0f} in June")) == (
        True,
        True,
    )
    assert (actions(again)[0].arguments, again.warnings) == (actions(turn)[0].arguments, [])
