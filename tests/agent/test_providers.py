"""The real Ollama and OpenAI clients against a loopback server."""

import socket
import threading
from types import SimpleNamespace

import ollama
import pytest
from langchain.messages import AIMessage
from langsmith import tracing_context
from langsmith.utils import tracing_is_enabled

from tabletrace.agent import Model, ModelChoice, ModelError, installed_models, pull_model, served_models
from tabletrace.agent.models import providers
from tabletrace.background import wait_for

from ..conftest import actions, sales_chat
from ..model_server import BREAK_OFF, HANG, PROBE_REPLY, TRICKLE, ModelServer, Reply

BOTH = pytest.mark.parametrize("model", ["ollama:big", "openai:big"])
SQL = "SELECT COUNT(*) FROM sales"
QUESTION = "how many receipts are there?"
"""The reader only offers the number of rows for this, so a guided model is asked too."""
TRIAL = [
    PROBE_REPLY,
    ("aggregate", {"show": ["AVG(fare)"], "by": ["city"], "where": "fare > 5"}),
    "Oslo, with 14.25.",
    "The table has no tips.",
]


@pytest.fixture(autouse=True)
def pointed_at_the_server(server, monkeypatch, isolated_settings):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setattr(providers, "_connected", {})
    monkeypatch.setattr("tabletrace.agent.models.model.RETRY_PAUSES", (0, 0))


def ask(model):
    with sales_chat(model) as chat:
        return chat.ask(QUESTION)


@BOTH
def test_native_tool_calls(server, model):
    server.replies += [PROBE_REPLY, ("aggregate", {"source": "sales"}), "There are 2,000 rows."]
    turn = ask(model)
    assert (turn.answer, turn.warnings, turn.usage.calls, turn.usage.input_tokens) == (
        "There are 2,000 rows.",
        [],
        2,
        200,
    )
    sent = {tool["function"]["name"]: tool["function"]["parameters"] for tool in server.requests[1]["tools"]}
    assert sent["filter"]["properties"]["where"]["type"] == "string"
    assert server.requests[2]["messages"][-1]["role"] == "tool"


@pytest.mark.parametrize(
    ("model", "probe", "change"),
    [
        ("ollama:big", [PROBE_REPLY, ("filter", {"where": "fare > 5"})], {"parameters": 2e9}),
        ("ollama:big", [*TRIAL[:2], "It is Lyon."], {"parameters": 2e9}),
        ("ollama:big", [*TRIAL[:3], ("aggregate", {"show": ["avg(tip)"]})], {"parameters": 2e9}),
        ("ollama:big", [], {"abilities": ["completion"]}),
        ("ollama:big", ["I cannot."], {}),
        ("openai:big", [(400, "this model does not support tools")], {}),
        ("openai:big", [(404, "No endpoints found that support tool use.")], {}),
    ],
)
def test_the_probe_falls_back_to_guided(server, model, probe, change):
    vars(server).update(change)
    server.replies += [*probe, SQL]
    turn = ask(model)
    assert ([action.tool for action in actions(turn)], turn.answer) == (["sql", "aggregate"], "There are 2,000 rows.")
    assert not server.requests[-1].get("tools")


def test_a_small_model_that_behaves_calls_tools(server):
    server.parameters = 3e9
    server.replies += [*TRIAL, ("aggregate", {}), "There are 2,000 rows."]
    assert [action.tool for action in actions(ask("ollama:big"))] == ["aggregate"]


@pytest.mark.parametrize(("parameters", "is_told"), [(3e9, True), (8e9, False)])
def test_code_mode_says_first_when_the_model_is_too_small(server, parameters, is_told):
    server.parameters = parameters
    server.replies += [(400, "no")]
    with sales_chat("ollama:big") as chat:
        first = chat.ask(QUESTION, "code").events[1]
    assert (first.type == "thought" and "too small for code mode" in first.text) == is_told


@pytest.mark.parametrize(("model", "field"), [("ollama:big", "format"), ("openai:big", "response_format")])
def test_the_server_holds_the_routing_choice_to_the_specialists(server, monkeypatch, model, field):
    monkeypatch.setenv("MODEL_PROTOCOL", "guided")
    server.replies += ['{"reason": "A count.", "specialist": "segment_analyst"}']
    with sales_chat(model) as chat:
        turn = chat.ask("how many rows are there?", "supervisor")
    assert [event.reason for event in turn.events if event.type == "handoff"] == ["Model: A count."]
    assert "chart_designer" in str(server.requests[0][field])


def test_the_override_skips_the_probe_and_ollama_gets_a_context_size(server, monkeypatch):
    monkeypatch.setenv("MODEL_PROTOCOL", "guided")
    server.replies.append(SQL)
    assert ask("ollama:big").status == "answered"
    assert [request["options"]["num_ctx"] for request in server.requests] == [8192]


