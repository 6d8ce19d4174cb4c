import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from tabletrace.cli.commands import app
from tabletrace.settings import Settings

ROOT = Path(__file__).parents[2]
DOCS = "\n".join(
    file.read_text(encoding="utf-8") for file in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_ask_prints_the_trace_and_then_the_answer(sales):
    result = run("ask", "-q", "revenue in the north", "--mode", "supervisor")
    places = [
        result.stdout.index(word)
        for word in ("Supervisor to", "Thought:", "Action: filter", "Observation:", "SELECT", "Answer:")
    ]
    assert (result.exit_code, places) == (0, sorted(places))
    assert f"{sales[sales.region == 'North'].revenue.sum():,.2f}" in result.stdout.splitlines()[-1]


def test_json_and_data_path(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("Item,Amount\nbolt,1.50\nnut,2\n")
    monkeypatch.setenv("DATA_PATH", "t.csv")
    printed = json.loads(run("ask", "-q", "total amount", "--json").stdout)
    assert (printed["status"], printed["table"]) == ("answered", {"columns": ["Total Amount"], "data": [[3.5]]})


def test_inspect_and_text_that_stays_text(tmp_path):
    (tmp_path / "t.csv").write_text("Title\n\nItem;Amount\n[red]a\x1b[2J;1,50\nb;2\n")
    shown = run("inspect", "t.csv").stdout
    assert "2 rows from 5 lines" in shown
    assert "[red]a" in shown
    assert "\x1b" not in shown
    assert run("inspect", "t.csv", "--csv").stdout.endswith(",1.50\nb,2.00\n")


def test_an_error_is_one_line_and_a_failing_exit():
    result = run("ask", "absent.csv", "-q", "x")
    assert (result.exit_code, result.stderr) == (1, "Error: absent.csv cannot be read: no such file or directory.\n")


@pytest.mark.parametrize("command", [["ask", "-q", "total revenue", "--json"], ["task", "task.json"]])
def test_a_key_with_no_model_named_gets_one_hint(command, tmp_path, monkeypatch, server):
    table = {"name": "t", "description": "", "table": {"headers": ["amount"], "rows": [[1], [2]]}}
    (tmp_path / "task.json").write_text(json.dumps({"task": "total amount", "tables": [table]}))
    assert run(*command).stderr == ""
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-program")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    result = run(*command)
    assert (result.exit_code, result.stderr.splitlines()) == (0, [Settings().hint])
    assert "built-in" in result.stderr
    assert json.loads(result.stdout)
    assert run(*command, "--model", "builtin").stderr == ""


def test_a_file_name_brings_no_control_code_to_the_terminal():
    for command in (["ui"], ["inspect"], ["ask", "-q", "x"]):
        assert "a\ufffd]0;b.csv" in run(*command, "a\x1b]0;b.csv").stderr


def test_every_command_and_setting_is_documented():
    example = (ROOT / ".env.example").read_text()
    assert [name for name in get_command(app).commands if f"tabletrace {name}" not in DOCS] == []
    assert [name for name in map(str.upper, Settings.model_fields) if name not in DOCS or name not in example] == []


def test_the_examples_in_the_docs_run(tmp_path):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    programs = re.findall(r"(?s)```python\n(.*?)```", DOCS)
    commands = re.findall(r"(?m)^\$ tabletrace ((?:ask|inspect) .*)\n((?:[^$`\n].*\n|\n)*)", DOCS)
    assert programs
    assert commands
    for program in programs:
        exec(program, {})
    for command, shown in commands:
        result = run(*shlex.split(command))
        assert result.exit_code == 0
        assert [line for line in shown.splitlines() if line.strip(" …") and line not in result.stdout] == []
