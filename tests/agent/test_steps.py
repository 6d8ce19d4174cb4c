"""What a model that calls tools is given, how its steps are counted, and what becomes of its draft."""

import datetime as dt
import json

import pytest
from langchain.messages import AIMessage

from tabletrace.agent.graphs.moves import AT_THE_LIMIT, FIRST_DRAFT, LAST_CALL
from tabletrace.agent.models.briefing import schema_for
from tabletrace.agent.models.replies import tool_schema
from tabletrace.agent.reasoners.native import ENDINGS
from tabletrace.tools import TOOLS
from tabletrace.workspace import editing, outline_of

from ..conftest import add_table, chat_over, observations
from ..scripted import ToolModel, together, use

SHOP = "day,city,amount\n2021-03-04,Oslo,10\n2021-05-06,Oslo,20\n2022-07-08,Rome,45\n"
TOTAL = use("sql", query="SELECT sum(amount) FROM shop")
HIGHEST = use("sql", query="SELECT max(amount) FROM shop")
ORDER = use("delegate", specialist="segment_analyst", task="Add it up", reason="A total.")
DRAFT = "The total is 75, and 123,456 were lost."


def ask(replies, mode="single", shop=SHOP):
    model = ToolModel(replies=list(replies))
    with chat_over(model, shop=shop) as chat:
        return chat.ask("total amount", mode), model


def test_the_schema_has_counts_spans_roles_and_the_date(workspace):
    add_table(workspace, "shop.csv", SHOP)
    today = f"-- today is {dt.date.today()}; the data may end earlier"
    assert schema_for(workspace, "").splitlines() == [
        "CREATE TABLE shop (",
        "  day DATE, -- time: 2021-03-04 to 2022-07-08",
        "  city TEXT, -- category: 'Oslo', 'Rome'",
        "  amount INT, -- measure",
        ");",
        "-- shop has 3 rows",
        today,
    ]
    editing.withhold(workspace, [], send_values=False)
    bare = f"CREATE TABLE shop (\n  day DATE, -- time\n  city TEXT, -- category\n  amount INT, -- measure\n);\n{today}"
    assert [schema_for(shown, "") for shown in (workspace, outline_of(workspace))] == [bare, bare]


def test_a_large_schema_keeps_the_columns_that_the_question_names(workspace):
    headers = [f"reading {at}" for at in range(200)] + ["wind speed"]
    add_table(workspace, "weather.csv", ",".join(headers) + "\n" + ",".join(["1"] * 201) + "\n")
    add_table(workspace, "shop.csv", SHOP)
    schema = schema_for(workspace, "What are the highest wind speeds?")
    assert "wind_speed INT" in schema
    assert "); -- and 185 more columns" in schema
    assert "-- other tables: shop\n" in schema


@pytest.mark.parametrize(("rows", "shown"), [(60, 60), (61, 15), (300, 5)])
def test_a_result_is_whole_or_marked_as_cut(rows, shown):
    shop = "amount\n" + "".join(f"{500 + at}\n" for at in range(rows))
    _, model = ask([use("sql", query="FROM shop"), "Here."], shop=shop)
    lines = model.prompts[1][-1].text.splitlines()[2:]
    mark = f"(CUT: only the first {shown} of {rows} rows are shown. Query r1 for a count, a total or an extreme.)"
    assert lines == [str(500 + at) for at in range(shown)] + ([mark] if shown < rows else [])


def test_a_full_context_shortens_results_rather_than_failing(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    monkeypatch.setenv("MODEL_PROTOCOL", "native")
    monkeypatch.setenv("OLLAMA_CONTEXT_TOKENS", "4096")
    server.replies += [("sql", {"query": "FROM notes"}), "Here."]
    notes = "a,b\n" + "".join(f"{'x' * 55}{at},{'y' * 55}\n" for at in range(60))
    with chat_over("ollama:big", notes=notes) as chat:
        assert chat.ask("show the notes").status == "answered"
    assert "only the first 5 of 60 rows" in server.requests[-1]["messages"][-1]["content"]


def test_the_tool_schemas_stay_under_1500_tokens():
    usual = [
        tool_schema(tool.name, tool.arguments, tool.description) for tool in TOOLS.values() if tool.name != "clean"
    ]
    # Llama 3's tokenizer takes 3.5 characters of this JSON for a token.
    assert len(json.dumps(usual + ENDINGS)) / 3.4 < 1500


def test_each_prompt_begins_with_the_one_before():
    model = ToolModel(replies=[TOTAL, HIGHEST, "It is 75.", "Hello."])
    with chat_over(model, shop=SHOP) as chat:
        chat.ask("total amount")
        chat.ask("hi")
    first, second, third, follow_up = model.prompts
    assert (second[:2], third[:4], follow_up[:2]) == (first, second, first)
    assert model.offered == [model.offered[0]] * 4


def test_parallel_calls_are_one_step(monkeypatch):
    monkeypatch.setenv("MAX_AGENT_STEPS", "1")
    turn, model = ask([together(TOTAL, HIGHEST), "The total is 75, and the highest 45."])
    assert (turn.status, turn.warnings, AT_THE_LIMIT in turn.notes) == ("answered", [], False)
    assert [message.type for message in model.prompts[1]] == ["system", "human", "ai", "tool", "tool"]


@pytest.mark.parametrize(
    ("mode", "replies"), [("single", [TOTAL, together(HIGHEST, TOTAL)]), ("supervisor", [ORDER, TOTAL, "75.", ORDER])]
)
def test_at_the_limit_there_is_one_last_call(monkeypatch, mode, replies):
    monkeypatch.setenv("MAX_AGENT_STEPS", "1")
    turn, model = ask([*replies, "The total is 75."], mode)
    assert (turn.answer, turn.warnings, len(observations(turn))) == ("The total is 75.", [], 1)
    assert AT_THE_LIMIT in turn.notes
    assert LAST_CALL in model.prompts[-1][-1].text
    turn, model = ask([*replies, replies[-1], "Never asked for."], mode)
    assert (turn.status, model.replies) == ("step_limit", ["Never asked for."])


@pytest.mark.parametrize(
    "revision",
    [[], [HIGHEST] * 3, [AIMessage("")] * 3, ["Sorry, you are right."], ["It is 987,654, or else 123,456."]],
    ids=["an error", "endless calls", "empty replies", "an apology", "a worse answer"],
)
def test_a_draft_outlives_a_failed_revision(monkeypatch, revision):
    monkeypatch.setenv("MAX_AGENT_STEPS", "2")
    turn, _ = ask([TOTAL, DRAFT, *revision])
    assert (turn.status, turn.answer, len(turn.warnings)) == ("answered", DRAFT, 1)
    assert FIRST_DRAFT in turn.notes


def test_the_supervisors_draft_does_too():
    turn, _ = ask([ORDER, TOTAL, "75.", DRAFT], "supervisor")
    assert (turn.status, turn.answer) == ("answered", DRAFT)
