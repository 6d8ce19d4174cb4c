"""A plan from the goal and the profile, with no model."""

import re
from contextlib import suppress

from tabletrace.workspace import QueryError, Workspace, clipped, listed

from ...plan import Phase, Plan
from ...reader import mentions_in, read
from ...reading import Unanswerable
from .focus import Focus
from .routines import safe_cleanings

MOST_STEPS = 7
ENOUGH_TO_CORRELATE = 20
DISPENSABLE = ("correlations", "spread", "drivers")


def outline(workspace: Workspace, goal: str, focus: Focus, questions: list[str]) -> Plan:
    """`questions` become steps of their own, in place of the routines that matter least."""
    table, label = workspace.tables[focus.table], focus.label.label
    figures = [amount.label for amount in focus.amounts]
    splits = listed([column.label for column in focus.labels])
    steps: list[tuple[str, Phase, str, str]] = [
        ("quality", "load", "Check the data", f"Count the rows, blanks and duplicates of {table.name}.")
    ]
    with suppress(QueryError):
        if safe_cleanings(workspace, table):
            steps.append(
                (
                    "clean",
                    "clean",
                    "Clean a copy",
                    "On a copy, unify labels' case and spacing, and drop rows that repeat even their id.",
                )
            )
    steps += [("", "analyse", "", question) for question in questions]
    steps.append(("leaders", "analyse", "Find the leaders", f"Rank {label} by {listed(figures)}."))
    spread = (
        f"Summarise {figures[0]}, with any outliers." if focus.amounts[0].column else f"Count the values of {label}."
    )
    steps.append(("spread", "analyse", "Look at the spread", spread))
    if (
        sum(table.profiles[column.name].distinct > 1 for column in table.measures) > 1
        and table.rows >= ENOUGH_TO_CORRELATE
    ):
        steps.append(("correlations", "analyse", "Find correlations", "Find the number columns that move together."))
    if focus.date:
        over = focus.date.label if focus.grain == "none" else focus.grain
        steps.append(("trend", "visualise", "Chart the trend", f"Chart {figures[0]} by {over}."))
        if focus.label.role not in ("measure", "time"):
            steps.append(
                (
                    "drivers",
                    "interpret",
                    "Explain the latest change",
                    f"Split the latest change in {figures[0]} by {splits}.",
                )
            )
    for routine in DISPENSABLE:
        steps = [step for step in steps if step[0] != routine or len(steps) <= MOST_STEPS]
    plan = Plan(title=clipped(goal[0].upper() + goal[1:], 80), goal=goal)
    for routine, phase, title, objective in steps:
        plan = plan.add(objective, title, phase, routine)
    return plan


def questions_in(workspace: Workspace, goal: str, has_model: bool) -> list[str]:
    """The goal, or else its opening, if it asks for particular figures. That then becomes a step of its own."""
    opening = re.split(r"\n\s*\n", goal.strip())[0]
    found = mentions_in(workspace, opening)
    asks = found.columns and found.kinds & {"figure", "function", "count", "analysis", "share"}
    plain = [text for text in (goal, opening) if _is_plain_question(workspace, text)]
    return plain[:1] or ([opening] if has_model and asks else [])


def _is_plain_question(workspace: Workspace, text: str) -> bool:
    """Whether the reader is sure that it asks for figures."""
    try:
        readings = read(workspace, text)
    except (Unanswerable, QueryError):
        return False
    return all(reading.tool != "lookup" and (reading.tool or not reading.query.only_filters) for reading in readings)
