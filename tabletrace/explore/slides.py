"""A stored turn as slides for a room, each with its place in the agent's graph."""

import json
from dataclasses import dataclass, field

from tabletrace.agent import (
    SINGLE_AGENT,
    SPECIALISTS,
    SUPERVISOR,
    Action,
    Event,
    Finding,
    Handoff,
    Observation,
    PlanState,
    Report,
    Revision,
    Thought,
)
from tabletrace.tools import Chart
from tabletrace.workspace import Result

from ..turn import Turn
from ..wording import agent_name

QUESTION, THINK, ACT, OBSERVE, PLAN, ANSWER = "question", "think", "act", "observe", "plan", "answer"
ENDINGS = {
    "answered": "Answer",
    "declined": "Not answered",
    "needs_clarification": "One question first",
    "step_limit": "Did not finish",
    "stopped": "Stopped",
    "failed": "Failed",
}


@dataclass(frozen=True)
class Slide:
    node: str
    heading: str
    text: str = ""
    agent: str = ""
    """The specialist at work, if there is one."""
    aside: str = ""
    code: str = ""
    result: Result | None = None
    chart: Chart | None = None
    warnings: list[str] = field(default_factory=list)


def slides_of(turn: Turn) -> list[Slide]:
    slides, begun = [Slide(QUESTION, "Question", turn.question)], set[int]()
    for event in list(turn.events):
        if isinstance(event, PlanState):
            slides += _plan_slides(event, begun, is_first=all(slide.node != PLAN for slide in slides))
        elif slide := _slide(event, turn.asked.mode == "supervisor"):
            slides.append(slide)
    answer, charts = turn.ending, turn.charts
    ending = Slide(
        ANSWER,
        ENDINGS[answer.status],
        answer.parts()[0][1].strip(),
        aside="\n".join(f"Note: {note}" for note in answer.notes),
        result=None if charts or turn.plan else next(reversed(turn.results), None),
        chart=charts[0 if turn.plan else -1] if charts else None,
        warnings=answer.warnings,
    )
    return [*slides, ending]


def _plan_slides(state: PlanState, begun: set[int], is_first: bool) -> list[Slide]:
    steps = list(enumerate(state.plan.steps, 1))
    slides = [Slide(PLAN, "Plan", "\n".join(f"{at}. {step.title}" for at, step in steps))] if is_first else []
    for at, step in steps:
        if step.status == "running" and step.id not in begun:
            begun.add(step.id)
            slides.append(Slide(PLAN, f"Step {at} of {len(steps)}", step.objective))
    return slides


def _slide(event: Event, in_team: bool) -> Slide | None:
    agent = getattr(event, "agent", SINGLE_AGENT)
    agent = agent if in_team and agent in SPECIALISTS else ""
    deciding = SUPERVISOR if in_team and not agent else THINK
    match event:
        case Thought():
            return Slide(deciding, "Thought", event.text, agent)
        case Action():
            return Slide(ACT, "Action", agent=agent, code=written(event))
        case Observation():
            is_new = event.result if event.result and not event.chart else None
            heading = "Observation: it failed" if event.failed else "Observation"
            return Slide(OBSERVE, heading, event.summary, agent, code=event.output, result=is_new, chart=event.chart)
        case Handoff():
            return Slide(
                SUPERVISOR, f"Hand-off to the {agent_name(event.to).lower()}", event.task, event.to, event.reason
            )
        case Report():
            return Slide(event.agent, "Report to the supervisor", event.text, agent)
        case Revision():
            return Slide(deciding, "Draft sent back by the checks", event.draft, agent, warnings=event.faults)
        case Finding():
            heading = "Finding" if event.answer.status == "answered" else "The step failed"
            return Slide(PLAN, heading, event.answer.text, warnings=event.answer.warnings)
    return None


def written(action: Action) -> str:
    """A tool call as Python. Code and SQL keep their lines, rather than showing their escapes."""
    if action.tool == "python" and action.arguments.get("code"):
        return str(action.arguments["code"])

    def argument(value: object) -> str:
        return f'"""{value}"""' if isinstance(value, str) and "\n" in value else json.dumps(value, ensure_ascii=False)

    arguments = ",\n".join(f"  {name}={argument(value)}" for name, value in action.arguments.items())
    return f"{action.tool}(\n{arguments}\n)"
