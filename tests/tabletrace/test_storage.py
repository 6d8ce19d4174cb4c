import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from tabletrace import Conversation, TabletraceError
from tabletrace.samples import SALES

from ..conftest import sales_chat

FIXTURES = Path(__file__).parent / "stored"
WORKER = """
import sys
from tabletrace import Conversation
chat = Conversation.open(sys.argv[1], "builtin")
chat.ask("total revenue in sales")
print("ready", flush=True)
"""


def saved_sales():
    with sales_chat(save=True) as chat:
        chat.ask("revenue by region")
    return chat


def folder_of(chat, tmp_path):
    return tmp_path / "home" / "conversations" / chat.id


def unpacked(archive, home):
    """Gives what the release that stored it saw in it."""
    with tarfile.open(FIXTURES / archive) as packed:
        packed.extractall(home, filter="data")
    return json.loads((home / "expected.json").read_text())


def worker(chat, code):
    process = subprocess.Popen(
        [sys.executable, "-c", WORKER + code, chat.id, SALES.files[0]], stdout=subprocess.PIPE, text=True
    )
    assert process.stdout.readline() == "ready\n"
    return process


def test_kill_at_any_moment_loses_nothing_that_was_done(tmp_path, sales):
    chat, chance = saved_sales(), random.Random(1)
    loop = """
while True:
    chat.load(sys.argv[2])
    chat.ask("drop outliers in revenue")
    chat.ask("analyse revenue", "plan")
"""
    for _ in range(4):
        with worker(chat, loop) as process:
            time.sleep(chance.uniform(0, 0.8))
            process.kill()
        with Conversation.open(chat.id) as again:
            assert again.turns[0].answer == chat.turns[0].answer
            assert again.table("r1").iloc[:, 1].sum() == pytest.approx(sales.revenue.sum())
            assert all(len(again.table(name)) > 1500 for name in again.tables)
            assert all(len(again.table(result.name)) == result.rows for turn in again.turns for result in turn.results)
            left = [path.name for path in folder_of(chat, tmp_path).glob("*/*")]
            assert len(left) == len(again.tables)


def test_an_interrupted_turn_shows_as_such_and_a_second_process_gets_in_use(tmp_path):
    chat = saved_sales()
    stall = """
import time
from tabletrace.agent.graphs import react
react.observed = lambda *_: print("in", flush=True) or time.sleep(99)
chat.ask("median revenue")
"""
    with worker(chat, stall) as process:
        assert process.stdout.readline() == "in\n"
        for attempt in (Conversation.open, Conversation.delete):
            with pytest.raises(TabletraceError, match="in use by another process"):
                attempt(chat.id)
        assert [saved.questions for saved in Conversation.saved()] == [3]
        process.kill()
    with Conversation.open(chat.id) as again:
        assert (again.turns[-1].status, "interrupted" in again.turns[-1].answer) == ("stopped", True)
        assert again.ask(again.turns[-1].question).status == "answered"


@pytest.mark.skipif(sys.platform == "win32", reason="There is no limit on file size to stand in for a full disk.")
def test_a_full_disk_gets_a_clear_message_and_harms_nothing(tmp_path):
    chat = saved_sales()
    code = """
import resource, signal
from tabletrace import TabletraceError
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for attempt in (lambda: chat.load(sys.argv[2]), lambda: chat.ask("total revenue"), lambda: chat.rename("x" * 200),
                lambda: chat.define("big", "revenue over 5"), lambda: Conversation(save=True)):
    try:
        attempt()
    except TabletraceError as error:
        print(error)
chat.close()
"""
    with worker(chat, code) as process:
        messages = process.stdout.read().splitlines()
    assert process.returncode == 0
    assert ["too large" in message or "disk is full" in message for message in messages] == [True] * 5
    with Conversation.open(chat.id) as again:
        assert (again.tables, len(again.turns), again.title) == (["sales"], 2, "revenue by region")
    assert len(Conversation.saved()) == 1


