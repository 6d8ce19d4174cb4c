"""Loopback servers that refuse what each hosted provider is reported to refuse."""

import json
import re
from itertools import pairwise

import pytest

from tabletrace.agent.models import providers

from ..conftest import actions, observations, sales_chat
from ..model_server import PROBE_REPLY, Lenient, Reply

ROWS = "There are 2,000 rows."
COUNT, LOOK = ("aggregate", {"source": "sales"}), ("lookup", {"column": "region"})


def calling(request):
    return [message for message in request["messages"] if message.get("tool_calls")]


class Strict(Lenient):
    """Each call is one that the server made, has valid arguments, and is followed by its result."""

    def objection(self, request):
        owed = []
        for message in request["messages"]:
            if message["role"] == "tool" and message["tool_call_id"] in owed:
                owed.remove(message["tool_call_id"])
            elif owed or message["role"] == "tool":
                return 400, "Not the same number of calls and responses"
            for call in message.get("tool_calls", []):
                owed.append(call["id"])
                if call["id"] not in self.ids or not re.fullmatch(r"\{.*\}", call["function"]["arguments"]):
                    return 400, "That call is not as it was made"
        return (400, "A call has no response") if owed else self.own_objection(request)

    def own_objection(self, request):
        return None


class Gemini(Strict):
    def deltas(self, calls):
        for at, (name, arguments) in enumerate(calls):
            call = {"id": self.call_id(), "type": "function", "function": {"name": name, "arguments": arguments}}
            signed = {} if at else {"extra_content": {"google": {"thought_signature": f"signed {call['id']}"}}}
            yield {"tool_calls": [call | signed]}

    def own_objection(self, request):
        for first, *_ in (message["tool_calls"] for message in calling(request)):
            if first.get("extra_content") != {"google": {"thought_signature": f"signed {first['id']}"}}:
                return 400, "Function call is missing a thought_signature in functionCall parts."
        return None


class DeepSeek(Strict):
    def deltas(self, calls):
        yield from ({"reasoning_content": part} for part in ("Let me ", "count."))
        yield from super().deltas(calls)

    def own_objection(self, request):
        if any(message.get("reasoning_content") != "Let me count." for message in calling(request)):
            return 400, "The `reasoning_content` in the thinking mode must be passed back to the API."
        return None


class OpenRouter(Strict):
    def deltas(self, calls):
        for part in ({"text": "Let me "}, {"text": "count."}, {"signature": "signed"}):
            yield {"reasoning_details": [{"type": "reasoning.text", "index": 0} | part]}
        yield from super().deltas(calls)

    def own_objection(self, request):
        whole = [{"type": "reasoning.text", "index": 0, "text": "Let me count.", "signature": "signed"}]
        if any(message.get("reasoning_details") != whole for message in calling(request)):
            return 400, "Invalid signature in thinking block"
        return None


