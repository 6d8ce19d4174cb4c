"""Put a report together from findings that have each been checked, keeping their figures' places."""

import datetime as dt
from itertools import pairwise

from ...answers.prose import sectioned
from ...events import Action, Answer, Event, Finding, Observation
from ...plan import Plan
from ...reader import Mentions

FINDINGS, ADVICE, CLEANED, STEPS = (
    "Key findings",
    "Recommendations (suggestions, not findings)",
    "What was cleaned",
    "Steps",
)


def findings_in(events: list[Event]) -> dict[int, Finding]:
    return {event.step: event for event in events if isinstance(event, Finding)}


def leading_steps(plan: Plan, goal: Mentions) -> list[int]:
    """The finished steps that come nearest to what the goal asks."""
    routines = {
        "why": "drivers",
        "growth": "drivers",
        "ranking": "leaders",
        "trend": "trend",
        "analysis": "correlations",
        "spread": "spread",
    }
    wanted = list(dict.fromkeys(routine for kind, routine in routines.items() if kind in goal.kinds))
    done = [step for step in plan.steps if step.status == "done"]
    asked = [step.id for step in done if " ".join(plan.goal.split()).startswith(step.objective)]
    chosen = [step.id for routine in wanted or ("leaders", "trend") for step in done if step.routine == routine]
    return asked or chosen or [step.id for step in done[-1:]]


def assemble(plan: Plan, events: list[Event], lead: Answer | list[int], advice: list[Answer] | None = None) -> Answer:
    """`lead` is a checked opening, or the steps whose findings open the report."""
    findings = findings_in(events)
    opening = [lead] if isinstance(lead, Answer) else [findings[step].answer for step in lead]
    rest = [
        s
        for s in plan.steps
        if s.status == "done" and (isinstance(lead, Answer) or s.id not in lead) and s.routine != "clean"
    ]
    steps = []
    for number, step in enumerate(plan.steps, 1):
        steps.append(
            f"{number}. {step.title}: {'done' if step.status == 'done' else f'failed. {findings[step.id].answer.text}'}"
        )
    finished = f"\n\nFinished {dt.datetime.now().astimezone():%Y-%m-%d %H:%M %Z}."
    report = sectioned(
        [
            ("", opening or [_plain("No step of the plan produced a result.")]),
            (FINDINGS, [findings[step.id].answer for step in rest]),
            (ADVICE, advice or [_plain(text) for finding in findings.values() for text in finding.advice]),
            (CLEANED, [_plain(_cleaned(events))]),
            (STEPS, [_plain("\n".join(steps) + finished)]),
        ]
    )
    report.status = "answered" if opening else "failed"
    failed = [number for number, step in enumerate(plan.steps, 1) if step.status == "failed"]
    report.notes += [f"Step {number} failed, so the report may be incomplete." for number in failed]
    return report


def _plain(text: str) -> Answer:
    return Answer(status="answered", text=text)


def _cleaned(events: list[Event]) -> str:
    done = [
        f"• {after.summary}"
        for before, after in pairwise(events)
        if isinstance(before, Action) and before.tool == "clean_copy"
        if isinstance(after, Observation) and not after.failed
    ]
    if not done:
        return "Nothing."
    return "\n".join(["Only the plan's own copy was cleaned. The loaded tables are unchanged.", *done])
