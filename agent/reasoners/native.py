"""The reasoner for models that call tools themselves."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from pydantic import BaseModel, Field, ValidationError

from tabletrace.tools import Texts

from ..events import Revision
from ..graphs.team import SPECIALISTS
from ..models import prompts
from ..models.briefing import definitions_for, observation_for_model, preview_of, schema_for
from ..models.model import Model, ModelError
from ..models.replies import argument_faults, calls_in, spoken, tool_schema
from ..run import SINGLE_AGENT, Brief, Call, Delegate, Delegation, Finish, Run, Step

EARLIER_TURNS = 4
ROUTING_TRIES = 3
REPORT_ROWS = 12


class Decline(BaseModel):
    """Say that the data cannot answer the question."""

    reason: str = Field(description="What is missing from the data.")


class AskUser(BaseModel):
    """Ask which of several readings the user means."""

    question: str
    options: Texts = Field([], description="Two or three complete questions, one for each reading.")


class Handoff(BaseModel):
    """Give a task to one specialist."""

    specialist: Literal["segment_analyst", "statistics_analyst", "chart_designer"]
    task: str
    reason: str = Field(description="Why this specialist, and why now.")


ENDINGS = [tool_schema("decline", Decline), tool_schema("ask_user", AskUser)]


@dataclass
class _Dialogue:
    """One agent's messages. Each tool call is sent back with its result before the next is taken."""

    system: SystemMessage
    earlier: list[AnyMessage]
    messages: list[AnyMessage]
    tools: list[dict[str, Any]]
    waiting: deque[Call] = field(default_factory=deque)
    seen: int = 0

    def record(self, call: Call, outcome: str) -> None:
        identity = f"call_{uuid4().hex[:12]}"
        request = ToolCall(name=re.sub(r"[^\w-]", "_", call.tool)[:60] or "unknown", args=call.arguments, id=identity)
        self.messages += [AIMessage(call.thought, tool_calls=[request]), ToolMessage(outcome, tool_call_id=identity)]

    def send_back(self, revision: Revision) -> None:
        faults = "\n".join(f"- {fault}" for fault in revision.faults)
        self.messages += [AIMessage(revision.draft), HumanMessage(prompts.REVISE.format(faults=faults))]


class NativeReasoner:
    def __init__(self, run: Run, model: Model) -> None:
        self._run, self._model = run, model
        earlier = " ".join(exchange.question for exchange in run.history[-1:])
        schema = schema_for(run.workspace, f"{run.question} {earlier}", formulas=True)
        self._data = "\n".join(filter(None, [schema, definitions_for(run.workspace), run.context]))
        self._agent: _Dialogue | None = None
        self._supervisor: _Dialogue | None = None
        self._last_order = Call("", {})
        self._reported_steps = 0

    def _dialogue(self, instructions: str, request: str, tools: list[dict[str, Any]], leads: bool) -> _Dialogue:
        earlier: list[AnyMessage] = []
        for exchange in self._run.history[-EARLIER_TURNS:] if leads else []:
            made = "".join(
                f"\n[{result.name}: {' '.join(result.sql.split())[:400]}]" for result in exchange.results[-3:]
            )
            earlier += [HumanMessage(exchange.question), AIMessage(exchange.answer[:1000] + made)]
        system = SystemMessage(f"{instructions}\n\n{self._data}")
        return _Dialogue(system, earlier, [HumanMessage(request)], tools)

    async def _next(self, dialogue: _Dialogue) -> Call | Finish:
        if not dialogue.waiting:
            while dialogue.earlier and not self._model.fits(
                [dialogue.system, *dialogue.earlier, *dialogue.messages], dialogue.tools
            ):
                del dialogue.earlier[:2]
            messages = [dialogue.system, *dialogue.earlier, *dialogue.messages]
            reply = await self._model.complete(messages, self._run.emit, dialogue.tools)
            dialogue.waiting.extend(calls_in(reply))
            if not dialogue.waiting:
                return Finish(spoken(reply))
        call = dialogue.waiting.popleft()
        try:
            if call.tool == "decline" and not call.fault:
                return Finish(Decline(**call.arguments).reason, "declined")
            if call.tool == "ask_user" and not call.fault:
                asked = AskUser(**call.arguments)
                return Finish(asked.question, "needs_clarification", options=asked.options[:3])
        except ValidationError as error:
            return Call(call.tool, call.arguments, call.thought, argument_faults(error))
        return call

    async def decide(self, brief: Brief, trail: list[Step | Revision]) -> Call | Finish:
        if not trail or self._agent is None:
            self._agent = self._start(brief)
        for item in trail[self._agent.seen :]:
            if isinstance(item, Step):
                self._agent.record(item.call, observation_for_model(item.observation))
            else:
                self._agent.send_back(item)
        self._agent.seen = len(trail)
        return await self._next(self._agent)

    def _start(self, brief: Brief) -> _Dialogue:
        run, tools = (
            self._run,
            [tool_schema(tool.name, tool.arguments, tool.description) for tool in brief.tools.values()],
        )
        if brief.agent == SINGLE_AGENT:
            return self._dialogue(prompts.AGENT.format(steps=run.max_steps), brief.task, tools + ENDINGS, leads=True)
        role = {"name": brief.agent.replace("_", " "), "skill": SPECIALISTS[brief.agent].skill, "steps": run.max_steps}
        results = [*(result for exchange in run.history[-1:] for result in exchange.results)]
        results += [step.observation.result for step in run.steps if step.observation.result]
        made = [f"{r.name}: {r.title} ({', '.join(column.name for column in r.columns[:14])})" for r in results[-6:]]
        request = "\n".join(
            [f"The user asked: {run.question}", f"Your task: {brief.task}", *["Results so far:"] * bool(made), *made]
        )
        return self._dialogue(prompts.SPECIALIST.format(**role), request, tools, leads=False)

    async def route(self, trail: list[Delegation | Revision]) -> Delegate | Finish:
        run = self._run
        if self._supervisor is None:
            tools = [tool_schema("delegate", Handoff), *ENDINGS]
            own = [
                f"\n{tool.owner} also has {tool.name}: {tool.description}" for tool in run.tools.values() if tool.owner
            ]
            instructions = prompts.SUPERVISOR.format(steps=run.max_steps) + "".join(own)
            self._supervisor = self._dialogue(instructions, run.question, tools, leads=True)
        for item in trail[self._supervisor.seen :]:
            if isinstance(item, Revision):
                self._supervisor.send_back(item)
            else:
                self._supervisor.record(self._last_order, item.report + self._latest_result())
        self._supervisor.seen = len(trail)
        for _ in range(ROUTING_TRIES):
            call = await self._next(self._supervisor)
            if isinstance(call, Finish):
                return call
            fault = call.fault or "You have no data tools. Use delegate, or answer." * (call.tool != "delegate")
            try:
                if not fault:
                    self._last_order = call
                    return Delegate(**Handoff(**call.arguments).model_dump())
            except ValidationError as error:
                fault = argument_faults(error)
            self._supervisor.record(call, f"Error: {fault}")
        raise ModelError(
            "The model could not route the question to a specialist. Use the single agent, or the guided protocol."
        )

    def _latest_result(self) -> str:
        """A few real rows with each report, so that the supervisor need not trust retyped figures."""
        steps, self._reported_steps = self._run.steps[self._reported_steps :], len(self._run.steps)
        results = [step.observation.result for step in steps if step.observation.result and not step.observation.chart]
        return (
            f"\n{results[-1].name}:\n{preview_of(results[-1], REPORT_ROWS)}"
            if results and results[-1].rows <= 200
            else ""
        )
