from pathlib import Path

import pytest

from tabletrace import TabletraceError
from tabletrace.settings import load_settings

from ..conftest import sales_chat


@pytest.mark.parametrize(
    ("lines", "chosen", "offered"),
    [
        ("OLLAMA_MODEL=", "None", "None"),
        ("OPENAI_API_KEY=k", "None", "openai:gpt-5-mini"),
        ("OPENAI_BASE_URL=http://127.0.0.1:1", "None", "openai:gpt-5-mini"),
        ("OLLAMA_BASE_URL=http://127.0.0.1:1", "None", "ollama:llama3.2"),
        ("OPENAI_MODEL=big", "openai:big", "None"),
        ("OPENAI_API_KEY=k OLLAMA_MODEL=small", "ollama:small", "None"),
        ("OPENAI_MODEL=big OLLAMA_MODEL=small", "ollama:small", "None"),
        ("OPENAI_API_KEY=k OPENAI_MODEL=big OLLAMA_MODEL=small", "openai:big", "None"),
    ],
)
def test_only_a_name_chooses_a_model(lines, chosen, offered):
    Path(".env").write_text(lines.replace(" ", "\n"))
    settings = load_settings()
    assert (str(settings.choice(None)), str(settings.offer)) == (chosen, offered)
    assert bool(settings.hint) == bool(settings.offer)


def test_a_key_for_another_program_sends_nothing(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    with sales_chat(None) as chat:
        assert (chat.ask("how many rows are there?").answer, server.requests) == ("There are 2,000 rows.", [])
    assert load_settings().hint == (
        "OPENAI_API_KEY is set but no model is named, so the built-in reasoner answers."
        " To use one, set OPENAI_MODEL or pass --model openai:gpt-5-mini."
    )


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("MAX_AGENT_STEPS", "none")
    with pytest.raises(TabletraceError, match="MAX_AGENT_STEPS"):
        load_settings()
