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
from unittest.mock import patch

import duckdb
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from tabletrace import Conversation
from tabletrace.samples import SALES, WEB_ROOT

from .big_files import write_clean, write_wide
from .intake_speed import QUESTION, alone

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


def asking(file: Path) -> tuple[float, float]:
    return whole_process("-m", "tabletrace", "ask", str(file), "-q", QUESTION, "--model", "builtin")


def starting(file: Path) -> None:
    """The first round is left out: it compiles the bytecode, as installing does."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rounds = [(asking(file)[0], whole_process("-c", "import duckdb, langgraph.graph")[0]) for _ in range(6)]
    ours, floor = map(statistics.median, zip(*rounds[1:], strict=True))
    print(f"tabletrace ask on a small file: {ours:.2f} s; the imports: {floor:.2f} s; {ours / floor:.2f} times")


def first_answer(file: Path) -> None:
    ours = asking(file)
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
            allowed = 1.5 * floor + 0.03
            print(f"{question}: {ours:.3f} s; bare {floor:.3f} s; {ours / allowed:.2f} of 1.5 times that plus 0.03 s")


def page_of(identity: str) -> AppTest:
    page = AppTest.from_file(WEB_ROOT / "app.py", default_timeout=120)
    page.query_params["c"] = identity
    return drawn(page)


def drawn(page: AppTest) -> AppTest:
    """AppTest forgets the app's navigation between runs, and would run the chat page without its frame."""
    with patch.object(PagesManager, "is_pages_directory_enabled", False):
        assert not page.run().exception, page.exception
    return page


def chart_sizes(identity: str) -> None:
    page = page_of(identity)
    for question in CHARTS:
        page.chat_input[0].set_value(question)
        drawn(page)
        while page.chat_input[0].proto.disabled:
            time.sleep(0.2)
            drawn(page)
        protos = [getattr(node, "proto", None) for node in page.main]
        assert page.get("plotly_chart"), question
        size = sum(proto.ByteSize() for proto in protos if proto is not None)
        print(f"{question}: {size / 1e6:.2f} MB for the whole page")


def conversation_of(turns: int) -> str:
    with Conversation("builtin", save=True) as chat:
        chat.load(SALES.files[0])
        for _ in range(turns):
            chat.ask(SALES.question)
    return chat.id


def redrawing() -> None:
    seconds = [median_seconds(partial(drawn, page_of(conversation_of(turns))), 21) for turns in (1, 50)]
    print(f"redrawing 1 turn: {seconds[0]:.3f} s; 50 turns: {seconds[1]:.3f} s, {seconds[1] / seconds[0]:.2f} times")


def resume(identity: str) -> tuple[float, float]:
    """Seconds to reopen, and to answer the next question."""
    started = time.perf_counter()
    with Conversation.open(identity, "builtin") as chat:
        opened = time.perf_counter()
        assert chat.ask(SALES.question).status == "answered"
        return opened - started, time.perf_counter() - opened


def resuming() -> None:
    identities = conversation_of(20), conversation_of(200)
    rounds = [[*resume(identities[0]), *resume(identities[1])] for _ in range(5)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for work, short, long in zip(("reopening", "the next question"), medians[:2], medians[2:], strict=True):
        print(f"{work} at 200 turns: {long:.3f} s; at 20: {short:.3f} s; {long / short:.2f} times")


def prompt_characters(file: Path, protocol: str) -> int:
    """A prompt is on record even if nobody answers, so the address is a port of our own that takes no calls."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        os.environ.update(OPENAI_BASE_URL=address, OPENAI_API_KEY="none", MODEL_PROTOCOL=protocol)
        with Conversation("openai:none") as chat:
            chat.load(file)
            # A guided model is called only where the built-in reasoner is unsure.
            calls = [event for event in chat.ask("total turnover by region").events if event.type == "model_call"]
    return sum(len(text) for _, text in calls[0].sent)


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
        write_clean(small := folder / "few.csv", 1000)
        starting(small)
        alone(write_clean, file := folder / "orders.csv", options.rows)
        first_answer(file)
        with Conversation("builtin", save=True) as chat:
            chat.load(file)
            answers(chat, file)
        chart_sizes(chat.id)
        redrawing()
        resuming()
        prompts(folder, options.wide_rows)


if __name__ == "__main__":
    main()
