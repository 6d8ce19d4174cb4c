"""Loading speed as ratios within one run: python -m benchmarks.intake_speed"""

import argparse
import gc
import os
import resource
import shutil
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import duckdb
from playwright.sync_api import sync_playwright

from tabletrace import Conversation
from tabletrace.samples import SALES
from tabletrace.workspace import STORAGE_VERSION

from .big_files import write_clean, write_european, write_linked, write_months, write_wide

QUESTION = "total revenue by region"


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


def to_first_answer(files: list[Path]) -> float:
    with Conversation("builtin") as warm_up:
        warm_up.load(SALES.files[0])
        warm_up.ask(SALES.question)
    with Conversation("builtin") as chat:
        started = time.perf_counter()
        for file in files:
            chat.load(file)
        turn = chat.ask(QUESTION)
        assert turn.status == "answered", turn
        return time.perf_counter() - started


def growth(what: str, few: list[Path], many: list[Path], repeats: int) -> None:
    rounds = [[alone(to_first_answer, files) for files in (few, many)] for _ in range(repeats)]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    print(f"{what}, to the first answer: {large:.2f} s against {small:.2f} s, {large / small:.1f} times")


def shapes(folder: Path, options: argparse.Namespace) -> None:
    for kind, write in (("linked", write_linked), ("monthly", write_months)):
        few, many = (write(Path(tempfile.mkdtemp(dir=folder)), count) for count in (5, 50))
        growth(f"50 {kind} tables against 5", few, many, options.repeats)
    write_wide(narrow := folder / "narrow.csv", 2000, 100)
    write_wide(wide := folder / "wide.csv", 2000, 1000)
    growth("1,000 columns against 100", [narrow], [wide], options.repeats)


def watched_server(home: Path, port: int, pipe: Connection) -> None:
    """Once asked, tells how many uploaded bytes are still alive. Resident memory varies by more than a file's size."""
    from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

    from tabletrace.hosting.launcher import serve

    def report() -> None:
        pipe.recv()
        held = [found for found in gc.get_objects() if type(found) in (UploadedFile, UploadedFileRec)]
        pipe.send(sum(found.size if isinstance(found, UploadedFile) else len(found.data) for found in held))

    os.environ["TABLETRACE_HOME"] = str(home)
    threading.Thread(target=report, daemon=True).start()
    with redirect_stdout(None):
        serve([], "127.0.0.1", port, False)


def upload(folder: Path, options: argparse.Namespace) -> None:
    alone(write_clean, file := folder / "upload.csv", options.rows)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ours, theirs = get_context("spawn").Pipe()
    (server := get_context("spawn").Process(target=watched_server, args=(folder, port, theirs))).start()
    try:
        for _ in range(600):
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(
                executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
                args=["--disable-background-networking", "--disable-component-update"],
            ).new_page()
            page.set_default_timeout(180_000)
            page.goto(f"http://127.0.0.1:{port}")
            page.locator("input[type=file]").set_input_files(file)
            page.get_by_text("Try asking").wait_for()
            time.sleep(2)
            ours.send(None)
            held, size = ours.recv(), file.stat().st_size
    finally:
        server.terminate()
        server.join()
    print(f"an upload of {size / 1e6:.0f} MB, loaded and with its tab open: {held / size:.2f} of it is still held")


def rows(folder: Path, options: argparse.Namespace) -> None:
    clean, european, large = (folder / f"{name}.csv" for name in ("clean", "european", "large"))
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


def main() -> None:
    parts = {part.__name__: part for part in (rows, shapes, upload)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=parts, help="upload needs Chromium")
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
