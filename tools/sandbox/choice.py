"""Choose a sandbox by trying it against a canary file and a listener."""

import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

from tabletrace.workspace import TabletraceError

from .base import CodeLimits, Sandbox

Maker = Callable[[CodeLimits], Sandbox]
PROBE = """
def read():
    open({canary!r}).read()
def write():
    open({canary!r}, "w").write("x")
def connect():
    import socket
    socket.create_connection(("127.0.0.1", {port}), 1)
def start():
    import subprocess
    subprocess.run(["true"])
refused = 0
for attempt in (read, write, connect, start):
    try:
        attempt()
    except Exception:
        refused += 1
print(refused)
"""


class _NoHost:
    tables: dict[str, str] = {}

    def call(self, name: str, arguments: list[Any], options: dict[str, Any]) -> None:
        return None

    def note_drop(self, what: str) -> None:
        return None


def passes_self_test(make: Maker) -> bool:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        canary = Path(folder) / "canary"
        canary.write_text("canary")
        with closing(make(CodeLimits())) as sandbox:
            ran = sandbox.run(PROBE.format(canary=str(canary), port=listener.getsockname()[1]), _NoHost())
        return ran.output.strip() == "4" and canary.read_text() == "canary"


def candidates() -> list[Maker]:
    """The most confined first."""
    from .monty import MontyPython

    if sys.platform != "linux":
        return [MontyPython]
    from .confined import ConfinedPython

    bubblewrap = shutil.which("bwrap")
    wrapped: list[Maker] = [partial(ConfinedPython, bubblewrap=bubblewrap)] if bubblewrap else []
    return [*wrapped, ConfinedPython, MontyPython]


@cache
def best_sandbox() -> Maker:
    for make in candidates():
        if passes_self_test(make):
            return make
    raise TabletraceError("No sandbox passed its self-test on this machine, so code mode is off.")