def test_malformed_arguments_go_back_to_the_model(server):
    server.replies += [PROBE_REPLY, ("aggregate", "{not json"), ("aggregate", {}), "There are 2,000 rows."]
    assert ask("openai:big").status == "answered"
    assert "not valid JSON" in server.requests[2]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("model", "replies", "said"),
    [
        ("openai:big", [(401, "Incorrect key sk-secret")], "OPENAI_API_KEY"),
        ("openai:big", [(404, "no such model")], "OPENAI_MODEL"),
        ("openai:big", [(429, "slow down")] * 3, "rate limit"),
        ("openai:big", [(400, "maximum context length is 4096 tokens")], "new conversation"),
        ("openai:big", [(500, "bad sk-secret")] * 3, "server's log"),
        ("openai:big", [HANG], "MODEL_TIMEOUT"),
        ("ollama:big", [(401, "unauthorized")], "ollama signin"),
        ("ollama:big", [HANG], "MODEL_TIMEOUT"),
        ("ollama:big", [TRICKLE], "MODEL_TIMEOUT"),
        ("openai:big", [TRICKLE], "MODEL_TIMEOUT"),
        ("ollama:big", [BREAK_OFF] * 3, "broke off"),
        ("openai:big", [BREAK_OFF] * 3, "broke off"),
        ("openai:big", [(400, "Please pass a valid API key")], "refused the key"),
        ("openai:big", [(402, "Insufficient Balance")], "billing"),
        ("openai:big", [(400, "Your credit balance is too low")], "billing"),
        ("openai:big", [(429, "You exceeded your current quota")], "billing"),
        ("openai:big", [(429, "You exceeded your current quota. Please retry in 2.5s.")] * 3, "rate limit"),
        ("openai:big", [(403, "Country not supported")], "denied access"),
        ("openai:big", [(400, "Invalid model: big")], "has no model big"),
        ("openai:big", [(404, "No endpoints found that support tool use.")], "cannot call tools"),
        ("openai:big", [(404, "No endpoints found matching your data policy")], "privacy settings"),
        ("openai:big", [(400, "tool_use_failed")] * 3, "malformed tool calls"),
        ("openai:big", [(529, "Overloaded")] * 3, "overloaded"),
        ("openai:big", [Reply(fields={"refusal": "I cannot help."})], "The model refused: “I cannot help.”"),
        ("openai:big", [Reply("SELECT", ending="content_filter")], "content filter"),
    ],
)
def test_a_failure_names_cause_and_remedy_and_loses_nothing(server, monkeypatch, model, replies, said):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("MODEL_PROTOCOL", "guided")
    monkeypatch.setenv("MODEL_TIMEOUT", "2" if replies[0] in (HANG, TRICKLE) else "60")
    server.replies += [*replies, SQL]
    with sales_chat(model) as chat:
        failed = chat.ask(QUESTION)
        assert failed.status == "failed"
        assert said in failed.answer
        assert "sk-secret" not in str(failed.events)
        assert chat.ask(QUESTION).answer == "There are 2,000 rows."


@BOTH
def test_a_guided_model_is_not_waited_for_once_its_query_is_whole(server, monkeypatch, model):
    monkeypatch.setenv("MODEL_PROTOCOL", "guided")
    monkeypatch.setenv("MODEL_TIMEOUT", "20")
    text = f"Thought: I count; no more.\nSQL: {SQL}; \nHowever, rather SQL: SELECT 1;"
    server.replies.append(Reply(text, held=(rest := threading.Event())))
    turn = ask(model)
    rest.set()
    assert turn.answer == "There are 2,000 rows."


def test_a_small_model_that_repeats_itself_is_stopped_and_asked_again(server, monkeypatch):
    monkeypatch.setenv("MODEL_PROTOCOL", "native")
    server.parameters = 3e9
    server.replies += [TRICKLE, ("sql", {"query": SQL}), "There are 2,000 rows."]
    turn = ask("ollama:big")
    assert (turn.answer, turn.warnings) == ("There are 2,000 rows.", [])
    assert server.hung_up.wait(10)


