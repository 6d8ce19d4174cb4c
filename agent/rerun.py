"""Run a turn's steps again with no model: after an edit to one of them, or a change to the data."""

import time
from typing import Any

from sqlglot import exp

from tabletrace.tools import TOOLS, obvious_chart, parse_sql
from tabletrace.workspace import QueryError, Workspace, render

from .checks import verdict
from .decisions import Call, Finish, Run, Step
from .events import Action, Answer, Event, Observation, Question, Thought
from .narration import narrate_observation


def steps_in(events: list[Event]) -> list[tuple[Action, Observation]]:
    actions = [event for event in events if isinstance(event, Action)]
    return list(zip(actions, (event for event in events if isinstance(event, Observation)), strict=False))


def rerun(workspace: Workspace, events: list[Event], edits: dict[int, Call]) -> list[Event]:
    """The turn's new events. `edits` replace steps by their index. Raises QueryError if a step no longer runs."""
    asked, old = events[0], events[-1]
    assert isinstance(asked, Question)
    fresh: list[Event] = [asked]
    run = Run(workspace, asked.text, [], TOOLS, 0, fresh.append)
    renamed: dict[str, str] = {}
    started = time.perf_counter()
    for index, (action, observation) in enumerate(steps_in(events)):
        if action.tool not in TOOLS.keys() - {"clean"} or (observation.failed and index not in edits):
            continue
        call = edits.get(index) or Call(action.tool, action.arguments)
        call = Call(call.tool, _renaming(call.arguments, renamed))
        result = observation.result
        if index in edits or call.arguments != action.arguments or not (result and workspace.is_current(result)):
            try:
                observation = _observe(workspace, call, action.agent)
            except QueryError as error:
                if action.tool != "chart" or index in edits or not run.steps:
                    raise QueryError(f"Step {index + 1} ({call.tool}) does not run: {error}") from error
                # The edit took away what the chart drew, so the new result gets the picture that suits it.
                last = run.steps[-1]
                made = last.observation.result
                if not (picture := obvious_chart(last.call.tool, last.call.arguments, made) if made else None):
                    continue
                call = Call("chart", picture)
                observation = _observe(workspace, call, action.agent)
            if (
                result
                and observation.result
                and result.name not in (action.arguments.get("source"), observation.result.name)
            ):
                renamed[result.name] = observation.result.name
        thought = "Edited by hand." if index in edits else _thought_before(events, action)
        fresh += [Thought(agent=action.agent, text=thought)] * bool(thought)
        fresh += [Action(agent=action.agent, tool=call.tool, arguments=call.arguments), observation]
        run.steps.append(Step(call, observation))
    if not run.steps:
        raise QueryError("This turn has no step to run again. Ask the question anew.")
    if isinstance(old, Answer) and old.results and renamed.keys().isdisjoint(old.results) and not _only_chart(run, old):
        return [*fresh, old]
    answer = _rebuilt(
        run, [renamed.get(name, name) for name in old.results] if isinstance(old, Answer) else [], bool(edits)
    )
    answer.seconds = time.perf_counter() - started
    return [*fresh, answer]


def _only_chart(run: Run, old: Answer) -> bool:
    """Whether the answer was about a chart that has since been drawn from something else."""
    return not any(step.observation.result and step.observation.result.name in old.results for step in run.steps)


def _thought_before(events: list[Event], action: Action) -> str:
    before = events[next(at for at, event in enumerate(events) if event is action) - 1]
    return before.text if isinstance(before, Thought) else ""


def _observe(workspace: Workspace, call: Call, agent: str) -> Observation:
    started = time.perf_counter()
    outcome = TOOLS[call.tool].call(workspace, call.arguments)
    seconds = time.perf_counter() - started
    return Observation(
        agent=agent, summary=outcome.summary, result=outcome.result, chart=outcome.chart, seconds=seconds
    )


def _renaming(arguments: dict[str, Any], renamed: dict[str, str]) -> dict[str, Any]:
    changed = {
        key: renamed.get(value, value) if key in ("source", "left", "right") and isinstance(value, str) else value
        for key, value in arguments.items()
    }
    tree = parse_sql(arguments["query"]) if isinstance(arguments.get("query"), str) else None
    if tree and any(table.name in renamed for table in tree.find_all(exp.Table)):
        tree = tree.copy()
        for table in tree.find_all(exp.Table):
            if table.name in renamed:
                table.replace(exp.table_(renamed[table.name], alias=table.alias_or_name))
        changed["query"] = render(tree)
    return changed


def _rebuilt(run: Run, wanted: list[str], edited: bool) -> Answer:
    """Old prose is never shown over new numbers: the text is put together from the new results."""
    by_name = {
        step.observation.result.name: step.observation for step in reversed(run.steps) if step.observation.result
    }
    names = [name for name in wanted if name in by_name] or list(by_name)[:1]
    text = " ".join(narrate_observation(run.workspace, by_name[name]) for name in names)
    note = (
        "A step was edited by hand, so this may no longer answer the question as worded."
        if edited
        else "Run again on the data as it is now."
    )
    return verdict(run, Finish(text, results=names, notes=[note], composed=True), check_fit=not edited)
