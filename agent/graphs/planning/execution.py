"""Run a plan's open steps, each as a ReAct agent of its own."""

import asyncio
from dataclasses import replace
from functools import cached_property

from tabletrace.tools import CLEAN_COPY
from tabletrace.workspace import Result

from ...answers.checks import verdict
from ...answers.checks.evidence import lineage
from ...answers.concluding import conclude
from ...events import Answer, Event, Finding, PlanState, steps_in
from ...models import prompts
from ...models.model import Model
from ...plan import Plan, PlanStep
from ...reasoners.choice import calls_tools, reasoner_for
from ...run import SINGLE_AGENT, Brief, Decider, Run
from ..react import run_agent
from ..sources import note_copy
from .focus import Focus, check_against_goal, focus_of
from .outline import outline, questions_in, with_doubts
from .report import assemble, findings_in
from .routines import RoutineReasoner

MAX_ROUNDS = 10


async def run_plan(run: Run, model: Model | None, plan: Plan | None, done: list[Event], draft_only: bool) -> Answer:
    focus = await asyncio.to_thread(focus_of, run.workspace, run.question)
    if plan is None:
        plan = await _draft(run, model, focus)
        run.emit(PlanState(plan=plan))
    if draft_only:
        return Answer(status="needs_clarification", text="Here is a plan. Change it as you like, then run it.")
    # A doubt stops the plan once. Whoever runs it again has seen it.
    if model is None and (read := await asyncio.to_thread(with_doubts, run.workspace, plan)) != plan:
        run.emit(PlanState(plan=read))
        doubts = [f"Step {at} is unclear. {step.doubt}" for at, step in enumerate(read.steps, 1) if step.doubt]
        return Answer(
            status="needs_clarification", text="\n".join([*doubts, "Reword or drop it, or run the plan as it is."])
        )
    return await _Execution(run, model, plan, focus, done).report()


async def _draft(run: Run, model: Model | None, focus: Focus) -> Plan:
    questions = await asyncio.to_thread(questions_in, run.workspace, run.question, model is not None)
    if model is None:
        return await asyncio.to_thread(outline, run.workspace, run.question, focus, questions)
    from .planner import plan_by_model

    return await plan_by_model(run, model, focus, questions)


class _Execution:
    def __init__(self, run: Run, model: Model | None, plan: Plan, focus: Focus, done: list[Event]) -> None:
        self._model, self._plan, self._focus, self._events, self._pass_on = model, plan, focus, list(done), run.emit
        tools = run.tools | {CLEAN_COPY.name: CLEAN_COPY}
        self._run = replace(run, history=[], tools=tools, max_steps=MAX_ROUNDS, emit=self._emit, checks_fit=False)
        for action, observation in steps_in(done):
            note_copy(self._run.copies, action.tool, observation.result)

    def _emit(self, event: Event) -> None:
        self._events.append(event)
        self._pass_on(event)

    def _update(self, plan: Plan) -> None:
        self._plan = plan
        self._emit(PlanState(plan=plan))

    def _results(self) -> list[Result]:
        names = [name for finding in findings_in(self._events).values() for name in finding.answer.results]
        return lineage(self._run.workspace, names)

    def _state(self) -> str:
        """The plan and its findings so far, for a model."""
        findings, lines = findings_in(self._events), [f"Goal: {self._plan.goal}"]
        for number, step in enumerate(self._plan.steps, 1):
            lines.append(f"{number}. [{step.status}] {step.objective}")
            if found := findings.get(step.id):
                lines.append(f"   {found.answer.text[:700]} {' '.join(f'[{name}]' for name in found.answer.results)}")
        return "\n".join(lines)

    async def report(self) -> Answer:
        while self._plan.open_steps:
            step = self._plan.open_steps[0]
            self._update(self._plan.mark(step.id, "running"))
            finding = await self._finding(step)
            self._emit(finding)
            failed = finding.answer.status != "answered"
            self._update(self._plan.mark(step.id, "failed" if failed else "done"))
            if failed and self._model and self._native and self._plan.open_steps and not self._plan.revised:
                from .planner import revised

                self._update(await revised(self._run, self._model, self._plan, self._state()))
        report = assemble(self._plan, self._events)
        if self._model and report.status == "answered" and self._run.workspace.privacy.send_values:
            from .summary import Summariser

            run = replace(self._run, steps=[], known=self._results())
            report = await Summariser(run, self._model, self._plan, self._events, self._state()).report(report)
        if report.status == "answered":
            check_against_goal(report, self._plan, self._focus)
        return report

    @cached_property
    def _native(self) -> bool:
        return calls_tools(self._run, self._model)

    async def _finding(self, step: PlanStep) -> Finding:
        run = replace(self._run, question=step.objective, steps=[], known=self._results())
        run.context, run.checks_fit = prompts.STEP.format(plan=self._state()), not (step.routine or self._native)
        if not self._native:
            run.known = []
        routine = RoutineReasoner(run, self._focus, step, self._events) if step.routine else None
        reasoner: Decider = routine if routine else await asyncio.to_thread(reasoner_for, run, self._model)
        finish = await run_agent(run, reasoner, Brief(SINGLE_AGENT, step.objective, run.tools))
        # A routine draws its own charts.
        answer = await asyncio.to_thread(verdict if routine else conclude, run, finish)
        if answer.status == "answered" and not any(run.workspace.results[name].is_evidence for name in answer.results):
            answer = Answer(status="failed", text="It produced no result, and cited none.")
        return Finding(step=step.id, answer=answer, writeup=routine.writeup if routine else None)