def test_a_missing_model_a_full_context_and_a_server_that_is_down(server, monkeypatch):
    assert "ollama pull absent" in ask("ollama:absent").answer
    monkeypatch.setenv("MODEL_PROTOCOL", "native")
    monkeypatch.setenv("OLLAMA_CONTEXT_TOKENS", "1024")
    assert "OLLAMA_CONTEXT_TOKENS" in ask("ollama:big").answer
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for name in ("OLLAMA_BASE_URL", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert "ollama serve" in ask("ollama:big").answer
        assert "cannot be reached" in ask("openai:big").answer


@BOTH
def test_stop_closes_the_request(server, model):
    server.replies += [PROBE_REPLY, HANG]
    with sales_chat(model) as chat:
        threading.Thread(target=lambda: server.waiting.wait(30) and chat.stop()).start()
        assert chat.ask(QUESTION).status == "stopped"
    assert server.hung_up.wait(10)


@pytest.mark.parametrize(
    "failure",
    [
        (429, "slow down"),
        (503, "loading"),
        (400, "tool_use_failed"),
        Reply("I will", error={"code": "tool_use_failed", "status_code": 400}),
        Reply("I will", error={"code": 502, "message": "Provider disconnected"}),
        BREAK_OFF,
    ],
)
def test_a_passing_failure_is_retried(server, failure):
    server.replies += [PROBE_REPLY, failure, ("aggregate", {}), "There are 2,000 rows."]
    turn = ask("openai:big")
    assert (turn.answer, turn.usage.calls, server.requests[1]) == ("There are 2,000 rows.", 2, server.requests[2])


def test_a_pause_that_would_outlast_the_timeout_is_not_waited_for(server, monkeypatch):
    monkeypatch.setenv("MODEL_TIMEOUT", "30")
    server.replies += [(429, "Try again in 45s")]
    assert ("rate limit" in ask("ollama:big").answer, len(server.requests)) == (True, 1)


def test_ollama_gives_room_to_a_model_that_turns_out_to_think(server, monkeypatch):
    monkeypatch.setenv("MODEL_PROTOCOL", "guided")
    server.replies += [Reply("<think>Let me see", ending="length"), f"<think>SELECT 1</think>{SQL}", SQL]
    assert [ask("ollama:big").answer for _ in range(2)] == ["There are 2,000 rows."] * 2
    assert [request["options"]["num_predict"] for request in server.requests] == [256, 8192, 8192]


def test_a_compatible_server_lists_its_models(server):
    server.models = ["models/b", "a"]
    assert served_models(ModelChoice("openai", "", f"{server.url}/v1", "k")) == ["a", "b"]
    assert server.credentials == {"Bearer k"}
    with pytest.raises(ModelError, match="no list of models"):
        served_models(ModelChoice("openai", "", server.url))


def test_listing_and_pulling(server):
    assert list(pull_model(server.url, "new")) == [(0.25, "pulling"), (0, "success")]
    assert installed_models(server.url) == ["big", "new"]


@BOTH
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy", "OPENAI_PROXY"])
def test_loopback_requests_skip_the_proxy(server, monkeypatch, model, variable):
    for name in ("no_proxy", "http_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    server.replies += ["I cannot.", SQL]
    with ModelServer() as proxy:
        monkeypatch.setenv(variable, proxy.url)
        list(pull_model(server.url, "new"))
        assert installed_models(server.url) == ["big", "new"]
        assert ask(model).answer == "There are 2,000 rows."
    assert (proxy.requests, proxy.credentials) == ([], set())


def test_ollamas_key_goes_only_to_its_own_host(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "secret")
    server.replies += ["I cannot.", SQL]
    list(pull_model(server.url, "new"))
    installed_models(server.url)
    assert (ask("ollama:big").status, server.credentials) == ("answered", {"Bearer none"})
    # These clients are built, and never used.
    for address, key in [("https://ollama.com", "secret"), ("http://ollama.com", "none"), ("https://a.test", "none")]:
        client = ollama.Client(address, **providers._ollama_options(address, 1))
        assert client._client.headers["authorization"] == f"Bearer {key}"


def test_a_login_in_ollamas_address_goes_with_every_request(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url.replace("//", "//ann:pw@"))
    server.replies += ["I cannot.", SQL]
    assert (ask("ollama:big").status, server.credentials) == ("answered", {"Basic YW5uOnB3"})


@pytest.mark.parametrize("is_openai", [True, False])
def test_only_openai_is_asked_not_to_store(server, monkeypatch, is_openai):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    if is_openai:
        monkeypatch.setattr(providers, "OPENAI_URL", f"{server.url}/v1")
    server.replies += ["I cannot.", SQL]
    assert ask("openai:big").status == "answered"
    assert [request.get("store", "absent") for request in server.requests] == [False if is_openai else "absent"] * 2


def test_a_cloud_model_is_labelled_and_a_renamed_one_is_sent_nothing(server):
    server.remote_host, server.models = "https://ollama.com:443", ["big", "big:120b-cloud"]
    assert ("runs on ollama.com" in ask("ollama:big").answer, server.requests) == (True, [])
    server.replies += ["I cannot.", SQL]
    turn = ask("ollama:big:120b-cloud")
    assert (turn.status, turn.asked.model) == ("answered", "ollama:big:120b-cloud (remote, on ollama.com)")


@pytest.mark.parametrize(
    ("name", "address", "hosts"),
    [
        ("wordcloud", "localhost:11434", []),
        ("big", "http://[::1]:11434", []),
        ("big:CLOUD", "http://127.0.0.1:11434", ["ollama.com"]),
        ("big:cloud", "https://ollama.com", ["ollama.com"]),
        ("big:9b-cloud", "http://ann:secret@gpu.test", ["gpu.test", "ollama.com"]),
        ("big", "http://localhost.test", ["localhost.test"]),
    ],
)
def test_the_hosts_that_a_question_reaches(name, address, hosts):
    assert ModelChoice("ollama", name, address).remote_hosts == hosts


def test_a_call_outside_the_graph_is_not_traced():
    async def reply(_):
        return AIMessage(str(tracing_is_enabled()))

    async def probe():
        with tracing_context(enabled=True):
            return await Model(SimpleNamespace(ainvoke=reply), "native", ModelError).complete([], lambda _: None)

    assert wait_for(probe()).text == "False"
