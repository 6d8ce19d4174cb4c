"""Work runs off the caller's thread, so that it outlives a page reload and can be cancelled at once."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from tabletrace.agent import Answer, Event, ModelCall, Writing, current_watcher
from tabletrace.workspace import Cancellation, Progress, StorageError, TabletraceError, current_cancellation

T = TypeVar("T")
Emit = Callable[[Event], None]
WORKER_THREADS = 64
_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()


def _event_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            _loop.set_default_executor(ThreadPoolExecutor(WORKER_THREADS))
            threading.Thread(target=_loop.run_forever, name="tabletrace", daemon=True).start()
    return _loop


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, _event_loop()).result()


def heeding_stop(progress: Progress | None = None) -> Progress:
    """Reading a file runs no query for a long while, so it is stopped where it reports its progress."""
    cancellation = current_cancellation.get() or Cancellation()

    def report(fraction: float, doing: str) -> None:
        cancellation.check()
        if progress:
            progress(fraction, doing)

    return report


def unless_stopped(outcome: T) -> T:
    """For work that carries on past a failed query, and so would take a stop for a step that no longer fits."""
    if cancellation := current_cancellation.get():
        cancellation.check()
    return outcome


class Job:
    """A load, a re-run or a replay, which its caller waits for.

    It has a thread of its own because Ctrl-C, raised in Python code that DuckDB has called, can hang DuckDB.
    """

    def __init__(self) -> None:
        self.cancellation = Cancellation()
        self._outcome: Future[Any] = Future()

    def run(self, work: Callable[[], T]) -> T:
        try:
            threading.Thread(target=self._work, args=(work,), name="tabletrace-job", daemon=True).start()
            while not self.cancellation.cancelled and not wait([self._outcome], 0.05).done:
                pass
        finally:
            self.end()
        if self.cancellation.cancelled and (self._outcome.cancelled() or self._outcome.exception()):
            raise TabletraceError("Stopped. Nothing was changed.")
        result: T = self._outcome.result()
        return result

    def _work(self, work: Callable[[], object]) -> None:
        if self._outcome.set_running_or_notify_cancel():
            current_cancellation.set(self.cancellation)
            try:
                self._outcome.set_result(work())
            except BaseException as error:
                self._outcome.set_exception(error)

    def end(self) -> None:
        """Returns once the work has, stopping it if need be."""
        # An interrupt that comes just before a query starts is lost, so it is repeated.
        while not self._outcome.done():
            self.cancellation.cancel()
            if not self._outcome.cancel():
                wait([self._outcome], 0.01)


class Running:
    """One turn under way. It appends to `events`, and always ends them with an answer."""

    def __init__(self, events: list[Event], work: Callable[[Emit], Awaitable[Answer]], save: Emit) -> None:
        self.events, self._save = events, save
        self.writing = Writing()
        """What the model has written since the last event."""
        self._changed = threading.Condition()
        self._cancellation = Cancellation()
        self._task: asyncio.Future[Answer] | None = None
        self._future = asyncio.run_coroutine_threadsafe(self._run(work), _event_loop())

    @property
    def done(self) -> bool:
        return isinstance(self.events[-1], Answer)

    def _emit(self, event: Event) -> None:
        with self._changed:
            if self.done:
                return
            try:
                self._save(event)
            except StorageError as error:
                if isinstance(event, Answer):
                    event.notes.append(str(error))
            self.events.append(event)
            # A finished reply stays in view while it is checked.
            if not isinstance(event, ModelCall):
                self.writing = Writing()
            self._changed.notify_all()

    def _write(self, writing: Writing) -> None:
        self.writing = writing

    async def _run(self, work: Callable[[Emit], Awaitable[Answer]]) -> None:
        started = time.perf_counter()
        current_cancellation.set(self._cancellation)
        current_watcher.set(self._write)
        self._task = asyncio.ensure_future(work(self._emit))
        try:
            answer = await self._task
        except asyncio.CancelledError:
            # An interrupt that comes just before a query starts is lost, so it is repeated.
            while self._cancellation.busy:
                self._cancellation.cancel()
                await asyncio.sleep(0.01)
            answer = Answer(status="stopped", text="Stopped. The trace shows the steps taken so far.")
        except TabletraceError as error:
            answer = Answer(status="failed", text=str(error))
        except Exception as error:
            logging.getLogger("tabletrace").exception("A turn failed")
            text = (
                f"Tabletrace hit a fault of its own ({type(error).__name__}). Your data is unharmed; try other words."
            )
            answer = Answer(status="failed", text=text)
        answer.seconds = time.perf_counter() - started
        self._emit(answer)

    def stop(self) -> None:
        """Ends the model call and the query, and returns once the turn has."""

        def cancel() -> None:
            if self._task is None:
                _event_loop().call_soon(cancel)
            else:
                self._task.cancel()
                self._cancellation.cancel()

        _event_loop().call_soon_threadsafe(cancel)
        self._future.result()

    def follow(self) -> Iterator[Event]:
        """The events so far, then each as it happens. Leaving early stops the turn."""
        seen = 0
        try:
            while seen < len(self.events) or not self.done:
                with self._changed:
                    if seen == len(self.events):
                        self._changed.wait(0.5)
                    fresh, seen = self.events[seen:], len(self.events)
                yield from fresh
        finally:
            if not self.done:
                self.stop()
