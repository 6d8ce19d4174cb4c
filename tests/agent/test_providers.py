"""The real Ollama and OpenAI clients against a loopback server."""

import socket
import threading
from types import SimpleNamespace

import ollama
import pytest
from langchain.messages import AIMessage
from langsmith import tracing_context
from langsmith.utils import tracing_is_enabled

from tabletrace.agent import Model, ModelChoice, ModelError, installed_models, pull_model
from tabletrace.agent.models import providers
from tabletrace.background import wait_for

from ..conftest import actions, sales_chat
from ..model_server import BREAK_OFF, HANG, PROBE_REPLY, ModelServer

BOTH = pytest.mark.parametrize("model", ["ollama:big", "openai:big"])
SQL = "SELECT COUNT(*) FROM sales"


@pytest.fixture(autouse=True)
def pointed_at_the_server(server, monkeypatch, isolated_settings):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setattr(providers, "_connected", {})


def ask(model):
    with sales_chat(model) as chat:
        return chat.ask("how many rows are there?")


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
        ("ollama:big", [], {"parameters": 2e9}),
        ("ollama:big", [], {"abilities": ["completion"]}),
        ("ollama:big", ["I cannot."], {}),
        ("openai:big", [(400, "this model does not support tools")], {}),
    ],
)
def test_the_probe_falls_back_to_guided(server, model, probe, change):
    vars(server).update(change)
    server.replies += [*probe, SQL]
    turn = ask(model)
    assert ([action.tool for action in actions(turn)], turn.answer) == (["aggregate"], "There are 2,000 rows.")
    assert not server.requests[-1].get("tools")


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
        ("openai:big", [(429, "slow down")] * 2, "rate limit"),
        ("openai:big", [(400, "maximum context length is 4096 tokens")], "new conversation"),
        ("openai:big", [(500, "bad sk-secret")] * 2, "server's log"),
        ("openai:big", [HANG] * 2, "MODEL_TIMEOUT"),
        ("ollama:big", [(401, "unauthorized")], "ollama signin"),
        ("ollama:big", [HANG], "MODEL_TIMEOUT"),
        ("ollama:big", [BREAK_OFF], "broke off"),
    ],
)
def test_a_failure_names_cause_and_remedy_and_loses_nothing(server, monkeypatch, model, replies, said):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("MODEL_PROTOCOL", "guided")
    monkeypatch.setenv("MODEL_TIMEOUT", "1" if HANG in replies else "60")
    server.replies += [*replies, SQL]
    with sales_chat(model) as chat:
        failed = chat.ask("how many rows are there?")
        assert failed.status == "failed"
        assert said in failed.answer
        assert "sk-secret" not in str(failed.events)
        assert chat.ask("how many rows are there?").answer == "There are 2,000 rows."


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
        assert chat.ask("how many rows are there?").status == "stopped"
    assert server.hung_up.wait(10)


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
