"""The sandbox for every other system: Monty, a Python subset in a worker process with no way out but host functions."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import pyarrow as pa
from pydantic_monty import Monty, MontyError, MontyRuntimeError, MontySession, MontySyntaxError, MountDir

from tabletrace.workspace import MB, QueryError, TemporaryFolder, stoppable

from .base import HOST_FUNCTIONS, OUTPUT_CHARACTERS, RESTARTED, CodeLimits, Host, Ran, Sandbox


class MontyPython(Sandbox):
    has_pandas, max_rows = False, 100_000

    def __init__(self, limits: CodeLimits) -> None:
        self._limits = limits
        self._lasting, self._worker = ExitStack(), ExitStack()
        folder = self._lasting.enter_context(TemporaryFolder())
        self._mount = MountDir(
            host_path=folder, virtual_path="/work", mode="read-write", write_bytes_limit=limits.disk_mb * MB
        )
        self._session: MontySession | None = None
        self._pid: int | None = None

    def _start(self) -> MontySession:
        pool = self._worker.enter_context(Monty(max_processes=1))
        session = self._worker.enter_context(pool.checkout(limits={"max_memory": self._limits.memory_mb * MB}))
        self._session, self._pid = session, session.worker_pid
        return session

    def interrupt(self) -> None:
        if pid := self._pid:
            self._pid = None
            with suppress(OSError):
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def run(self, code: str, host: Host) -> Ran:
        session, printed = self._session or self._start(), ""

        def collect(_: str, text: str) -> None:
            nonlocal printed
            printed = (printed + text[: OUTPUT_CHARACTERS + 1])[: OUTPUT_CHARACTERS + 1]

        # Monty's own clock stops during a host call, so the wall clock is kept here.
        timer = threading.Timer(self._limits.seconds, self.interrupt)
        timer.start()
        try:
            with stoppable(self):
                functions = {name: _host_function(host, name) for name in HOST_FUNCTIONS}
                value = session.feed_run(
                    code, external_lookup=functions, print_callback=collect, mount=self._mount, cwd="/work"
                )
        except MontyError as error:
            in_code = isinstance(error, MontyRuntimeError | MontySyntaxError)
            text = error.display()[-1200:] if isinstance(error, MontyRuntimeError | MontySyntaxError) else str(error)
            if self._pid and in_code and "MemoryError" not in text:
                return Ran(printed, text)
            cause = text if self._pid else f"The code ran past the limit of {self._limits.seconds:g} s."
            self._end()
            return Ran(printed, f"{cause} {RESTARTED}")
        finally:
            timer.cancel()
        return Ran(printed + ("" if value is None else repr(value)), values=None if isinstance(value, str) else value)

    def _end(self) -> None:
        self._session = self._pid = None
        with suppress(MontyError, RuntimeError):
            self._worker.close()

    def close(self) -> None:
        self.interrupt()
        self._end()
        self._lasting.close()


def _host_function(host: Host, name: str) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            value = host.call(name, list(arguments), options)
        except QueryError as error:
            raise ValueError(str(error)) from None
        return value.to_pylist() if isinstance(value, pa.Table) else value

    return call
