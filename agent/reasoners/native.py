"""The reasoner for models that call tools themselves."""

import asyncio
from dataclasses import replace
from typing import Any, Literal

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field, ValidationError

from tabletrace.tools import Texts

from ..events import Revision
from ..graphs.team import SPECIALISTS
from ..models import prompts
from ..models.briefing import definitions_for, schema_for
from ..models.model import Model, ModelError
from ..models.previews import SAMPLE_ROWS, WHOLE_ROWS, observation_for_model, preview_of
from ..models.replies import argument_faults, tool_schema
from ..models.transcript import Transcript
from ..run import SINGLE_AGENT, Brief, Call, Delegate, Delegation, Finish, Run, Step

EARLIER_TURNS = 4
ROUTING_TRIES = 3
REPORTED_RESULTS = 3
SCHEMA_CHARACTERS = 16_000


class Decline(BaseModel):
    """Say why the data cannot answer."""

    reason: str


class AskUser(BaseModel):
    """Ask which reading is meant."""

    question: str
    options: Texts = Field([], description="2 or 3 whole questions")


class Handoff(BaseModel):
    """Give a task to one specialist."""

    specialist: Literal["segment_analyst", "statistics_analyst", "chart_designer"]
    task: str
    reason: str = Field(description="Why this specialist, and why now.")


ENDINGS = [tool_schema("decline", Decline), tool_schema("ask_user", AskUser)]


def _faults_of(revision: Revision) -> str:
    return prompts.REVISE.format(faults="\n".join(f"- {fault}" for fault in revision.faults))


class NativeReasoner:
    def __init__(self, run: Run, model: Model) -> None:
        self._run, self._model = run, model
        asked = " ".join([run.question, *(exchange.question for exchange in run.history[-1:])])
        room = min(SCHEMA_CHARACTERS, model.context_tokens // 2) if model.context_tokens else SCHEMA_CHARACTERS
        schema = schema_for(run.workspace, asked, formulas=True, characters=room)
        self._data = "\n".join(filter(None, [schema, definitions_for(run.workspace)]))
        self._agent: Transcript | None = None
        self._supervisor: Transcript | None = None
        self._agent_has_seen = self._supervisor_has_seen = self._reported_steps = 0

    def _transcript(self, instructions: str, request: str, tools: list[dict[str, Any]], leads: bool) -> Transcript:
        """What differs between questions comes last, so that a provider can cache the rest."""
        earlier: list[AnyMessage] = []
        for exchange in self._run.history[-EARLIER_TURNS:] if leads else []:
            made = "".join(
                f"\n[{result.name}: {' '.join(result.sql.split())[:400]}]" for result in exchange.results[-3:]
            )
            earlier += [HumanMessage(exchange.question), AIMessage(exchange.answer[:1000] + made)]
        asked = HumanMessage(f"{self._run.context}\n\n{request}".strip())
        return Transcript(SystemMessage(f"{instructions}\n\n{self._data}"), earlier, [asked], tools)

    async def _next(self, transcript: Transcript) -> Call | Finish:
        call = await transcript.next(self._model, self._run.emit)
        if isinstance(call, Finish) or call.fault:
            return call
        try:
            if call.tool == "decline":
                return Finish(Decline(**call.arguments).reason, "declined")
            if call.tool == "ask_user":
                asked = AskUser(**call.arguments)
                return Finish(asked.question, "needs_clarification", options=asked.options[:3])
        except ValidationError as error:
            return replace(call, fault=argument_faults(error))
        return call

    async def decide(self, brief: Brief, trail: list[Step | Revision]) -> Call | Finish:
        if not trail or self._agent is None:
            self._agent, self._agent_has_seen = self._start(brief), 0
        for item in trail[self._agent_has_seen :]:
            if isinstance(item, Step):
                self._agent.record(*await asyncio.to_thread(self._outcome, item))
            else:
                self._agent.send_back(_faults_of(item))
        self._agent_has_seen = len(trail)
        return await self._next(self._agent)

    def _outcome(self, step: Step) -> list[str]:
        """In full, and for a context that is full."""
        workspace = self._run.workspace
        return [observation_for_model(workspace, step.observation, rows) for rows in (WHOLE_ROWS, SAMPLE_ROWS)]

    def _start(self, brief: Brief) -> Transcript:
        run = self._run
        tools = [tool_schema(tool.name, tool.arguments, tool.description) for tool in brief.tools.values()]
        if brief.agent == SINGLE_AGENT:
            return self._transcript(prompts.AGENT.format(steps=run.max_steps), brief.task, tools + ENDINGS, leads=True)
        role = {"name": brief.agent.replace("_", " "), "skill": SPECIALISTS[brief.agent].skill, "steps": run.max_steps}
        results = [result for exchange in run.history[-1:] for result in exchange.results]
        results += [step.observation.result for step in run.steps if step.observation.result]
        made = [f"{r.name}: {r.title} ({', '.join(column.name for column in r.columns[:14])})" for r in results[-6:]]
        request = [f"The user asked: {run.question}", f"Your task: {brief.task}"]
        if made:
            request += ["Results so far:", *made]
        return self._transcript(prompts.SPECIALIST.format(**role), "\n".join(request), tools, leads=False)

    async def route(self, trail: list[Delegation | Revision]) -> Delegate | Finish:
        run = self._run
        if self._supervisor is None:
            tools = [tool_schema("delegate", Handoff), *ENDINGS]
            own = [
                f"\n{tool.owner} also has {tool.name}: {tool.description}" for tool in run.tools.values() if tool.owner
            ]
            instructions = prompts.SUPERVISOR.format(steps=run.max_steps) + "".join(own)
            self._supervisor = self._transcript(instructions, run.question, tools, leads=True)
        for item in trail[self._supervisor_has_seen :]:
            if isinstance(item, Revision):
                self._supervisor.send_back(_faults_of(item))
            else:
                self._supervisor.record(*await asyncio.to_thread(self._report, item))
        self._supervisor_has_seen = len(trail)
        return await self._order(self._supervisor)

    async def _order(self, supervisor: Transcript) -> Delegate | Finish:
        bad_replies = 0
        while bad_replies < ROUTING_TRIES:
            call = await self._next(supervisor)
            if isinstance(call, Finish):
                return call
            fault = call.fault or "You have no data tools. Use delegate, or answer."
            if call.tool == "delegate" and not call.fault:
                try:
                    # A reply whose first call was bad has not been counted yet.
                    shares_step = call.shares_step and not bad_replies
                    return Delegate(**Handoff(**call.arguments).model_dump(), shares_step=shares_step)
                except ValidationError as error:
                    fault = argument_faults(error)
            supervisor.record(f"Error: {fault}")
            bad_replies += 0 if call.shares_step else 1
        raise ModelError(
            "The model could not route the question to a specialist. Use the single agent, or the guided protocol."
        )

    def _report(self, delegation: Delegation) -> list[str]:
        """With the real rows, so that the supervisor need not trust retyped figures. In full, and shorter."""
        run = self._run
        steps, self._reported_steps = run.steps[self._reported_steps :], len(run.steps)
        results = [step.observation.result for step in steps if step.observation.result and not step.observation.chart]
        return [
            delegation.report
            + "".join(f"\n{r.name}:\n{preview_of(run.workspace, r, rows)}" for r in results[-REPORTED_RESULTS:])
            for rows in (WHOLE_ROWS, SAMPLE_ROWS)
        ]
