"""Loading speed as ratios within one run: python -m benchmarks.intake_speed"""

import argparse
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import duckdb

from tabletrace import Conversation
from tabletrace.samples import SALES
from tabletrace.workspace import STORAGE_VERSION

from .big_files import write_clean, write_european


def bare(file: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        config: dict[str, Any] = {"storage_compatibility_version": STORAGE_VERSION}
        with duckdb.connect(Path(folder) / "bare.duckdb", config=config) as database:
            started = time.perf_counter()
            database.execute("CREATE TABLE t AS FROM read_csv(?)", [str(file)])
            return time.perf_counter() - started, 0


def load(file: Path) -> tuple[float, float]:
    """Seconds until the table is profiled and ready, and the process's peak megabytes."""
    with Conversation("builtin") as warm_up:
        warm_up.load(SALES.files[0])
    with Conversation("builtin") as chat:
        started = time.perf_counter()
        chat.load(file)
        seconds = time.perf_counter() - started
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def alone(work: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, so that memory and caches start afresh."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clean, european, large = (Path(folder) / f"{name}.csv" for name in ("clean", "european", "large"))
        alone(write_clean, clean, options.rows)
        alone(write_european, european, options.rows)
        rounds = [
            [alone(*job)[0] for job in ((bare, clean), (load, clean), (load, european))] for _ in range(options.repeats)
        ]
        floor, tidy, untidy = map(statistics.median, zip(*rounds, strict=True))
        print(f"bare DuckDB: {floor:.2f} s")
        print(f"clean: {tidy:.2f} s, {tidy / floor:.2f} times bare DuckDB")
        print(f"European: {untidy:.2f} s, {untidy / floor:.2f} times bare DuckDB on the clean file")
        alone(write_clean, large, 10 * options.rows)
        seconds, megabytes = alone(load, large)
        print(f"ten times the rows: {seconds:.1f} s, {seconds / tidy:.1f} times as long, peak {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
