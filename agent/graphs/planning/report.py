"""Put a report together from findings that have each been checked, keeping their figures' places."""

import datetime as dt
import re
from dataclasses import dataclass, field
from itertools import pairwise

from tabletrace.tools import Chart, Prose, Writeup, plain

from ...answers.prose import Part, sectioned
from ...events import Action, Answer, Event, Finding, Observation, steps_in
from ...plan import Plan, PlanStep
from .progress import events_by_step
from .routines import ABOUT_THE_DATA

ADVICE, QUALITY, METHOD = "Recommendations", "Data quality", "Method"
MISSED = "The goal could not be met."
MOST_SENTENCES, MOST_ADVICE = 3, 5


def findings_in(events: list[Event]) -> dict[int, Finding]:
    return {event.step: event for event in events if isinstance(event, Finding)}


def charts_in(events: list[Event]) -> dict[str, Chart]:
    """By the result that each draws. One that was changed by hand takes the place of the first."""
    writeups = [event.writeup for event in events if isinstance(event, Finding | Observation) and event.writeup]
    charts = [insight.chart for writeup in writeups for insight in writeup.insights]
    charts += [event.chart for event in events if isinstance(event, Observation)]
    return {chart.result: chart for chart in charts if chart}


@dataclass
class _Done:
    """A step that came to a finding."""

    step: PlanStep
    answer: Answer
    writeup: Writeup | None
    parts: list[Part] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """For each part."""


def assemble(plan: Plan, events: list[Event], lead: Answer | None = None, advice: list[Answer] | None = None) -> Answer:
    """`lead` and `advice` are a model's, checked. Otherwise both come from the findings."""
    findings, by_step = findings_in(events), events_by_step(events)
    steps = [step for step in plan.steps if step.routine not in ABOUT_THE_DATA]
    done = [_done(step, findings[step.id], by_step[step.id]) for step in steps if step.status == "done"]
    parts = [part for each in done for part in each.parts]
    for number, part in enumerate(parts, 1):
        part.heading = f"{number}. {part.heading}"
    suggestions = [text for each in done for text in each.advice]
    cited = [_words(f"{text} (Finding {number})") for number, text in enumerate(suggestions, 1) if text][:MOST_ADVICE]
    opening = [lead] if lead else _opening(plan, steps, done, findings)
    checked = [findings[step.id].answer for step in plan.steps if step.status == "done" and step.routine == "quality"]
    report = sectioned(
        [
            Part("", opening or checked or [_words("No step of the plan produced a result.")]),
            *parts,
            Part(ADVICE, [_citing(line, parts) for line in advice or []] or cited, is_list=True),
            Part(QUALITY, [*(checked if opening else []), *_cleaned(events, checked)], is_aside=True),
            Part(METHOD, _method(plan, done, findings), is_aside=True),
        ]
    )
    report.title, report.status = plan.title, "answered" if lead or done or (checked and not steps) else "failed"
    for answer in [each.answer for each in done]:
        report.notes += [note for note in answer.notes if note not in report.notes]
        report.warnings += [warning for warning in answer.warnings if warning not in report.warnings]
    if report.text.startswith(MISSED) and done:
        report.warnings.append("The step that answers the goal failed. The findings are only background.")
    # Each step skipped its own few of the blanks that the check of the data has counted.
    counted = "".join(answer.text for answer in checked)
    skipped = {note: match[1] for note in report.notes if (match := re.match(r"Skipped .* a blank (.+)\.$", note))}
    report.notes = [
        note for note in report.notes if note not in skipped or f" in {plain(skipped[note])}" not in counted
    ]
    # The result that answers the goal is the final one.
    final = next((each.answer.results for each in done if each.parts), [])
    report.results = [name for name in report.results if name not in final] + final
    return report


def _words(text: str) -> Answer:
    return Answer(status="answered", text=text)


