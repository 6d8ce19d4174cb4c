"""Visitors with different files ask one server at once, in Chromium on loopback: python -m benchmarks.visitors"""

import argparse
import asyncio
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.async_api import Browser, Page, async_playwright, expect

ROWS = 5000
PATIENCE_MS = 90_000


async def arrive(browser: Browser, url: str, number: int) -> tuple[Page, list[tuple[str, str]]]:
    """A page with a file of its own loaded, and its questions with their right answers. All files share one name."""
    chance = random.Random(number)
    rows = [(chance.choice(["North", "South"]), chance.randrange(1000)) for _ in range(ROWS)]
    page = await browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    await page.goto(url)
    text = "region,amount\n" + "".join(f"{region},{amount}\n" for region, amount in rows)
    await page.locator("input[type=file]").set_input_files(
        {"name": "sales.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    await page.get_by_text("Try asking").wait_for()
    totals = {name: sum(amount for region, amount in rows if region == name) for name in ("North", "South")}
    asked = [(f"total amount in the {name}", f"{name} is {total:,}.") for name, total in totals.items()]
    return page, asked


async def ask(page: Page, question: str, right: str) -> float:
    box = page.get_by_test_id("stChatInputTextArea")
    await expect(box).to_be_enabled(timeout=PATIENCE_MS)
    await box.fill(question)
    started = time.perf_counter()
    await box.press("Enter")
    await expect(page.locator(".tt-answer").last).to_contain_text(right, timeout=PATIENCE_MS)
    return time.perf_counter() - started


def megabytes(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) / 1000 for line in lines if line.startswith(field))


async def measure(url: str, visitors: int, pid: int) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        first = await arrive(browser, url, visitors)
        alone = [await ask(first[0], *pair) for pair in first[1]]
        before = megabytes(pid, "VmRSS")
        crowd = [await arrive(browser, url, number) for number in range(visitors)]
        times: list[float] = []
        for turn in range(2):
            times += await asyncio.gather(*(ask(page, *asked[turn]) for page, asked in crowd))
        await first[0].goto(crowd[0][0].url)
        await first[0].get_by_text("That conversation is not open").wait_for()
    middle, peak = statistics.median(times), megabytes(pid, "VmHWM")
    print(f"{len(times)} answers to {visitors} visitors: all right, and another's address opens nothing")
    print(f"Enter to answer: alone {min(alone):.2f} s; together median {middle:.1f} s, slowest {max(times):.1f} s")
    print(
        f"server: {before:.0f} MB with one visitor, peak {peak:.0f} MB, {(peak - before) / visitors:.0f} MB a visitor"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=20)
    visitors = parser.parse_args().visitors
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        # A second host name makes the server treat its visitors as strangers, while it stays on loopback.
        settings = {"TABLETRACE_HOME": home, "TMPDIR": home, "STREAMLIT_SERVER_ALLOWED_HOSTS": "127.0.0.1 team.invalid"}
        command = [sys.executable, "-m", "tabletrace", "ui", "--no-browser", "--port", str(port)]
        with subprocess.Popen(
            command, cwd=home, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            try:
                for _ in range(300):
                    with socket.socket() as knock:
                        if knock.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.1)
                asyncio.run(measure(f"http://127.0.0.1:{port}", visitors, server.pid))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
