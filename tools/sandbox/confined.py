"""Real CPython in a child process that the Linux kernel confines, inside bubblewrap where that works."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from tabletrace.workspace import MB, QueryError, TemporaryFolder, stoppable

from .base import HOST_FUNCTIONS, OUTPUT_CHARACTERS, RESTARTED, CodeLimits, Host, Ran, Sandbox

MESSAGE_BYTES = 32 * MB
MAX_FILES = 200
HERE = Path(__file__).parent
LIBRARIES = ("/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/usr/share/zoneinfo")


class ConfinedPython(Sandbox):
    has_pandas, max_rows = True, 2_000_000

    def __init__(self, limits: CodeLimits, bubblewrap: str | None = None) -> None:
        self._limits, self._bubblewrap = limits, bubblewrap
        self._folder = TemporaryFolder()
        self._process: subprocess.Popen[bytes] | None = None
        self._verdict = ""

    def _command(self) -> list[str]:
        packages = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
        readable = [*packages, sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", str(HERE), *LIBRARIES]
        settings = {
            "packages": packages,
            "readable": readable,
            "memory": self._limits.memory_mb * MB,
            "disk": self._limits.disk_mb * MB,
            "output": OUTPUT_CHARACTERS,
            # Some processors need these for OpenBLAS to compute correctly.
            "processor": {
                name: os.environ[name] for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE") if name in os.environ
            },
        }
        python = [os.path.realpath(sys.executable), "-I", "-S", "-B", str(HERE / "child.py"), json.dumps(settings)]
        if not self._bubblewrap:
            return python
        # ldconfig finds libseccomp, before the process locks itself down.
        shown = [*readable, python[0], "/sbin/ldconfig", "/etc/ld.so.cache", "/bin/sh"]
        mounts = [word for path in shown for word in ("--ro-bind-try", path, path)]
        folder = str(self._folder.path)
        mounts += ["--dev", "/dev", "--bind", folder, folder, "--chdir", folder]
        return [self._bubblewrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", *mounts, *python]

    def _signal(self, number: int) -> None:
        if (process := self._process) and process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)

    def interrupt(self) -> None:
        self._signal(signal.SIGKILL)

    def _over_disk(self) -> bool:
        sizes = []
        for file in os.scandir(self._folder.path):
            with suppress(FileNotFoundError):
                sizes.append(file.stat().st_size)
        return len(sizes) > MAX_FILES or sum(sizes) > self._limits.disk_mb * MB

    def _watch(self, done: threading.Event) -> None:
        deadline = time.monotonic() + self._limits.seconds
        while not done.wait(0.05) and not self._verdict:
            if time.monotonic() > deadline:
                self._verdict = f"The code ran past the limit of {self._limits.seconds:g} s. {RESTARTED}"
            elif self._over_disk():
                self._verdict = self._disk_verdict()
        if self._verdict:
            self.interrupt()

    def _disk_verdict(self) -> str:
        return f"The code wrote over {self._limits.disk_mb} MB or {MAX_FILES} files. Variables and files are gone."

    def run(self, code: str, host: Host) -> Ran:
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self._command(),
                stdin=pipe,
                stdout=pipe,
                stderr=subprocess.DEVNULL,
                cwd=self._folder.path,
                env={},
                start_new_session=True,
            )
        self._verdict, done, ran = "", threading.Event(), None
        watcher = threading.Thread(target=self._watch, args=(done,), daemon=True)
        watcher.start()
        try:
            with stoppable(self), suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
                self._signal(signal.SIGCONT)
                ran = self._converse(self._process, code, host)
        finally:
            # A thread that the code left running must not work on unwatched.
            self._signal(signal.SIGSTOP)
            done.set()
            watcher.join()
        if ran and not self._verdict and not self._over_disk():
            return ran
        self._end()
        if self._over_disk():
            self._verdict = self._disk_verdict()
            for file in self._folder.path.iterdir():
                file.unlink()
        return Ran(error=self._verdict or f"Python ended, perhaps out of memory. {RESTARTED}")

    def _converse(self, process: "subprocess.Popen[bytes]", code: str, host: Host) -> Ran:
        """Only JSON is ever read from the child."""
        assert process.stdin and process.stdout
        reply, payload = {"code": code, "tables": host.tables, "functions": HOST_FUNCTIONS}, b""
        while True:
            process.stdin.write(json.dumps(reply, default=str).encode() + b"\n" + payload)
            process.stdin.flush()
            message = json.loads(process.stdout.readline(MESSAGE_BYTES))
            for drop in message["drops"][:20]:
                host.note_drop(str(drop))
            if "call" not in message:
                return Ran(str(message["output"]), str(message["error"])[:1200], message["values"])
            reply, payload = _answered(host, message)

    def _end(self) -> None:
        self.interrupt()
        if process := self._process:
            with suppress(OSError):
                process.__exit__(None, None, None)
            self._process = None

    def close(self) -> None:
        self._end()
        self._folder.remove()


def _answered(host: Host, message: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
    try:
        value = host.call(str(message["call"]), list(message["arguments"]), dict(message["options"]))
    except QueryError as error:
        return {"error": str(error)}, b""
    if not isinstance(value, pa.Table):
        return {"value": value}, b""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, value.schema) as writer:
        writer.write_table(value)
    return {"bytes": sink.tell()}, sink.getvalue().to_pybytes()
