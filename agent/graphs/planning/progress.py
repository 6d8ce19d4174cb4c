"""A plan's state, read off a turn's events."""

from ...events import Event, Finding, PlanState
from ...plan import Plan


def plan_in(events: list[Event]) -> Plan | None:
    return next((event.plan for event in reversed(events) if isinstance(event, PlanState)), None)


def events_by_step(events: list[Event]) -> dict[int | None, list[Event]]:
    """Under None go the events outside any step, such as planning and the review."""
    found: dict[int | None, list[Event]] = {None: []}
    running = None
    for event in events:
        if isinstance(event, PlanState):
            running = next((step.id for step in event.plan.steps if step.status == "running"), None)
        else:
            found.setdefault(running, []).append(event)
            running = None if isinstance(event, Finding) else running
    return found


def completed_part(events: list[Event]) -> list[Event]:
    """The events that a resumed plan keeps: all up to its last finding, or else those of drafting it."""
    findings = [at + 1 for at, event in enumerate(events) if isinstance(event, Finding)]
    drafts = [at for at, event in enumerate(events) if isinstance(event, PlanState)]
    return events[1 : findings[-1] if findings else drafts[0]]
