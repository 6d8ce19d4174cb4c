"""What every export says, before any format."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tabletrace.agent import Action, Event, Finding, Handoff, Observation, PlanState, Report, Review, Revision, Thought
from tabletrace.tools import Writeup, capital, plain
from tabletrace.workspace import STORED_ROWS, Column, Result, Workspace, format_cell, labels_of, line_account

from ..control_codes import printable_sql
from ..turn import Turn
from ..wording import MODES, OPINION, OUT_OF_DATE, agent_name, model_name

SHOWN_ROWS = 200
FINDING_ROWS, LATEST_ROWS, FINDING_COLUMNS = 12, 6, 6


@dataclass(frozen=True)
class Grid:
    title: str
    headers: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    cut: str


@dataclass(frozen=True)
class Entry:
    """One line of a trace."""

    heading: str
    text: str = ""
    code: str = ""
    language: str = ""


@dataclass(frozen=True)
class Contents:
    title: str
    workspace: Workspace
    turns: list[Turn]

    def grid(self, result: Result) -> Grid:
        columns = result.columns
        rows = [[*map(format_cell, row, columns)] for row in self.workspace.rows(result, SHOWN_ROWS)]
        cut = f"The first {len(rows)} of {result.rows:,} rows." if result.rows > len(rows) else ""
        return Grid(result.title, labels_of(columns), [column.numeric for column in columns], rows, cut)

    def assumptions(self) -> list[tuple[str, str]]:
        """How each file was read and cleaned, and the definitions in force."""
        found = []
        for table in self.workspace.tables.values():
            file = f"{table.receipt.file} {table.receipt.part}".strip()
            found += [(file, text) for text in (line_account(table.receipt), *table.receipt.notices)]
            found += [(file, f"Cleaning: {step.description}.") for step in table.steps]
        found += [("Key", f"{link} ({link.cardinality})") for link in self.workspace.relationships]
        return found + [(f"Definition of {d.name}", d.meaning) for d in self.workspace.definitions]


def small_grid(workspace: Workspace, name: str) -> Grid | None:
    """A finding's table, cut to what fits beside it. Of periods, the latest are kept."""
    if not (result := workspace.results.get(name)):
        return None
    columns, by_time = result.columns[:FINDING_COLUMNS], result.columns[0].role == "time" and not result.ranked_by
    rows = workspace.rows(result, STORED_ROWS if by_time else FINDING_ROWS)
    is_latest = by_time and len(rows) == result.rows > FINDING_ROWS
    rows = rows[-LATEST_ROWS:] if is_latest else rows[:FINDING_ROWS]
    cut = f"The {'last' if is_latest else 'first'} {len(rows)} of {result.rows:,}." if result.rows > len(rows) else ""
    cut += " Not all columns are shown." if result.columns[FINDING_COLUMNS:] else ""
    texts = [_aligned([row[at] for row in rows], column) for at, column in enumerate(columns)]
    headers = [capital(plain(label)) if "_" in label else label for label in labels_of(columns)]
    numeric = [column.role == "measure" for column in columns]
    return Grid(result.title, headers, numeric, [list(row) for row in zip(*texts, strict=True)], cut.strip())


def _aligned(cells: list[Any], column: Column) -> list[str]:
    """The numbers of a column with as many decimals each."""
    numbers = [abs(cell) for cell in cells if cell is not None] if column.role == "measure" else []
    if not numbers or column.fraction or not column.numeric:
        return [format_cell(cell, column) for cell in cells]
    texts = [
        "–" if cell is None else format_cell(round(cell, 2) if abs(cell) < 10 <= max(numbers) else cell, column)
        for cell in cells
    ]
    places = max(len(decimals[1]) if (decimals := re.search(r"\d\.(\d+)", text)) else 0 for text in texts)

    def padded(number: re.Match[str]) -> str:
        return f"{number[1]}.{(number[2] or '').ljust(places, '0')}"

    return [re.sub(r"(\d[\d,]*)(?:\.(\d+))?", padded, text, count=1) if places else text for text in texts]


def cautions(turn: Turn) -> list[str]:
    status = [] if turn.status == "answered" else [f"Not answered: {turn.status.replace('_', ' ')}."]
    stale = [f"Out of date. {OUT_OF_DATE}"] if turn.out_of_date else []
    return status + stale + [f"Warning: {text}" for text in turn.warnings]


def remarks(turn: Turn) -> list[str]:
    reading = [f"Read as: {turn.ending.reading}"] if turn.ending.reading else []
    return [
        *reading,
        *(f"Note: {note}" for note in turn.notes),
        f"{model_name(turn.asked.model)}; {MODES[turn.asked.mode]} mode.",
    ]


def trace(turn: Turn) -> list[Entry]:
    """Prompts stay out of an export."""
    return [entry for event in turn.events for entry in _entries(event)]


def _entries(event: Event) -> list[Entry]:
    match event:
        case Thought():
            return [Entry("Thought", event.text)]
        case Action(tool="python"):
            return [Entry("Action", "python", event.arguments["code"], "python")]
        case Action():
            return [Entry("Action", event.tool, json.dumps(event.arguments, ensure_ascii=False), "json")]
        case Observation(result=Result() as result, writeup=Writeup() as writeup):
            scans = [Entry("Query", scan.title, printable_sql(scan.sql), "sql") for scan in writeup.scans]
            return [*scans, Entry("Observation", f"{result.name}: {event.summary}")]
        case Observation(result=Result() as result):
            return [Entry("Observation", f"{result.name}: {event.summary}", printable_sql(result.sql), "sql")]
        case Observation():
            return [Entry("Observation", event.summary, event.output)]
        case Handoff():
            return [Entry(f"Hand-off to the {agent_name(event.to).lower()}", f"{event.task} {event.reason}")]
        case Report():
            return [Entry("Report", event.text)]
        case Revision():
            return [Entry("Draft sent back", " ".join(event.faults))]
        case PlanState():
            return [Entry("Plan step", step.objective) for step in event.plan.steps if step.status == "running"]
        case Finding():
            return [Entry("Finding", event.answer.text)]
        case Review():
            return [Entry(OPINION, str(event))]
    return []
