"""One locked-down DuckDB file, read only through the guard and within limits."""

import json
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import duckdb
import pyarrow as pa

from .errors import InUseError, QueryError, StorageError
from .guard import tables_read
from .names import quoted

Cursor = duckdb.DuckDBPyConnection
STORAGE_VERSION = "v1.4.0"
BATCH_ROWS = 122_880
STOPPED = "The query was stopped."
READ_ONLY = (
    "The folder for saved conversations is read-only, or closed to this user. Nothing in it is harmed."
    " Allow writing there, or set TABLETRACE_HOME to another folder."
)
DISK_FULL = re.compile(r"No space left|Disk quota|File too large|not enough space")
DENIED = re.compile(r"Permission denied|Read-only file system|Operation not permitted|Access is denied")
LOCKED = re.compile(r"set lock on file|Conflicting lock|already open in|used by another process")
"""Windows words the last of these in the user's language, and DuckDB adds the one before it."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    memory_mb: int = 1000
    spill_mb: int = 8000


class Interruptible(Protocol):
    def interrupt(self) -> None: ...


class Cancellation:
    """Stops the queries and the code of one run, and no others, from any thread."""

    def __init__(self) -> None:
        self.cancelled = False
        self.busy: set[Interruptible] = set()
        self._lock = threading.Lock()

    def cancel(self) -> None:
        self.cancelled = True
        with self._lock:
            for work in list(self.busy):
                with suppress(duckdb.ConnectionException):
                    work.interrupt()

    def check(self) -> None:
        if self.cancelled:
            raise QueryError(STOPPED)

    def spare(self, work: Interruptible) -> None:
        """Once this returns, no interrupt reaches `work`."""
        with self._lock:
            self.busy.discard(work)


current_cancellation: ContextVar[Cancellation | None] = ContextVar("current_cancellation", default=None)


@contextmanager
def stoppable(work: Interruptible) -> Iterator[None]:
    cancellation = current_cancellation.get() or Cancellation()
    cancellation.busy.add(work)
    try:
        cancellation.check()
        yield
    finally:
        cancellation.busy.discard(work)


class Database:
    def __init__(self, path: Path, limits: Limits) -> None:
        self.limits, self._catalog = limits, path.stem
        self._narrowed: dict[str, list[str]] = {}
        self._last_parse: tuple[str | None, str] = None, ""
        try:
            self._connection = duckdb.connect(
                path,
                config={
                    "autoinstall_known_extensions": False,
                    "autoload_known_extensions": False,
                    "allow_community_extensions": False,
                    "allow_persistent_secrets": False,
                    "memory_limit": f"{limits.memory_mb}MB",
                    "max_temp_directory_size": f"{limits.spill_mb}MB",
                    "storage_compatibility_version": STORAGE_VERSION,
                },
            )
            # A second connection from this process gets the instance that is already locked.
            if self._connection.execute("SELECT current_setting('lock_configuration')").fetchall()[0][0]:
                self._connection.close()
                raise InUseError("This conversation is in use: it is already open. Close it first.")
            self._connection.execute(
                "SET GLOBAL TimeZone = 'UTC'; SET allowed_configs = ['max_execution_time'];"
                "SET enable_external_access = false; SET lock_configuration = true"
            )
        except duckdb.Error as error:
            if LOCKED.search(str(error)):
                raise InUseError("This conversation is in use by another process. Close it there first.") from error
            damaged = f"This conversation's data file is damaged or unreadable: {_message(error)}"
            raise StorageError(_disk_fault(error) or damaged) from error

    def close(self) -> None:
        # Closing folds the log into the file. If the disk has no room for that, the log stays and loses nothing.
        with suppress(duckdb.Error):
            self._connection.close()

    def narrowed(self, columns: dict[str, list[str]]) -> Self:
        """The same database, in whose queries these tables have only these columns."""
        twin = copy(self)
        twin._narrowed = columns
        return twin

    @contextmanager
    def _cursor(self) -> Iterator[Cursor]:
        """A cursor of its own for each use: sharing one between threads mixes up their rows."""
        try:
            with self._connection.cursor() as cursor, stoppable(cursor):
                yield cursor
        except duckdb.ConnectionException as error:
            raise StorageError("This conversation is closed.") from error
        except duckdb.Error as error:
            if fault := _disk_fault(error):
                raise StorageError(fault) from error
            if isinstance(error, duckdb.IOException | duckdb.FatalException):
                raise StorageError(f"The data could not be read or written: {_message(error)}") from error
            raise QueryError(self._explain(error)) from error

    def _explain(self, error: Exception) -> str:
        if (cancellation := current_cancellation.get()) and cancellation.cancelled:
            return STOPPED
        if isinstance(error, duckdb.InterruptException) or "INTERRUPT Error" in str(error):
            return f"The query ran past the limit of {self.limits.seconds:g} s. Narrow it, or raise QUERY_SECONDS."
        if isinstance(error, duckdb.OutOfMemoryException) or "Out of Memory Error" in str(error):
            return f"The query needs over {self.limits.memory_mb:,} MB of memory. Narrow it, or raise QUERY_MEMORY_MB."
        return _message(error)

    def check(self, sql: str, known: Collection[str]) -> list[str]:
        """The tables that `sql` reads. Raises QueryError unless it is a plain query of known tables."""
        parsed, tree = self._last_parse
        if parsed != sql:
            with self._cursor() as cursor:
                tree = cursor.execute("SELECT json_serialize_sql(?, skip_null := true)", [sql]).fetchall()[0][0]
            self._last_parse = sql, tree
        try:
            return tables_read(json.loads(tree), known)
        except RecursionError as error:
            raise QueryError("The query is nested too deeply.") from error

    @contextmanager
    def stream(
        self, sql: str, known: Collection[str], batch_rows: int = BATCH_ROWS, timed: bool = True
    ) -> Iterator[pa.RecordBatchReader]:
        """Run a query under the guard: the locked instance, the parse-tree check and a read-only transaction."""
        tables = self.check(sql, known)
        with self._cursor() as cursor:
            # A temporary view belongs to this cursor and hides the table, whose full name the guard refuses.
            for name in self._narrowed.keys() & tables:
                columns, table = ", ".join(map(quoted, self._narrowed[name])), quoted(name)
                cursor.execute(
                    f"CREATE TEMP VIEW {table} AS SELECT {columns} FROM {quoted(self._catalog)}.main.{table}"
                )
            if timed:
                cursor.execute(f"SET SESSION max_execution_time = {max(1, round(self.limits.seconds * 1000))}")
            cursor.execute("BEGIN TRANSACTION READ ONLY")
            try:
                yield cursor.sql(sql).to_arrow_reader(batch_rows)
            except (OSError, pa.ArrowException) as error:
                # An error in mid-stream arrives wrapped by Arrow.
                raise duckdb.Error(str(error)) from error

    def read(self, sql: str, known: Collection[str], max_rows: int | None = None) -> pa.Table:
        with self.stream(sql, known, min(max_rows or BATCH_ROWS, BATCH_ROWS), timed=True) as reader:
            batches, rows = [], 0
            for batch in reader:
                batches.append(batch)
                rows += batch.num_rows
                if max_rows is not None and rows >= max_rows:
                    break
            return pa.Table.from_batches(batches, reader.schema).slice(0, max_rows)

    @contextmanager
    def transaction(self) -> Iterator[Cursor]:
        """For the workspace's own statements. All of them take effect, or none."""
        with self._cursor() as cursor:
            cursor.execute("BEGIN TRANSACTION")
            yield cursor
            # A stop between two statements interrupts neither, and one in mid-commit would leave the outcome unknown.
            if cancellation := current_cancellation.get():
                cancellation.spare(cursor)
                cancellation.check()
            cursor.execute("COMMIT")


def _disk_fault(error: duckdb.Error) -> str:
    if DISK_FULL.search(str(error)):
        return "The disk is full. Free some space; what was saved before is intact."
    # Any other error may be quoting a cell.
    on_disk = isinstance(error, duckdb.IOException | duckdb.FatalException | duckdb.TransactionException)
    return READ_ONLY if on_disk and DENIED.search(str(error)) else ""


def _message(error: Exception) -> str:
    return " ".join(re.split(r"\n+LINE \d+:", str(error))[0].split())[:500]
