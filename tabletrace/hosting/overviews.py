"""A conversation's overviews, worked out off the page's thread so that no question waits for one."""

import logging
import threading
from concurrent.futures import Future, wait

from tabletrace.workspace import TabletraceError, Workspace

from ..background import Job
from ..explore.overview import Overview, overview_of


class Overviews:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._state: object = None
        self._begun: dict[str, tuple[Job, Future[Overview | None]]] = {}

    def of(self, table: str, patience: float = 0) -> "Future[Overview | None]":
        """If it has to be begun, waits up to `patience` seconds. It comes to None if it cannot be made."""
        with self._lock:
            tables = [(found.name, found.version, found.description) for found in self._workspace.tables.values()]
            state = tables, self._workspace.knowledge
            if state != self._state:
                self._end()
                self._begun = {}
                self._state = state
            is_new = table not in self._begun
            if is_new:
                self._begun[table] = Job(), Future()
                threading.Thread(target=self._work, args=(table, *self._begun[table]), daemon=True).start()
            outcome = self._begun[table][1]
        wait([outcome], patience if is_new else 0)
        return outcome

    def _work(self, table: str, job: Job, outcome: "Future[Overview | None]") -> None:
        try:
            outcome.set_result(job.run(lambda: overview_of(self._workspace, table)))
        except Exception as error:
            if not isinstance(error, TabletraceError) and table in self._workspace.tables:
                logging.getLogger("tabletrace").exception("An overview failed")
            outcome.set_result(None)

    def stop(self) -> None:
        """Ends those under way, which are begun anew when they are next wanted."""
        with self._lock:
            self._end()

    def _end(self) -> None:
        unfinished = [self._begun.pop(table) for table, (_, outcome) in list(self._begun.items()) if not outcome.done()]
        for job, _ in unfinished:
            job.cancellation.cancel()
        wait([outcome for _, outcome in unfinished])
