"""Answering, drawing and prompting on large data, as ratios within one run: python -m benchmarks.speed"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
from streamlit.testing.v1 import AppTest

from tabletrace import Conversation
from tabletrace.samples import SALES, WEB_ROOT

from .big_files import write_clean, write_wide
from .intake_speed import alone

QUESTIONS = {
    "total revenue by region": "SELECT region, SUM(revenue) FROM t GROUP BY 1 ORDER BY 2 DESC",
    "total revenue in the north": "SELECT SUM(revenue) FROM t WHERE region = 'North'",
    "top 5 products by revenue": "SELECT product, SUM(revenue) FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
}
CHARTS = ("line chart of daily revenue", "scatter of revenue against unit price", "histogram of revenue")
PANDAS = "import sys, pandas; print(pandas.read_csv(sys.argv[1]).groupby('region').revenue.sum())"


def median_seconds(work: Callable[[], object], repeats: int = 9) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def whole_process(*arguments: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def first_answer(file: Path) -> None:
    ours = whole_process("-m", "tabletrace", "ask", str(file), "-q", "total revenue by region", "--model", "builtin")
    theirs = whole_process("-c", PANDAS, str(file))
    print(f"file to first answer: {ours[0]:.1f} s, {ours[1]:.0f} MB; pandas: {theirs[0]:.1f} s, {theirs[1]:.0f} MB")
    print(f"  memory {ours[1] / theirs[1]:.2f} times pandas, time {ours[0] / theirs[0]:.2f} times")


def answers(chat: Conversation, file: Path) -> None:
    with duckdb.connect(file.with_suffix(".duckdb")) as bare:
        bare.execute("CREATE TABLE t AS FROM read_csv(?)", [str(file)])
        for question, sql in QUESTIONS.items():
            floor = median_seconds(partial(lambda sql: bare.execute(sql).fetchall(), sql))
            ours = median_seconds(partial(chat.ask, question))
            assert chat.turns[-1].status == "answered", chat.turns[-1]
            print(f"{question}: {ours:.3f} s; bare {floor:.3f} s; {ours / (2 * floor + 0.1):.2f} of the allowance")


def page_of(identity: str) -> AppTest:
    page = AppTest.from_file(WEB_ROOT / "app.py", default_timeout=120)
    page.query_params["c"] = identity
    assert not page.run().exception, page.exception
    return page


def chart_sizes(identity: str) -> None:
    page = page_of(identity)
    for question in CHARTS:
        page.chat_input[0].set_value(question).run()
        while page.chat_input[0].proto.disabled:
            time.sleep(0.2)
            page.run()
        protos = [getattr(node, "proto", None) for node in page.main]
        assert page.get("plotly_chart"), question
        size = sum(proto.ByteSize() for proto in protos if proto is not None)
        print(f"{question}: {size / 1e6:.2f} MB for the whole page")


def redrawing() -> None:
    seconds = []
    for turns in (1, 50):
        with Conversation("builtin", save=True) as chat:
            chat.load(SALES.files[0])
            for _ in range(turns):
                chat.ask(SALES.question)
        seconds.append(median_seconds(page_of(chat.id).run, 21))
    print(f"redrawing 1 turn: {seconds[0]:.3f} s; 50 turns: {seconds[1]:.3f} s, {seconds[1] / seconds[0]:.2f} times")


def prompt_characters(file: Path, protocol: str) -> int:
    """A prompt is on record even if nobody answers, so the address is a port of our own that takes no calls."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        os.environ.update(OPENAI_BASE_URL=address, OPENAI_API_KEY="none", MODEL_PROTOCOL=protocol)
        with Conversation("openai:none") as chat:
            chat.load(file)
            events = chat.ask("total revenue by region").events
    return sum(len(text) for event in events if event.type == "model_call" for _, text in event.sent)


def prompts(folder: Path, rows: int) -> None:
    write_clean(small := folder / "small.csv", 100)
    write_wide(wide := folder / "wide.csv", rows, 400)
    for protocol in ("guided", "native"):
        sizes = [prompt_characters(file, protocol) for file in (small, wide)]
        print(f"{protocol} prompt: {sizes[0]:,} characters; 400 columns: {sizes[1]:,}, {sizes[1] / sizes[0]:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--wide-rows", type=int, default=20_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["TABLETRACE_HOME"] = name
        alone(write_clean, file := folder / "orders.csv", options.rows)
        first_answer(file)
        with Conversation("builtin", save=True) as chat:
            chat.load(file)
            answers(chat, file)
        chart_sizes(chat.id)
        redrawing()
        prompts(folder, options.wide_rows)


if __name__ == "__main__":
    main()
