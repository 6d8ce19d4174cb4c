"""Run one agent's tool calls again, and word a new answer from their results."""

import re
import time
from dataclasses import replace
from typing import Any

from tabletrace.query import query_of
from tabletrace.tools import CLEAN_COPY, TOOLS, Prose, Tool, obvious_chart
from tabletrace.workspace import QueryError, Workspace

from ...answers.checks import verdict
from ...answers.narration import PLAIN, narrate_observation
from ...events import Action, Answer, Event, Handoff, Observation, Report, Thought, steps_in
from ...reasoners.program import Program
from ...run import Call, Finish, Run, Step
from ..react import observed
from ..sources import note_copy, redirected, sources_in
from .frozen import frozen_values
from .periods import MovedPeriods, in_new_periods


class StepRerun:
    """`elsewhere` says that the turns come from another workspace, so that none of their results is here."""

    def __init__(self, workspace: Workspace, own_tools: dict[str, Tool[Any]], elsewhere: bool = False) -> None:
        self._workspace, self._elsewhere = workspace, elsewhere
        self._tools = (
            {name: tool for name, tool in TOOLS.items() if name != "clean"} | {CLEAN_COPY.name: CLEAN_COPY} | own_tools
        )
        self._edits: dict[int, Call] = {}
        self.renamed: dict[str, str] = {}
        self.periods: MovedPeriods = {}
        self._moves: list[str] = []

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

    def _repeat(self, run: Run, events: list[Event]) -> None:
        """Each step again, between the same hand-offs and reports."""
        steps = {id(action): (number, seen) for number, (action, seen) in enumerate(steps_in(events), 1)}
        handed_at, changed = 0, self._elsewhere
        for event in events:
            if isinstance(event, Handoff):
                handed_at = len(run.steps)
                run.emit(event)
            elif isinstance(event, Report):
                # The old report may quote the old numbers.
                run.emit(_report(event.agent, run.steps[handed_at:]) if changed else event)
            elif isinstance(event, Action) and id(event) in steps:
                (number, seen), edit = steps[id(event)], self._edits.get(id(event))
                if edit or not (seen.failed or event.tool == "clean"):
                    try:
                        self._step(run, event, seen, edit, _thought_before(events, event))
                    except QueryError as error:
                        raise QueryError(f"Step {number} ({(edit or event).tool}) does not run: {error}") from error
                    changed = changed or run.steps[-1].observation is not seen

    def _answer(self, run: Run, events: list[Event], old: Answer | None) -> Answer:
        self._moves = []
        self._repeat(run, events)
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
        noun = old.noun if old and not self._edits else ""
        prose = Prose.joined(
            [
                narrate_observation(self._workspace, made[name], replace(PLAIN, noun=noun if name == names[-1] else ""))
                for name in names
            ]
        )
        edited = "A step was edited by hand, so this may no longer answer the question as worded."
        note = edited if self._edits else "Run again on the data as it is now."
        frozen = frozen_values(run.question, steps_in(events)) if not self._edits else []
        notes = [*self._moves, note]
        warnings = [warning for warning in frozen if not (self._moves and "period" in warning)]
        if not self._edits and not all(self._workspace.is_current(self._workspace.results[name]) for name in names):
            notes.remove(note)
            warnings.append("This builds on an earlier answer's result, which is out of date. Ask the question anew.")
        return verdict(
            run,
            Finish(
                prose.text,
                results=names,
                notes=notes,
                warnings=warnings,
                figures=prose.figures,
                noun=noun,
                composed=True,
            ),
        )

    def _step(self, run: Run, action: Action, old: Observation, edit: Call | None, thought: str) -> None:
        call, result, observation = edit or Call(action.tool, action.arguments), old.result, old
        lost = [name for name in sources_in(call.arguments) if re.fullmatch(r"r\d+", name) and name not in self.renamed]
        if self._elsewhere and lost:
            raise QueryError(f"it builds on {lost[0]}, which could not be made again.")
        for name in lost:
            self._make_again(run, name, action.agent)
        arguments, moves = in_new_periods(redirected(call.arguments, self.renamed), self.periods)
        call, self._moves = Call(call.tool, arguments), self._moves + moves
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

    def _make_again(self, run: Run, name: str, agent: str) -> None:
        """An earlier turn's result that is out of date, from its query, as steps of this turn."""
        result = self._workspace.results.get(name)
        if not result or self._workspace.is_current(result) or not (query := query_of(result)):
            return
        calls = Program(self._workspace).steps(query)
        try:
            call = next(calls)
            while isinstance(call, Call):
                self._record(run, call, self._observe(call, agent))
                call = calls.send(run.steps[-1].observation)
        except StopIteration as end:
            self.renamed[name] = end.value.result.name

    def _observe(self, call: Call, agent: str) -> Observation:
        if call.tool not in self._tools:
            raise QueryError("only queries run again without a model. Ask the question anew.")
        started = time.perf_counter()
        outcome = self._tools[call.tool].call(self._workspace, call.arguments)
        return observed(agent, outcome, time.perf_counter() - started)


def _report(agent: str, steps: list[Step]) -> Report:
    text = " ".join(step.observation.summary for step in steps)
    return Report(agent=agent, text=text or "No step of this hand-off was run again.")


def _thought_before(events: list[Event], action: Action) -> str:
    before = events[next(at for at, event in enumerate(events) if event is action) - 1]
    return before.text if isinstance(before, Thought) else ""
