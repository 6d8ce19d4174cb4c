"""Run a whole turn again: its steps, or in plan mode each step of its plan."""

import time
from dataclasses import replace

from tabletrace.workspace import QueryError

from ...answers.checks import verdict
from ...events import Answer, Event, Finding, PlanState, Question, steps_in
from ...plan import Plan, PlanStep
from ...run import SINGLE_AGENT, Call, Finish, Run
from ..planning.focus import check_against_goal, focus_of
from ..planning.progress import events_by_step, plan_in
from ..planning.report import assemble
from ..planning.routines import RoutineReasoner
from ..sources import on_copies
from .steps import StepRerun


class Rerun(StepRerun):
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
                    finding = self._finding(replace(run, steps=[]), step, by_step[step.id], finding, fresh)
                except QueryError as error:
                    if self._edits:
                        raise
                    finding = Finding(step=step.id, answer=Answer(status="failed", text=str(error)))
                    plan = plan.mark(step.id, "failed")
            run.emit(finding)
        run.emit(PlanState(plan=plan))
        if isinstance(old, Answer) and all(event in events for event in fresh if isinstance(event, Finding)):
            return old
        report = assemble(plan, fresh)
        check_against_goal(report, plan, focus_of(self._workspace, plan.goal))
        return report

    def _finding(self, run: Run, step: PlanStep, events: list[Event], old: Finding, fresh: list[Event]) -> Finding:
        before = steps_in(events)
        # A step that only cites an earlier one's result has nothing of its own to run again.
        is_stale = any(self._is_stale(seen) for _, seen in before) or not self.renamed.keys().isdisjoint(
            old.answer.results
        )
        if not (before or is_stale or self._elsewhere):
            return old
        if not step.routine or (before and (self._edits or step.routine == "clean" or not is_stale)):
            answer = self._answer(run, events, old.answer)
            return old if answer is old.answer else Finding(step=step.id, answer=answer)
        # A routine needs no model, so it picks the latest periods and its own words afresh.
        routine = RoutineReasoner(run, focus_of(self._workspace, run.question), step, fresh)
        calls = routine.solve()
        try:
            call = next(calls)
            while isinstance(call, Call):
                made = Call(call.tool, on_copies(run, call), call.thought)
                try:
                    self._record(run, made, self._observe(made, SINGLE_AGENT))
                except QueryError as error:
                    call = calls.throw(error)
                else:
                    call = calls.send(run.steps[-1].observation)
        except StopIteration as end:
            finish: Finish = end.value
        if finish.status != "answered":
            raise QueryError(finish.text)
        for (action, seen), again in zip(before, run.steps, strict=False):
            if action.tool == again.call.tool and seen.result and again.observation.result:
                self.renamed[seen.result.name] = again.observation.result.name
        return Finding(step=step.id, answer=verdict(run, finish), writeup=routine.writeup)