class Mistral(Strict):
    def deltas(self, calls):
        yield {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Let me count."}]}]}
        yield from super().deltas(calls)

    def own_objection(self, request):
        messages = request["messages"]
        if extra := request.keys() - {"model", "messages", "tools", "stream", "temperature"}:
            return 422, f"extra_forbidden: {sorted(extra)}"
        if any((first["role"], second["role"]) == ("tool", "user") for first, second in pairwise(messages)):
            return 400, "Unexpected role 'user' after role 'tool'"
        if not all(message.get("content") or message.get("tool_calls") for message in messages):
            return 400, "Assistant message must have either content or tool_calls"
        return None


class Unverified(Strict):
    def own_objection(self, request):
        return (400, "Your organization must be verified to stream this model.") if request.get("stream") else None


class Unstreamed(Strict):
    streams = False


class Reasoning(Strict):
    def own_objection(self, request):
        refused = request.keys() & {"temperature", "max_tokens", "max_completion_tokens"}
        return (400, f"Unsupported parameter: {sorted(refused)}") if refused else None


@pytest.fixture(autouse=True)
def pointed_at_the_server(server, monkeypatch, isolated_settings):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setattr(providers, "_connected", {})


def ask(model="openai:big", mode="single"):
    with sales_chat(model) as chat:
        return chat.ask("how many rows are there?", mode)


PROVIDERS = [(Gemini, 0), (DeepSeek, 0), (OpenRouter, 0), (Mistral, 1), (Unverified, 1), (Unstreamed, 0)]


@pytest.mark.parametrize(("provider", "objections"), PROVIDERS)
def test_parallel_calls_mistakes_a_revision_and_the_last_call(server, monkeypatch, provider, objections):
    monkeypatch.setenv("MAX_AGENT_STEPS", "4")
    server.provider = provider()
    mistakes = [("top", '{"n": 1'), Reply(), Reply("I will", [LOOK], "length")]
    server.replies += [PROBE_REPLY, Reply("Two things.", [LOOK, COUNT]), *mistakes]
    server.replies += ["There are 123,456 rows.", Reply(calls=[LOOK, COUNT]), ROWS]
    turn = ask()
    assert (turn.answer, turn.warnings, server.replies) == (ROWS, [], [])
    assert [action.tool for action in actions(turn)][:3] == ["lookup", "aggregate", "top"]
    assert [observation.failed for observation in observations(turn)][:5] == [False, False, True, True, True]
    assert len(server.objections) == objections


@pytest.mark.parametrize("provider", [Gemini, DeepSeek, Mistral])
def test_the_supervisor_keeps_the_contract_too(server, provider):
    server.provider = provider()
    orders = [("delegate", {"specialist": "segment_analyst", "task": task, "reason": "r"}) for task in "ab"]
    server.replies += [PROBE_REPLY, Reply(calls=orders), LOOK, "Done.", COUNT, "Counted.", ROWS]
    turn = ask(mode="supervisor")
    assert (turn.answer, turn.warnings) == (ROWS, [])
    assert [message["content"].split("\n")[0] for message in server.requests[-1]["messages"][-2:]] == [
        "Done.",
        "Counted.",
    ]


@pytest.mark.parametrize(("name", "objections"), [("o3", 0), ("gpt-6", 0), ("unheard-of", 1)])
def test_a_reasoning_model_gets_no_cap_and_no_temperature(server, monkeypatch, name, objections):
    monkeypatch.setenv("MODEL_PROTOCOL", "guided")
    server.provider = Reasoning()
    server.replies += ["SELECT count(*) FROM sales"] * 2
    with sales_chat(f"openai:{name}") as chat:
        assert [chat.ask(f"how many {things} are there?").answer for things in ("receipts", "slips")] == [ROWS] * 2
    assert len(server.objections) == objections


@pytest.mark.parametrize("thinking", ["<think>Is it 7?</think>", "Is it 7?</think>\n", "<thought>Is it 7?</thought>"])
def test_thinking_reaches_no_answer_and_no_thought(server, thinking):
    server.replies += [PROBE_REPLY, Reply(f"{thinking}Count them.", [COUNT]), thinking + ROWS]
    turn = ask()
    assert (turn.answer, [event.text for event in turn.events if event.type == "thought"]) == (ROWS, ["Count them."])


@pytest.mark.parametrize("may_stream", [True, False])
def test_openais_responses_get_their_sealed_reasoning_back(server, monkeypatch, may_stream):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    monkeypatch.setattr(providers, "OPENAI_URL", f"{server.url}/v1")
    server.provider.objection = (lambda _: None) if may_stream else Unverified().own_objection
    server.replies += [PROBE_REPLY, COUNT, ROWS]
    assert ask("openai:gpt-6").answer == ROWS
    last = server.requests[-1]
    reasoning, call, result = last["input"][-3:]
    assert (last["store"], reasoning["encrypted_content"]) == (False, f"sealed{len(server.requests) - 1}")
    assert (call["call_id"], json.loads(call["arguments"]), result["call_id"]) == ("call00001", COUNT[1], "call00001")
