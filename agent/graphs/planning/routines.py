"""Run the steps that the built-in planner wrote. They need no model, and drive the same tools as any agent."""

from typing import Any

from tabletrace.tools import Prose, Writeup
from tabletrace.workspace import QueryError, Result

from ...events import Event, Observation, steps_in
from ...plan import PlanStep
from ...reader import mentions_in
from ...reasoners.program import ANALYSES
from ...reasoners.stepwise import Steps, StepwiseReasoner
from ...run import Call, Finish, Run
from .data_checks import check_quality, clean_copy
from .focus import Focus, name_of
from .surveys import Found, Surveys

ABOUT_THE_DATA = ("quality", "clean")
METHODS = {
    "trend": "A trend counts only where the complete periods rise or fall more steadily than chance would have it.",
    "spread": "A value is far from the rest if it lies over one and a half interquartile ranges beyond the quartiles.",
}
Outcome = tuple[Prose, list[Result]]


class RoutineReasoner(StepwiseReasoner):
    def __init__(self, run: Run, focus: Focus, step: PlanStep, earlier: list[Event]) -> None:
        """`earlier` are the events of the steps before."""
        self._focus, self._step, self._earlier = focus, step, earlier
        self.writeup: Writeup | None = None
        super().__init__(run)

    def solve(self) -> Steps[Finish]:
        try:
            prose, results = yield from self._routine()
        except QueryError as error:
            return Finish(str(error), "failed")
        return Finish(prose.text, figures=prose.figures, results=[result.name for result in results], composed=True)

    def _routine(self) -> Steps[Outcome]:
        workspace, focus, step = self.run.workspace, self._focus, self._step
        match step.routine:
            case "quality":
                return (yield from check_quality(workspace.tables[focus.table]))
            case "clean":
                return (yield from clean_copy(workspace, workspace.tables[focus.table]))
            case "analyse":
                return (yield from self._analyse(step.arguments))
            case "drivers":
                # The name under which saved plans explain the latest change.
                given = {"source": focus.table, "show": [focus.amounts[0].formula], "where": focus.where}
                return (yield from self._analyse({"analysis": "change", **given}))
            case "inside":
                return (yield from self._inside())
        arguments = step.arguments
        if step.routine == "leaders" and not arguments:
            # A plan saved before steps had arguments names its label only in the objective.
            named = [c for c in mentions_in(workspace, step.objective).columns if c.role != "measure"]
            arguments = {"by": name_of(named[0])} if named else {}
        found: list[Found] = yield from getattr(Surveys(workspace, focus), step.routine)(**arguments)
        insights = [each.insight for each in found]
        self.writeup = Writeup(
            title=step.title,
            lead=[each.gist for each in found],
            insights=insights,
            method=METHODS.get(step.routine, ""),
        )
        return self.writeup.text, [workspace.results[insight.table] for insight in reversed(insights)]

    def _analyse(self, arguments: dict[str, Any]) -> Steps[Outcome]:
        observation: Observation = yield Call("analyse", arguments, ANALYSES[arguments["analysis"]])
        assert observation.writeup and observation.result
        self.writeup = observation.writeup.model_copy(update={"scans": []})
        return observation.writeup.text, [observation.result]

    def _inside(self) -> Steps[Outcome]:
        """The first analysis again, within the group that stood out. It adds a finding only if another stands out."""
        analyses = [(action, seen) for action, seen in steps_in(self._earlier) if seen.writeup and seen.result]
        if not analyses:
            raise QueryError("No analysis has run before this step, so there is no group to look inside.")
        action, seen = analyses[0]
        assert seen.writeup and seen.result
        self.writeup, outer = Writeup(title=self._step.title, lead=[]), seen.writeup
        if not outer.segment:
            return Prose("No group stood out, so there was none to look inside.", []), [seen.result]
        where = " AND ".join(f"({test})" for test in (action.arguments.get("where"), outer.segment) if test)
        arguments = {name: value for name, value in action.arguments.items() if name not in ("by", "direction")}
        try:
            thought = f"I will repeat that within {outer.segment_name}."
            within: Observation = yield Call("analyse", arguments | outer.pinned | {"where": where}, thought)
        except QueryError:
            return Prose(f"There is nothing further to split {outer.segment_name} by.", []), [seen.result]
        assert within.writeup and within.result
        if not within.writeup.segment:
            return Prose(f"Within {outer.segment_name}, no group stands out further.", []), [within.result]
        opening, finding = (
            f"{'Among' if arguments['analysis'] == 'drivers' else 'Within'} {outer.segment_name}",
            within.writeup.insights[1],
        )
        heading = f"{opening}, {finding.heading[0].lower()}{finding.heading[1:]}"
        text = Prose.joined([within.writeup.lead[0], finding.text])
        advice = f"{opening}, narrow it down to {within.writeup.segment_name}."
        self.writeup.insights = [finding.model_copy(update={"heading": heading, "text": text, "advice": advice})]
        return text, [within.result]
