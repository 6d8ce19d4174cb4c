"""The cases in reader_cases/, whose README gives their format."""

import re
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest

from ..conftest import chat_over

ROOT = Path(__file__).parents[2]
TABLE = re.compile(r"^table (\w+)\n((?:  .*\n)+)|^file (.+)\n", re.MULTILINE)
CASE = re.compile(r"^([^#\s].*?) (=>|\?>|!>)(?: (.*))?$", re.MULTILINE)


def cases():
    for file in sorted(Path(__file__).with_name("reader_cases").glob("*.txt")):
        for block in file.read_text(encoding="utf-8").split("\n\n"):
            tables = tuple(
                (name, dedent(rows)) if name else (Path(path).stem, (ROOT / path).read_text(encoding="utf-8"))
                for name, rows, path in TABLE.findall(block + "\n")
            )
            for questions, outcome, said in CASE.findall(block):
                yield pytest.param(tables, questions.split(" > "), outcome, said.split(" & "), id=questions)


@pytest.fixture(scope="module")
def chats():
    opened = []

    @cache
    def over(tables):
        opened.append(chat_over("builtin", **dict(tables)))
        return opened[-1]

    yield over
    for chat in opened:
        chat.close()


def asked_afresh(chat, *questions):
    chat.turns.clear()
    if chat._workspace.knowledge.learned:
        with chat._workspace.change() as change:
            change.learn(learned=[])
    return [chat.ask(question) for question in questions][-1]


def gives(turn, said):
    return turn.status == "answered" and not turn.warnings and all(text in turn.answer for text in said)


@pytest.mark.parametrize(("tables", "questions", "outcome", "said"), list(cases()))
def test_case(chats, tables, questions, outcome, said):
    chat = chats(tables)
    turn = asked_afresh(chat, *questions)
    seen = turn.answer, turn.warnings, turn.options
    if outcome == "=>":
        assert gives(turn, said), seen
    elif outcome == "?>":
        assert turn.status == "needs_clarification", seen
        assert len(set(turn.options)) == len(turn.options) <= 3
        assert any(gives(asked_afresh(chat, *questions, option), said) for option in turn.options), seen
    else:
        assert turn.status in ("declined", "needs_clarification"), seen
        assert all(text in turn.answer for text in said), seen


@pytest.mark.parametrize("held", [0, 200_000])
def test_a_label_is_found_among_more_than_the_profile_lists(monkeypatch, held):
    monkeypatch.setattr("tabletrace.agent.reader.matches.cells.MAX_HELD", held)
    rows = "".join(f"Shop X{at % 6000},{2 * at}\n" for at in range(12_000))
    with chat_over("builtin", t=f"Seller,Amount\n{rows}") as chat:
        assert chat.ask("total amount for shop x17").table.iat[0, 0] == 34 + 12_034
