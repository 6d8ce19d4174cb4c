"""What every export says, before any format."""

import json
from dataclasses import dataclass

from tabletrace.agent import Action, Event, Finding, Handoff, Observation, PlanState, Report, Review, Revision, Thought
from tabletrace.workspace import Result, Workspace, format_cell, labels_of, line_account

from ..control_codes import printable_sql
from ..turn import Turn
from ..wording import MODES, OPINION, OUT_OF_DATE, agent_name, model_name

SHOWN_ROWS = 200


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
        cut = f"The first {len(rows)} of {result.rows:,} rows." * (result.rows > len(rows))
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


def cautions(turn: Turn) -> list[str]:
    status = [] if turn.status == "answered" else [f"Not answered: {turn.status.replace('_', ' ')}."]
    return status + [f"Out of date. {OUT_OF_DATE}"] * turn.out_of_date + [f"Warning: {text}" for text in turn.warnings]


def remarks(turn: Turn) -> list[str]:
    reading = [f"Read as: {turn.ending.reading}"] * bool(turn.ending.reading)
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
