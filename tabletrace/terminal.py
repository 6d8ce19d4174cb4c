"""Events, receipts and profiles as terminal text."""

import json
import re

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from tabletrace.agent import Action, Answer, Event, Handoff, Observation, Question, Report, Revision, Thought
from tabletrace.tools import contents
from tabletrace.workspace import Result, Table, format_cell

from .wording import agent_name, line_account, model_name

SHOWN_ROWS = 10
SHOWN_COLUMNS = 8
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    """Neither rich's markup nor the terminal's escape codes may come from a file or a model."""
    return Text(CONTROL.sub("\ufffd", text), style)


def _line(console: Console, heading: str, text: str, style: str) -> None:
    console.print(Text.assemble(plain(f"{heading}: ", style), plain(text)), soft_wrap=True)


def _grid(result: Result) -> Grid:
    columns = result.columns[:SHOWN_COLUMNS]
    more = result.rows > SHOWN_ROWS or len(result.columns) > SHOWN_COLUMNS
    grid = Grid(box=None, header_style="bold", caption=f"of {result.rows:,} rows, {len(result.columns)} columns" * more)
    for column in columns:
        grid.add_column(plain(column.label), justify="right" if column.numeric else "left")
    for row in result.preview[:SHOWN_ROWS]:
        grid.add_row(*(plain(format_cell(cell, column)) for cell, column in zip(row, columns, strict=False)))
    return grid


def print_event(console: Console, event: Event) -> None:
    match event:
        case Question():
            _line(console, "Question", f"{event.text}  ({model_name(event.model)})", "bold")
        case Handoff():
            _line(console, f"\nSupervisor to {agent_name(event.to)}", f"{event.task} {event.reason}", "bold magenta")
        case Report():
            _line(console, f"{agent_name(event.agent)} reports", event.text, "magenta")
        case Thought():
            _line(console, "\nThought", event.text, "cyan")
        case Action():
            _line(console, "Action", f"{event.tool} {json.dumps(event.arguments, ensure_ascii=False)}", "yellow")
        case Observation():
            _line(console, "Observation", event.summary, "red" if event.failed else "green")
            if event.result and not (
                event.chart and event.result.name == event.chart.result and len(event.chart.rows) > SHOWN_ROWS
            ):
                console.print(
                    Padding(plain(f"{event.result.name} = {' '.join(event.result.sql.split())}", "dim"), (0, 2))
                )
                console.print(Padding(_grid(event.result), (0, 1)))
        case Revision():
            _line(console, "\nSent back", " ".join(event.faults), "red")
        case Answer():
            console.print()
            for heading, lines in (("Read as", [event.reading]), ("Note", event.notes), ("Warning", event.warnings)):
                for text in filter(None, lines):
                    _line(console, heading, text, "bold red" if heading == "Warning" else "dim")
            _line(
                console,
                "Answer" if event.status == "answered" else event.status.replace("_", " ").capitalize(),
                event.text,
                "bold",
            )
            for option in event.options:
                _line(console, "  Try", option, "dim")


def print_table(console: Console, table: Table) -> None:
    receipt = table.receipt
    _line(console, table.name, f"{receipt.file} {receipt.part}".strip(), "bold")
    console.print(plain(line_account(receipt)), soft_wrap=True)
    for notice in receipt.notices:
        _line(console, "Notice", notice, "yellow")
    for heading, lines in (("Set aside", receipt.set_aside), ("Rejected", receipt.rejected)):
        for line in lines[:20]:
            _line(console, f"{heading}, line {line.number} ({line.reason})", line.text, "dim")
    grid = Grid("Column", "Type", "Blanks", "Distinct", "Values", box=None, header_style="bold")
    for column in table.columns:
        profile = table.profiles[column.name]
        cells = column.label, column.kind, f"{profile.blanks:,}", f"{'' if profile.exact else '~'}{profile.distinct:,}"
        grid.add_row(*map(plain, (*cells, contents(column, profile))))
    console.print(grid)
