"""Ending work early: stop(), Ctrl-C, SIGTERM and a kill."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tabletrace import Conversation, TabletraceError
from tabletrace.samples import SALES
from tabletrace.workspace import Database
from tabletrace.workspace.temporary import LOCK, PREFIX, WORK

from ..conftest import sales_chat
from .test_cli import run

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX signals.")
ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)"
HOST = """
import os, signal, sys
from tabletrace import Conversation
{before}
chat = Conversation("builtin")
{after}
print("ready", flush=True)
sys.stdin.read()
"""
# The rows never end, and DuckDB is pulling them when the signal comes.
ENDLESS_LOAD = """
import itertools, signal, sys
from tabletrace.cli.commands import app
from tabletrace.workspace.intake.staging import Staged

def batches(self, *arguments, real=Staged.batches):
    batch = next(real(self, *arguments))
    print("ready", flush=True)
    yield from itertools.repeat(batch)

Staged.batches = batches
signal.signal(signal.SIGINT, signal.default_int_handler)
app(sys.argv[1:])
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@contextmanager
def started(code, *arguments):
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code, *arguments], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            assert process.stdout.readline() == b"ready\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def stop_in_its_query(chat, work, monkeypatch):
    querying, read = threading.Event(), Database.read

    def endless(self, *_):
        querying.set()
        return read(self, ENDLESS, [])

    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr(Database, "read", endless)
        outcome = pool.submit(work)
        assert querying.wait(60)
        chat.stop()
        with pytest.raises(TabletraceError, match=r"^Stopped"):
            outcome.result()


def test_stop_ends_a_rerun_and_a_replay_and_leaves_the_turn(monkeypatch):
    with sales_chat(save=True) as chat:
        turn, matches = chat.ask("total revenue"), chat.match(SALES.files)
        stop_in_its_query(chat, lambda: chat.rerun(turn, 1, sql="SELECT 1"), monkeypatch)
        stop_in_its_query(chat, lambda: chat.replay(matches, save=True), monkeypatch)
        assert (chat.turns, len(Conversation.saved())) == ([turn], 1)
        assert chat.ask("number of rows").table.iat[0, 0] == 2000
    with Conversation.open(chat.id) as again:
        assert again.turns[0].events == turn.events


@pytest.mark.parametrize("stage", ["Reading lines", "Storing rows"])
def test_stop_ends_a_load_and_keeps_none_of_it(stage):
    with Conversation("builtin") as chat:
        with pytest.raises(TabletraceError, match=r"^Stopped"):
            chat.load(SALES.files[0], progress=lambda _, doing: doing == stage and chat.stop())
        assert (chat.tables, list(chat._workspace.folder.glob("*/*"))) == ([], [])
        assert chat.load(SALES.files[0])[0].table == "sales"


@posix
@pytest.mark.parametrize(
    ("command", "number"), [(["ask", "-q", "total revenue"], signal.SIGINT), (["inspect"], signal.SIGTERM)]
)
def test_a_signal_in_mid_load_ends_the_command_and_leaves_nothing(temporary, command, number):
    with started(ENDLESS_LOAD, *command, SALES.files[0]) as process:
        assert list(temporary.iterdir())
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")
    assert list(temporary.iterdir()) == []


@posix
def test_sigterm_removes_a_program_s_unsaved_work_but_not_a_forked_child_s_parent_s(temporary):
    fork = "os.wait() if os.fork() else signal.raise_signal(signal.SIGTERM)"
    with started(HOST.format(before="", after=fork)) as process:
        assert list(temporary.glob("*/*/data.duckdb"))
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert list(temporary.iterdir()) == []


@posix
def test_a_program_keeps_its_own_handler(temporary):
    with started(HOST.format(before="signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))", after="")) as process:
        process.terminate()
        assert process.wait(60) == 7
    assert list(temporary.iterdir()) == []


@posix
def test_the_next_start_sweeps_what_a_kill_left_and_nothing_else(temporary, tmp_path):
    for folder in (tmp_path / "linked", temporary / "tabletrace-notes", temporary / f"{PREFIX}notes"):
        (folder / WORK).mkdir(parents=True)
        (folder / LOCK).touch()
    (temporary / f"{PREFIX}notes" / "mine.txt").touch()
    (temporary / f"{PREFIX}link").symlink_to(tmp_path / "linked")
    if os.geteuid() == 0:
        (theirs := temporary / f"{PREFIX}theirs").mkdir()
        (theirs / WORK).mkdir()
        (theirs / LOCK).touch()
        os.chown(theirs, 65534, 65534)
    with sales_chat() as chat:
        others = set(tmp_path.rglob("*"))
        with started(HOST.format(before="", after="")):
            assert run("history").exit_code == 0
            assert len(list(temporary.glob("*/*/data.duckdb"))) == 2
        assert set(tmp_path.rglob("*")) > others
        Conversation("builtin").close()
        assert set(tmp_path.rglob("*")) == others
        assert chat.ask("number of rows").status == "answered"
