"""A model's words can be watched as they are written, and are never an event."""

import io
import threading
import time

import pytest
from rich.console import Console

from tabletrace import Conversation
from tabletrace.agent import Writing
from tabletrace.agent.models.writing import written_so_far
from tabletrace.cli.turns import print_events

from ..conftest import sales_chat
from ..model_server import Reply


@pytest.fixture(autouse=True)
def pointed_at_the_server(server, monkeypatch, isolated_settings):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("MODEL_PROTOCOL", "native")


def comes_true(condition):
    return any(condition() or time.sleep(0.01) for _ in range(3000))


def once(condition, action):
    """Acts from another thread, and keeps whether the condition came true first."""
    seen = []
    threading.Thread(target=lambda: (seen.append(comes_true(condition)), action())).start()
    return seen


@pytest.mark.parametrize("model", ["ollama:big", "openai:big"])
def test_a_thought_and_the_answer_show_before_they_end(server, model):
    thought, answer = threading.Event(), threading.Event()
    server.replies += [Reply("I will count.", [("aggregate", {})], held=thought)]
    server.replies += [Reply("There are 2,000 rows.", held=answer)]
    with sales_chat(model) as chat:
        first = once(lambda: chat.dialogue.writing == Writing("I will"), thought.set)
        second = once(lambda: chat.dialogue.writing == Writing("There are 2,000"), answer.set)
        kinds = [event.type for event in chat.stream("how many rows are there?")]
        assert (first, second, chat.dialogue.writing) == ([True], [True], Writing())
    assert kinds == ["question", "model_call", "thought", "action", "observation", "model_call", "answer"]


def test_a_stopped_reply_is_not_stored(server, tmp_path):
    held = threading.Event()
    server.replies.append(Reply("Zebulon earns most.", held=held))
    with sales_chat("openai:big", save=True) as chat:
        seen = once(lambda: chat.dialogue.writing.text == "Zebulon earns", chat.stop)
        assert (chat.ask("who earns most?").status, seen) == ("stopped", [True])
    held.set()
    with Conversation.open(chat.id) as again:
        assert "Zebulon" not in str(again.turns[0].events)


@pytest.mark.parametrize(
    ("text", "reasoning", "shown"),
    [
        ("<thi", "", ""),
        ("<think>Is it 7?", "", ""),
        ("<think>Is it 7?</think> It is", "", "It is"),
        ("", "Let me count", "Let me count"),
        ("It is", "Let me count", "It is"),
    ],
)
def test_what_is_shown_of_a_reply_under_way(text, reasoning, shown):
    assert written_so_far(text, reasoning).text == shown


def test_the_terminal_shows_the_words_as_plain_text(server, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    held, screen = threading.Event(), io.StringIO()
    server.replies.append(Reply("[red]Hello\x1b]0;x\x07 to you.", held=held))
    with sales_chat("openai:big") as chat:
        seen = once(lambda: "[red]Hello\ufffd]0;x\ufffd to" in screen.getvalue(), held.set)
        print_events(Console(file=screen, force_terminal=True), chat.stream("hi"), lambda: chat.dialogue.writing)
    assert seen == [True]
    assert screen.getvalue().count("to you.") >= 1
