"""Run a turn's steps again with no model: after an edit to one of them, or on changed or new data."""

import re
import time
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tabletrace.tools import CLEAN_COPY, TOOLS, Tool, obvious_chart
from tabletrace.workspace import QueryError, Workspace

from .checks import verdict
from .concluding import conclude
from .decisions import SINGLE_AGENT, Call, Finish, Run, Step
from .events import Action, Answer, Event, Finding, Observation, PlanState, Question, Thought
from .hints import hints_for
from .narration import narrate_observation
from .plan import Plan, PlanStep
from .planning.focus import focus_of
from .planning.progress import events_by_step, plan_in
from .planning.report import assemble, leading_steps
from .planning.routines import RoutineReasoner
from .react import observed
from .sources import note_copy, on_copies, redirected, sources_in


def steps_in(events: list[Event]) -> list[tuple[Action, Observation]]:
    pairs = pairwise(events)
    return [(first, second) for first, second in pairs if isinstance(first, Action) and isinstance(second, Observation)]


class Rerun:
    """`elsewhere` says that the turns come from another workspace, so that none of their results is here."""

    def __init__(self, workspace: Workspace, own_tools: dict[str, Tool[Any]], elsewhere: bool = False) -> None:
        self._workspace, self._elsewhere = workspace, elsewhere
        self._tools = (
            {name: tool for name, tool in TOOLS.items() if name != "clean"} | {CLEAN_COPY.name: CLEAN_COPY} | own_tools
        )
        self._edits: dict[int, Call] = {}
        self.renamed: dict[str, str] = {}

    def turn(self, events: list[Event], edits: dict[int, Call] | None = None) -> list[Event]:
        """The turn's new events. `edits` replace steps by their index. Raises QueryError if a step no longer runs."""
        asked, old, started = events[0], events[-1], time.perf_counter()
        assert isinstance(asked, Question)
        self._edits = {id(steps_in(events)[index][0]): call for index, call in (edits or {}).items()}
        fresh: list[Event] = [asked.model_copy(update={"edition": None})]
        run = Run(self._workspace, asked.text, [], self._tools, 0, fresh.append, checks_fit=not edits)
        if plan := plan_in(events):
            answer = self._plan(replace(run, checks_fit=False), plan, events, fresh)
        else:
            answer = self._answer(run, events, old if isinstance(old, Answer) else None)
        if answer is not old:
            answer.seconds = time.perf_counter() - started
        return [*fresh, answer]

    def _plan(self, run: Run, plan: Plan, events: list[Event], fresh: list[Event]) -> Answer:
        if plan.open_steps:
            raise QueryError("This plan has not been run to its end. Resume it first.")
        by_step, old = events_by_step(events), events[-1]
        for step in plan.steps:
            finding = by_step[step.id][-1]
            assert isinstance(finding, Finding)
            run.emit(PlanState(plan=plan.mark(step.id, "running")))
            if step.status == "done":
                try:
                    finding = self._finding(replace(run, steps=[]), step, by_step[step.id], finding)
                except QueryError as error:
                    if self._edits:
                        raise
                    finding = Finding(step=step.id, answer=Answer(status="failed", text=str(error)))
                    plan = plan.mark(step.id, "failed")
            run.emit(finding)
        run.emit(PlanState(plan=plan))
        if isinstance(old, Answer) and all(event in events for event in fresh if isinstance(event, Finding)):
            return old
        return assemble(plan, fresh, leading_steps(plan, hints_for(self._workspace, plan.goal)))

    def _finding(self, run: Run, step: PlanStep, events: list[Event], old: Finding) -> Finding:
        before = steps_in(events)
        if self._edits or step.routine in ("", "clean") or not any(self._is_stale(seen) for _, seen in before):
            answer = self._answer(run, events, old.answer)
            return old if answer is old.answer else Finding(step=step.id, answer=answer)
        # A routine needs no model, so it picks the latest periods and its own words afresh.
        routine = RoutineReasoner(run, focus_of(self._workspace, run.question), step.routine)
        calls = routine.solve()
        try:
            call = next(calls)
            while isinstance(call, Call):
                made = Call(call.tool, on_copies(run, call), call.thought)
                self._record(run, made, self._observe(made, SINGLE_AGENT))
                call = calls.send(run.steps[-1].observation)
        except StopIteration as end:
            finish: Finish = end.value
        if finish.status != "answered":
            raise QueryError(finish.text)
        for (action, seen), again in zip(before, run.steps, strict=False):
            if action.tool == again.call.tool and seen.result and again.observation.result:
                self.renamed[seen.result.name] = again.observation.result.name
        return Finding(step=step.id, answer=conclude(run, finish), advice=routine.advice)

    def _is_stale(self, observation: Observation) -> bool:
        return self._elsewhere or bool(observation.result and not self._workspace.is_current(observation.result))

    @staticmethod
    def _record(run: Run, call: Call, observation: Observation) -> None:
        if call.thought:
            run.emit(Thought(agent=observation.agent, text=call.thought))
        run.emit(Action(agent=observation.agent, tool=call.tool, arguments=call.arguments))
        run.emit(observation)
        run.steps.append(Step(call, observation))
        note_copy(run.copies, call.tool, observation.result)

    def _answer(self, run: Run, events: list[Event], old: Answer | None) -> Answer:
        for number, (action, observation) in enumerate(steps_in(events), 1):
            edit = self._edits.get(id(action))
            if edit or not (observation.failed or action.tool == "clean"):
                try:
                    self._step(run, action, observation, edit, _thought_before(events, action))
                except QueryError as error:
                    raise QueryError(f"Step {number} ({(edit or action).tool}) does not run: {error}") from error
        made = {
            step.observation.result.name: step.observation for step in reversed(run.steps) if step.observation.result
        }
        if not made:
            raise QueryError("There is no query to run again. Ask the question anew.")
        wanted = old.results if old else []
        if old and not self._elsewhere and self.renamed.keys().isdisjoint(wanted) and made.keys() & set(wanted):
            return old
        # Old prose is never shown over new numbers: the text is put together from the new results.
        current = [self.renamed.get(name, "" if self._elsewhere else name) for name in wanted]
        names = [name for name in current if name in made] or list(made)[:1]
        text = " ".join(narrate_observation(self._workspace, made[name]) for name in names)
        edited = "A step was edited by hand, so this may no longer answer the question as worded."
        note = edited if self._edits else "Run again on the data as it is now."
        return verdict(run, Finish(text, results=names, notes=[note], composed=True))

    def _step(self, run: Run, action: Action, old: Observation, edit: Call | None, thought: str) -> None:
        call, result, observation = edit or Call(action.tool, action.arguments), old.result, old
        lost = [name for name in sources_in(call.arguments) if re.fullmatch(r"r\d+", name) and name not in self.renamed]
        if self._elsewhere and lost:
            raise QueryError(f"it builds on {lost[0]}, which could not be made again.")
        call = Call(call.tool, redirected(call.arguments, self.renamed))
        if edit or self._is_stale(old) or call.arguments != action.arguments:
            try:
                observation = self._observe(call, action.agent)
            except QueryError:
                if action.tool != "chart" or edit or not run.steps:
                    raise
                # What the chart drew is gone, so the new result gets the picture that suits it.
                last, made = run.steps[-1].call, run.steps[-1].observation.result
                if not (picture := obvious_chart(last.tool, last.arguments, made) if made else None):
                    return
                call = Call("chart", picture)
                observation = self._observe(call, action.agent)
            is_source = result and result.name == action.arguments.get("source")
            if (
                result
                and observation.result
                and not is_source
                and (self._elsewhere or result.name != observation.result.name)
            ):
                self.renamed[result.name] = observation.result.name
        # A model's thought may quote the old numbers.
        thought = "Edited by hand." if edit else thought if observation is old else ""
        self._record(run, replace(call, thought=thought), observation)

    def _observe(self, call: Call, agent: str) -> Observation:
        if call.tool not in self._tools:
            raise QueryError("only queries run again without a model. Ask the question anew.")
        started = time.perf_counter()
        outcome = self._tools[call.tool].call(self._workspace, call.arguments)
        return observed(agent, outcome, time.perf_counter() - started)


def _thought_before(events: list[Event], action: Action) -> str:
    before = events[next(at for at, event in enumerate(events) if event is action) - 1]
    return before.text if isinstance(before, Thought) else ""
