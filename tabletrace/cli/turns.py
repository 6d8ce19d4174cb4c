"""A turn's events as terminal text."""

import json
from collections.abc import Callable, Iterable

from rich.console import Console
from rich.live import Live
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from tabletrace.agent import (
    Action,
    Answer,
    Event,
    Finding,
    Handoff,
    Observation,
    PlanState,
    Question,
    Report,
    Review,
    Revision,
    Thought,
    Writing,
)
from tabletrace.workspace import Result, format_cell

from ..wording import OPINION, agent_name, model_name
from .text import plain, print_line

SHOWN_ROWS = 10
SHOWN_COLUMNS = 8


def _grid(result: Result) -> Grid:
    columns = result.columns[:SHOWN_COLUMNS]
    more = result.rows > SHOWN_ROWS or len(result.columns) > SHOWN_COLUMNS
    size = f"of {result.rows:,} rows, {len(result.columns)} columns"
    grid = Grid(box=None, header_style="bold", caption=size if more else None)
    for column in columns:
        grid.add_column(plain(column.label), justify="right" if column.numeric else "left")
    for row in result.preview[:SHOWN_ROWS]:
        grid.add_row(*(plain(format_cell(cell, column)) for cell, column in zip(row, columns, strict=False)))
    return grid


def print_events(console: Console, events: Iterable[Event], writing: Callable[[], Writing]) -> None:
    """On a terminal, what the model is writing shows below the events until one takes its place."""
    if not console.is_terminal or console.is_dumb_terminal:
        for event in events:
            print_event(console, event)
        return

    def last_lines() -> Text:
        lines = plain(writing().text, "dim" if writing().is_reasoning else "").wrap(console, console.width)
        # What has scrolled off the screen cannot be erased.
        return Text("\n").join(lines[-max(1, console.height - 2) :])

    with Live(console=console, get_renderable=last_lines, refresh_per_second=12, transient=True) as live:
        for event in events:
            live.refresh()
            print_event(console, event)


def print_event(console: Console, event: Event) -> None:
    match event:
        case Question():
            print_line(console, "Question", f"{event.text}  ({model_name(event.model)})", "bold")
        case Handoff():
            print_line(
                console, f"\nSupervisor to {agent_name(event.to)}", f"{event.task} {event.reason}", "bold magenta"
            )
        case Report():
            print_line(console, f"{agent_name(event.agent)} reports", event.text, "magenta")
        case Thought():
            print_line(console, "\nThought", event.text, "cyan")
        case PlanState(plan=plan):
            running = [step for step in plan.steps if step.status == "running"]
            if all(step.status == "pending" for step in plan.steps):
                steps = "".join(f"\n  {at}. {step.objective}" for at, step in enumerate(plan.steps, 1))
                print_line(console, f"\nPlan {plan.id}", plan.title + steps, "bold magenta")
            for step in running:
                print_line(console, f"\n{plan.progress}", step.title, "bold magenta")
        case Finding():
            print_line(
                console, "Finding" if event.answer.status == "answered" else "Step failed", event.answer.text, "magenta"
            )
        case Review():
            print_line(console, f"\n{OPINION}", str(event), "magenta")
        case Action(tool="python"):
            print_line(console, "Python", f"\n{event.arguments['code']}", "yellow")
        case Action():
            print_line(console, "Action", f"{event.tool} {json.dumps(event.arguments, ensure_ascii=False)}", "yellow")
        case Observation():
            print_line(console, "Observation", event.summary, "red" if event.failed else "green")
            if event.output:
                console.print(Padding(plain(event.output, "dim"), (0, 2)))
            if event.result and not (
                event.chart and event.result.name == event.chart.result and len(event.chart.rows) > SHOWN_ROWS
            ):
                console.print(
                    Padding(plain(f"{event.result.name} = {' '.join(event.result.sql.split())}", "dim"), (0, 2))
                )
                console.print(Padding(_grid(event.result), (0, 1)))
        case Revision():
            print_line(console, "\nSent back", " ".join(event.faults), "red")
        case Answer():
            console.print()
            for heading, lines in (("Read as", [event.reading]), ("Note", event.notes), ("Warning", event.warnings)):
                for text in filter(None, lines):
                    print_line(console, heading, text, "bold red" if heading == "Warning" else "dim")
            label = "Answer" if event.status == "answered" else event.status.replace("_", " ").capitalize()
            for section, text in event.parts():
                if section.heading:
                    console.print(plain(f"\n{section.heading}", "bold"), plain(text), sep="\n", soft_wrap=True)
                else:
                    print_line(console, label, text, "bold")
            for option in event.options:
                print_line(console, "  Try", option, "dim")
