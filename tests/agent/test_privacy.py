"""Whatever is withheld must be absent from every request that a real client sends."""

import json

import pytest

from tabletrace import Conversation, IntakeError
from tabletrace.query import computed_column
from tabletrace.workspace import Cleaning, Facts, QueryError, ReadOptions, editing, model_view

from ..conftest import add_table, chat_over, observations
from ..model_server import PROBE_REPLY
from .test_code_mode import code
from .test_plan import GOOD_REVIEW

STAFF = "Person,Unit,Pay\nZebulon Quill,Opsonia,7301\nYolanda Frost,Opsonia,5119\nXavier Plum,Lexford,6007\n"
NAMES = ("zebulon", "quill", "yolanda", "xavier")


@pytest.fixture
def chat(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("MODEL_PROTOCOL", "native")
    with chat_over("openai:big", staff=STAFF) as opened:
        yield opened


def leaked(server, *words):
    assert server.requests
    assert server.replies == []
    return [word for word in words if word in json.dumps(server.requests).lower()]


def test_a_hidden_column_is_absent_from_prompts_queries_errors_and_earlier_results(chat, server, monkeypatch):
    server.replies += [("top", {"order": "pay desc", "n": 1}), "Zebulon Quill has 7,301."]
    chat.ask("who has the highest pay?")
    assert leaked(server, "zebulon")
    server.requests.clear()
    chat.withhold([("staff", "Person")])
    queries = ["FROM staff", "SELECT staff FROM staff", "SELECT COLUMNS(*) FROM staff", "SUMMARIZE staff", "FROM r1"]
    queries += [
        "FROM uploaded.staff",
        "FROM data.main.staff",
        "SELECT perso FROM staff",
        "SELECT CAST(#1 AS INT) FROM staff",
    ]
    for query in queries:
        server.replies += [("sql", {"query": query}), ("lookup", {}), ("clean", {"operation": "add_column"}), "Done."]
        turn = chat.ask("add a new column, or show everything")
        assert observations(turn)[0].failed == (queries.index(query) > 3)
    assert leaked(server, *NAMES, "person") == []
    sent = [event for event in turn.events if event.type == "model_call"][-1].sent
    assert sent[0][1] == server.requests[-1]["messages"][0]["content"]
    assert json.loads(sent[-1][1]) == server.requests[-1]["tools"]


def test_code_cannot_read_a_hidden_column(chat, server):
    chat.withhold([("staff", "Person")])
    server.replies += [
        code("print(sql('FROM staff'))\nresult('N', sql('SELECT SUM(pay) FROM staff'))"),
        "18,427 in all.",
        GOOD_REVIEW,
    ]
    assert chat.ask("show all", "code").warnings == []
    assert leaked(server, *NAMES, "opsonia") == ["opsonia"]


@pytest.mark.parametrize("mode", ["single", "supervisor"])
def test_with_no_values_the_model_sees_only_names_and_types(chat, server, mode):
    chat.withhold(values=True)
    routing = ["segment_analyst"] if mode == "supervisor" else []
    mistaken = "SELECT SUM(pay) FROM staff WHERE unit = 'Opsonya'"
    server.replies += [mistaken, *routing, "SELECT unit, SUM(pay) FROM staff GROUP BY 1"]
    assert "Opsonia" in chat.ask("total wages by unit", mode).answer
    server.replies += ["SELECT CAST(person AS INT) FROM staff", *routing, "SELECT CAST(person AS INT) FROM staff"]
    assert chat.ask("and only lexfrd?", mode).status == "needs_clarification"
    server.replies += ["What is the average pay?"]
    assert chat.ask("analyse pay", "plan").status == "answered"
    assert "Code mode is off" in chat.ask("plot it", "code").answer
    assert leaked(server, *NAMES, "opsonia", "lexford", "7301", "7,301", "5119", "12,420", "12420") == []


@pytest.mark.parametrize("protocol", ["native", "guided"])
def test_with_no_values_there_is_no_count_no_date_and_no_heading_of_a_pivot(server, monkeypatch, protocol):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("MODEL_PROTOCOL", protocol)
    rows = "".join(
        f"1987-06-{1 + n % 28:02},{('Opsonia', 'Lexford')[n % 2]},{'ab'[n % 3 > 0]},{n}\n" for n in range(437)
    )
    server.replies += ["PIVOT staff ON unit USING sum(pay) GROUP BY grade", "SELECT sum(pay) FROM staff"]
    with chat_over("openai:big", staff=f"Hired,Unit,Grade,Pay\n{rows}") as chat:
        chat.withhold(values=True)
        asked = chat.ask("lay pay out sideways, with a column for each unit")
        assert chat.ask(asked.options[0]).table.shape == (2, 3)
        chat.ask("and the lot of it?")
    assert leaked(server, "437", "1987", "opsonia", "lexford") == []


def test_a_large_result_and_derived_columns_stay_narrow(workspace):
    add_table(workspace, "t.csv", "Secret,Open,Other\n" + "".join(f"{n},1,2\n" for n in range(10_500)))
    editing.withhold(workspace, [("t", "secret")], send_values=True)
    editing.clean(workspace, "t", Cleaning(operation="add_column", name="Twice", value="secret * 2"), computed_column)
    view = model_view(workspace)
    result = view.keep("SELECT * FROM t", view.tables["t"].columns, Facts(title="All"))
    assert view.read(f"FROM {result.name}", 1).column_names == ["open", "other"]
    editing.clean(workspace, "t", Cleaning(operation="unpivot", columns=["secret", "other"]), computed_column)
    assert model_view(workspace).read("FROM t", 1).column_names == ["open"]


def test_a_hidden_column_cannot_come_back_under_another_name(workspace):
    add_table(workspace, "t.csv", STAFF)
    editing.withhold(workspace, [("t", "person")], send_values=True)
    with pytest.raises(IntakeError, match="hidden from the model"):
        editing.read_again(workspace, "t", ReadOptions(header_row=0))
    with pytest.raises(QueryError):
        model_view(workspace).read("SELECT person FROM t")


def test_a_key_is_in_no_saved_file_or_export(server, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canary-key")
    (tmp_path / "t.csv").write_text(STAFF)
    server.replies += [PROBE_REPLY, ("lookup", {}), (400, "bad key sk-canary-key")]
    with Conversation("openai:big", save=True) as chat:
        chat.load("t.csv")
        assert chat.ask("look").status == "failed"
        for format in ("html", "md", "ipynb", "sql"):
            chat.export(f"out.{format}")
    assert server.keys[-1] == "Bearer sk-canary-key"
    assert [file for file in tmp_path.rglob("*") if file.is_file() and b"sk-canary" in file.read_bytes()] == []
    assert "sk-canary" not in caplog.text


@pytest.mark.parametrize(
    ("protocol", "mode"), [("guided", "single"), ("guided", "plan"), ("native", "single"), ("native", "code")]
)
@pytest.mark.parametrize("kinds", [9, 200])
def test_the_first_prompt_has_no_cell_of_a_large_column(server, monkeypatch, protocol, mode, kinds):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("MODEL_PROTOCOL", protocol)
    server.replies += [(400, "no")] * 20
    rows = "".join(f"Zebulon {n % kinds},{7301 + n * 3}\n" for n in range(200))
    with chat_over("openai:big", staff=f"Person,Pay\n{rows}") as opened:
        opened.ask("total wages", mode)
    assert [word for word in ("zebulon", "7301", "7,301") if word in json.dumps(server.requests[0]).lower()] == []
