"""Put a report together from findings that have each been checked, keeping their figures' places."""

import datetime as dt
from itertools import pairwise

from ...events import Action, Answer, Event, Finding, Observation
from ...plan import Plan
from ...reader.hints import Hints

FINDINGS, ADVICE, CLEANED, STEPS = HEADINGS = (
    "Key findings",
    "Recommendations (suggestions, not findings)",
    "What was cleaned",
    "Steps",
)


def _append(report: Answer, before: str, part: Answer) -> None:
    report.text += before
    report.figures += [figure.model_copy(update={"start": figure.start + len(report.text)}) for figure in part.figures]
    report.text += part.text
    report.warnings = list(dict.fromkeys(report.warnings + part.warnings))
    report.notes = list(dict.fromkeys(report.notes + part.notes))
    report.results = list(dict.fromkeys([*part.results, *report.results]))


def findings_in(events: list[Event]) -> dict[int, Finding]:
    return {event.step: event for event in events if isinstance(event, Finding)}


def leading_steps(plan: Plan, hints: Hints) -> list[int]:
    """The finished steps that come nearest to what the goal asks."""
    wanted = ["drivers"] * (hints.has("why") or hints.has("growth")) + ["leaders"] * hints.has("extreme")
    wanted += ["trend"] * hints.has("trend") + ["correlations"] * hints.has("analysis")
    wanted += ["spread"] * (hints.has("spread") or hints.has("function", "outliers"))
    done = [step for step in plan.steps if step.status == "done"]
    asked = [step.id for step in done if " ".join(plan.goal.split()).startswith(step.objective)]
    chosen = [step.id for routine in wanted or ("leaders", "trend") for step in done if step.routine == routine]
    return asked or chosen or [step.id for step in done[-1:]]


def assemble(plan: Plan, events: list[Event], lead: Answer | list[int], advice: list[Answer] | None = None) -> Answer:
    """`lead` is a checked opening, or the steps whose findings open the report."""
    findings, report = findings_in(events), Answer(status="answered", text="")
    for part in [lead] if isinstance(lead, Answer) else [findings[step].answer for step in lead]:
        _append(report, " " * bool(report.text), part)
    if not report.text:
        report.status, report.text = "failed", "No step of the plan produced a result."
    rest = [
        s
        for s in plan.steps
        if s.status == "done" and (isinstance(lead, Answer) or s.id not in lead) and s.routine != "clean"
    ]
    for at, step in enumerate(rest):
        _append(report, f"\n\n{FINDINGS}" * (not at) + "\n• ", findings[step.id].answer)
    advice = advice or [
        Answer(status="answered", text=text) for finding in findings.values() for text in finding.advice
    ]
    for at, part in enumerate(advice):
        _append(report, f"\n\n{ADVICE}" * (not at) + "\n• ", part)
    report.text += f"\n\n{CLEANED}\n{_cleaned(events)}\n\n{STEPS}"
    for number, step in enumerate(plan.steps, 1):
        answer = findings[step.id].answer
        results = ", ".join(sorted(answer.results, key=lambda name: int(name[1:])))
        outcome = f"done ({results})" if step.status == "done" else f"failed. {answer.text}"
        report.text += f"\n{number}. {step.title}: {outcome}"
        report.notes += [f"Step {number} failed, so the report may be incomplete."] * (step.status == "failed")
    report.text += f"\n\nFinished {dt.datetime.now().astimezone():%Y-%m-%d %H:%M %Z}."
    return report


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