@contextmanager
def bound_by_permissions():
    """Root writes anywhere, so it becomes nobody for a while."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX permissions.")
@pytest.mark.parametrize(("folders", "files"), [(0o555, 0o444), (0o555, 0), (0, 0)])
def test_a_read_only_home_is_called_so_and_never_damaged(monkeypatch, folders, files):
    # Only their owner can reach pytest's folders. The word "lock" in a path says nothing about locks.
    with tempfile.TemporaryDirectory(prefix="sherlock") as home:
        monkeypatch.setenv("TABLETRACE_HOME", home)
        chat, paths = saved_sales(), sorted([Path(home), *Path(home).rglob("*")])
        for path in reversed(paths):
            path.chmod(folders if path.is_dir() else files)
        with bound_by_permissions():
            monkeypatch.chdir("/")
            for attempt in (Conversation.open, Conversation.delete, lambda _: Conversation(save=True)):
                with pytest.raises(TabletraceError, match=r"^The folder for saved conversations is read-only"):
                    attempt(chat.id)
            assert not any("damaged" in saved.problem for saved in Conversation.saved())
        for path in paths:
            path.chmod(0o700)
        with Conversation.open(chat.id) as again:
            assert again.turns[0].answer == chat.turns[0].answer


@pytest.mark.parametrize("name", ["about.json", "data.duckdb"])
def test_a_damaged_file_is_named_and_harms_no_other_conversation(tmp_path, name):
    broken, sound = saved_sales(), saved_sales()
    (folder_of(broken, tmp_path) / name).write_bytes(b"\0garbage" * 999)
    with pytest.raises(TabletraceError, match="damaged"):
        Conversation.open(broken.id)
    assert len(Conversation.saved()) == 2
    Conversation.delete(broken.id)
    with Conversation.open(sound.id) as again:
        assert again.turns[0].table is not None
    assert not folder_of(broken, tmp_path).exists()


def test_a_damaged_question_never_puts_its_answer_under_another(tmp_path):
    with sales_chat(save=True) as chat:
        first, _, last = (chat.ask(question) for question in ("total revenue", "median revenue", "number of rows"))
    events = folder_of(chat, tmp_path) / "turns.jsonl"
    events.write_bytes(events.read_bytes().replace(b'"text":"median revenue"', b"\xff"))
    with Conversation.open(chat.id) as again:
        assert [turn.answer for turn in again.turns] == [first.answer, last.answer]
        assert again.problems == ["1 line of the saved trace cannot be read. The rest is intact."]


def test_history_is_listed_searched_renamed_and_deleted(tmp_path):
    older, newer = saved_sales(), saved_sales()
    with Conversation.open(newer.id) as chat:
        chat.rename("Café  close")
    assert [saved.title for saved in Conversation.saved()] == ["Café close", "revenue by region"]
    assert [saved.id for saved in Conversation.saved("cafe WEST sales.csv")] == [newer.id]
    for chat in (older, newer):
        Conversation.delete(chat.id)
    assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == []
    with pytest.raises(TabletraceError, match="no saved conversation"):
        Conversation.delete("..")


def test_the_data_file_has_a_fixed_storage_version(tmp_path):
    with duckdb.connect(folder_of(saved_sales(), tmp_path) / "data.duckdb", read_only=True) as plain:
        tags = plain.execute("SELECT tags FROM duckdb_databases() WHERE database_name = 'data'").fetchall()[0][0]
    assert tags["storage_version"] == "v1.4.0+"


@pytest.mark.parametrize("archive", sorted(FIXTURES.glob("*.tar.xz")), ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(tmp_path, archive):
    """These archives are never rewritten. A new format adds one."""
    expected = unpacked(archive.name, tmp_path / "home")
    with Conversation.open(expected["id"], "builtin") as chat:
        assert (chat.title, chat.problems, [turn.question for turn in chat.pinned]) == (
            expected["title"],
            [],
            expected["pinned"],
        )
        assert {name: len(chat.table(name)) for name in chat.tables} == expected["tables"]
        turns = [
            [t.answer, [event.type for event in t.events], len(t.charts), [r.rows for r in t.results]]
            for t in chat.turns
        ]
        assert turns == expected["turns"]
        assert all(chart.figure().data for turn in chat.turns for chart in turn.charts)
        assert chat.ask(expected["question"]).table.values.tolist() == expected["rows"]
        assert chat._workspace.privacy.hidden == [tuple(pair) for pair in expected["hidden"]]


def test_the_queries_that_format_2_stored_still_run(tmp_path):
    expected = unpacked("format_2.tar.xz", tmp_path / "home")
    with Conversation.open(expected["id"], "builtin") as chat:
        stored = [turn.query and turn.query.model_dump(mode="json", exclude_defaults=True) for turn in chat.turns]
        assert stored == expected["queries"]
        again = chat.query(chat.turns[-1].query).table
        assert again.iloc[:, 1].tolist() == pytest.approx([210 / 500, 330 / 860, 390 / 930])
        assert again.iloc[:, 2].tolist() == [500, 1360, 2290]