def _with_text(prose: Prose, results: list[str]) -> Answer:
    return Answer(status="answered", text=prose.text, figures=prose.figures or [], results=results)


def _citing(advice: Answer, parts: list[Part]) -> Answer:
    """A model's recommendation follows from the finding that shares most names and figures with it."""

    def terms(text: str) -> set[str]:
        return set(re.findall(r"(?<=\s)[A-Z][\w-]*|\d[\d,.]*\d", text))

    shared = [len(terms(advice.text) & terms(f" {part.answers[0].text}")) for part in parts]
    source = f"Finding {shared.index(max(shared)) + 1}" if any(shared) else "The model's own suggestion"
    return advice.model_copy(update={"text": f"{advice.text} ({source})"})


def _done(step: PlanStep, finding: Finding, events: list[Event]) -> _Done:
    seen, answer = [observation for _, observation in steps_in(events)], finding.answer
    own = [found.writeup for found in seen if found.writeup and found.writeup.text.text == answer.text]
    done = _Done(step, answer, finding.writeup or next(iter(own), None))
    for insight in done.writeup.insights if done.writeup else []:
        text = _with_text(insight.text, answer.results)
        done.parts.append(Part(insight.heading, [text], insight.table, insight.chart.result if insight.chart else ""))
        done.advice.append(insight.advice)
    if not done.writeup:
        made = {found.result.name: found.result for found in seen if found.result}
        tables = [name for name in answer.results if name in made and made[name].rows * len(made[name].columns) > 1]
        chart = "".join([found.chart.result for found in seen if found.chart][-1:])
        done.parts.append(Part(step.title[:1].upper() + step.title[1:], [answer], "".join(tables[-1:]), chart))
        done.advice.append(" ".join(finding.advice))
    return done


def _opening(plan: Plan, steps: list[PlanStep], done: list[_Done], findings: dict[int, Finding]) -> list[Answer]:
    """A question or an analysis that is the goal answers it alone. A broader goal takes a sentence from each step."""
    goal = " ".join(plan.goal.split())
    if asked := [each.answer for each in done if goal.startswith(each.step.objective)]:
        return asked
    leading = [step for step in plan.steps if step.leads and step.routine] or steps
    if leading and leading[0].status == "failed" and leading[0].routine:
        return [_words(f"{MISSED} {findings[leading[0].id].answer.text}")]
    if leading and leading[0].routine == "quality":
        return []
    chosen = [each for each in done if each.step in leading]
    leads = [[_with_text(p, each.answer.results) for p in each.writeup.lead] for each in chosen if each.writeup]
    sentences = [lead[0] for lead in leads if lead] + [sentence for lead in leads for sentence in lead[1:]]
    return sentences[:MOST_SENTENCES] or [each.answer for each in done[-1:]]


def _cleaned(events: list[Event], checked: list[Answer]) -> list[Answer]:
    done = [
        after.summary
        for before, after in pairwise(events)
        if isinstance(before, Action) and before.tool == "clean_copy"
        if isinstance(after, Observation) and not after.failed
    ]
    if done:
        return [_words(" ".join(["Only the plan's own copy was cleaned. The loaded tables are unchanged.", *done]))]
    has_repeats = any("exact repeat" in answer.text for answer in checked)
    return [_words("No row was removed, so the figures count those repeats.")] if has_repeats else []


def _method(plan: Plan, done: list[_Done], findings: dict[int, Finding]) -> list[Answer]:
    lines = list(dict.fromkeys(each.writeup.method for each in done if each.writeup and each.writeup.method))
    lines += [
        f"Step {number} ({step.title}) failed, so the report may be incomplete. {findings[step.id].answer.text}"
        for number, step in enumerate(plan.steps, 1)
        if step.status == "failed" and step.routine != "inside"
    ]
    return [*map(_words, lines), _words(f"Finished {dt.datetime.now().astimezone():%Y-%m-%d %H:%M %Z}.")]
