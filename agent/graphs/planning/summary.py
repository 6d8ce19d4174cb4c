"""A model's opening for a report, checked against the findings' results and then reviewed."""

import asyncio
import re

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from ...answers.checks import verdict
from ...answers.review import faults_in_review
from ...events import Answer, Event, Revision
from ...models import prompts
from ...models.model import Model, ModelError, was_cut_off
from ...models.replies import spoken
from ...plan import Plan
from ...reasoners.choice import calls_tools
from ...run import Finish, Run
from .report import assemble


class Summariser:
    def __init__(self, run: Run, model: Model, plan: Plan, events: list[Event], state: str) -> None:
        self._run, self._model, self._plan, self._events = run, model, plan, events
        self._messages: list[AnyMessage] = [SystemMessage(prompts.SUMMARY), HumanMessage(state)]

    async def report(self, composed: Answer) -> Answer:
        """`composed` is the report as a program put it together. It stands unless the model's opening passes."""
        report = composed
        try:
            if calls_tools(self._run, self._model):
                report = await self._written("") or composed
            if faults := await faults_in_review(self._run, self._model, report.text):
                self._run.emit(Revision(agent="reviewer", draft=report.text, faults=[faults]))
                report = await self._written(faults, tries=1) or report
        except ModelError as error:
            report.notes.append(f"The report's opening was not rewritten. {error}")
        return report

    async def _written(self, remark: str, tries: int = 2) -> Answer | None:
        for _ in range(tries):
            self._messages += [HumanMessage(remark)] if remark else []
            reply = await self._model.complete(self._messages, self._run.emit)
            text = spoken(reply)
            self._messages.append(AIMessage(text))
            lead, *advice = await asyncio.to_thread(self._checked, text)
            faults = [figure.fault for part in (lead, *advice) for figure in part.figures if figure.fault]
            inherited = {warning for result in self._run.known for warning in result.warnings}
            faults += [warning for part in (lead, *advice) for warning in part.warnings if warning not in inherited]
            faults += [] if lead.figures else ["The opening cites no figure from the findings."]
            faults += ["The reply was cut off."] if was_cut_off(reply) else []
            if not faults:
                return assemble(self._plan, self._events, lead, advice)
            faults = list(dict.fromkeys(faults))
            self._run.emit(Revision(agent="planner", draft=text, faults=faults))
            remark = prompts.REVISE.format(faults="\n".join(f"- {fault}" for fault in faults))
        return None

    def _checked(self, text: str) -> list[Answer]:
        lead, *rest = re.split(r"(?im)^\W*recommendations?\W*$|\brecommendations?:", text, maxsplit=1)
        lines = [re.sub(r"^\s*(?:[-*•]|\d+[.)])\s*", "", line) for line in "".join(rest).splitlines() if line.strip()]
        return [verdict(self._run, Finish(part.strip())) for part in (lead, *lines[:3])]
