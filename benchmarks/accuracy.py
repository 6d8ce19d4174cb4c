"""Score a reasoner on a question set: python -m benchmarks.accuracy [FOLDER] --model ollama:NAME"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

from tabletrace import Conversation, Turn

from .marking import Reply, outcome
from .plain_sql import ask_plainly

OUTCOMES = ("right", "right after a choice", "right but flagged", "wrong but flagged", "wrong", "unanswered")


def reply_of(turn: Turn) -> Reply:
    return Reply(turn.status, turn.answer, turn.table, turn.charts, turn.warnings, turn.usage.calls)


def ask(case: dict[str, Any], options: argparse.Namespace) -> tuple[Reply, str, float]:
    """The reply, its mark, and its seconds."""
    files, expect = [options.folder / table for table in case["tables"]], case["expect"]
    if options.mode == "plain-sql":
        started = time.perf_counter()
        reply = ask_plainly(options.model, files, [*case.get("history", []), case["question"]])
        return reply, outcome(reply, expect), time.perf_counter() - started
    with Conversation(options.model) as chat:
        for file in files:
            chat.load(file)
        for earlier in case.get("history", []):
            chat.ask(earlier, options.mode)
        started = time.perf_counter()
        turn = chat.ask(case["question"], options.mode)
        reply, seconds = reply_of(turn), time.perf_counter() - started
        mark = outcome(reply, expect)
        is_offered = mark == "unanswered" and turn.status == "needs_clarification" and "decline" not in expect
        chosen = (reply_of(chat.ask(option, options.mode)) for option in turn.options if is_offered)
        is_reached = any(outcome(other, expect) == "right" for other in chosen)
        return reply, "right after a choice" if is_reached else mark, seconds


def summary(name: str, marks: list[tuple[str, int, float]]) -> str:
    tally = Counter(mark for mark, _, _ in marks)
    counts = ", ".join(f"{mark} {tally[mark]} ({tally[mark] / len(marks):.0%})" for mark in OUTCOMES)
    calls, seconds = (statistics.median(mark[at] for mark in marks) for at in (1, 2))  # type: ignore[type-var]
    return f"{name}: {len(marks)} questions: {counts}; median {calls:g} calls, {seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parent / "everyday")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--mode", choices=["single", "supervisor", "plan", "code", "plain-sql"], default="single")
    parser.add_argument("--every", type=int, default=1, help="take every Nth question")
    parser.add_argument("--skip-kind", action="append", default=[])
    parser.add_argument("-v", "--verbose", action="store_true", help="print every answer that is not right")
    options = parser.parse_args()
    lines = (options.folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["kind"] not in options.skip_kind][:: options.every]
    marks = []
    for case in cases:
        reply, mark, seconds = ask(case, options)
        marks.append((mark, reply.calls, seconds))
        if options.verbose and marks[-1][0] != "right":
            print(
                f"{marks[-1][0]}: {case['id']}: {case['question']!r} -> {reply.answer[:200]!r} {reply.warnings}",
                flush=True,
            )
    print(summary(options.folder.name, marks))
    if asked := [mark for mark in marks if mark[1]]:
        print(summary("where the model was asked", asked))


if __name__ == "__main__":
    main()
