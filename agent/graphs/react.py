"""The ReAct graph: one node asks the reasoner what to do, the other does it."""

import asyncio
import time
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from tabletrace.tools import Outcome
from tabletrace.workspace import QueryError

from ..events import Action, Observation, Revision, Thought
from ..run import SINGLE_AGENT, Brief, Call, Decider, Finish, Run, Step
from .moves import LAST_CALL, Mover, out_of_steps
from .sources import note_copy, on_copies


@dataclass(frozen=True)
class Agent:
    run: Run
    reasoner: Decider
    brief: Brief


class State(TypedDict):
    trail: list[Step | Revision]
    decision: Call | Finish | None


async def think(state: State, runtime: Runtime[Agent]) -> State:
    run, reasoner, brief = runtime.context.run, runtime.context.reasoner, runtime.context.brief
    mover: Mover[Call, Step] = Mover(
        run,
        brief.agent,
        partial(reasoner.decide, brief),
        order_of=lambda step: step.call,
        not_run=lambda call: Step(call, Observation(agent=brief.agent, summary=LAST_CALL, failed=True)),
        unfinished=out_of_steps(run.max_steps, "steps", adjustable=run.checks_fit),
        is_checked=brief.agent == SINGLE_AGENT,
    )
    trail = list(state["trail"])
    return {"decision": await mover.next(trail), "trail": trail}


async def act(state: State, runtime: Runtime[Agent]) -> State:
    call = state["decision"]
    assert isinstance(call, Call)
    step = await take_step(runtime.context.run, runtime.context.brief, call, state["trail"])
    return {"trail": [*state["trail"], step], "decision": None}


async def take_step(run: Run, brief: Brief, call: Call, trail: list[Step | Revision]) -> Step:
    if call.thought:
        run.emit(Thought(agent=brief.agent, text=call.thought))
    arguments = on_copies(run, call)
    run.emit(Action(agent=brief.agent, tool=call.tool, arguments=arguments))
    started = time.perf_counter()
    try:
        _refuse_bad_call(brief, call, trail)
        outcome = await asyncio.to_thread(brief.tools[call.tool].call, run.workspace, arguments)
    except QueryError as error:
        outcome = Outcome(str(error), failed=True)
    step = Step(call, observed(brief.agent, outcome, time.perf_counter() - started))
    run.emit(step.observation)
    run.steps.append(step)
    note_copy(run.copies, call.tool, outcome.result)
    for tool, given, handed in outcome.handed_back:
        run.emit(Action(agent=brief.agent, tool=tool, arguments=given))
        run.steps.append(Step(Call(tool, given), observed(brief.agent, handed, 0)))
        run.emit(run.steps[-1].observation)
    return step


def observed(agent: str, outcome: Outcome, seconds: float) -> Observation:
    fields = {name: getattr(outcome, name) for name in ("summary", "failed", "result", "chart", "output", "writeup")}
    return Observation(agent=agent, seconds=seconds, **fields)


def _refuse_bad_call(brief: Brief, call: Call, trail: list[Step | Revision]) -> None:
    if call.fault:
        raise QueryError(call.fault)
    if call.tool not in brief.tools:
        raise QueryError(f"There is no tool {call.tool!r} here. The tools are: {', '.join(brief.tools)}.")
    for step in trail:
        if (
            isinstance(step, Step)
            and not step.call.fault
            and (step.call.tool, step.call.arguments) == (call.tool, call.arguments)
        ):
            result = step.observation.result
            outcome = f"Its result is {result.name}: use that, or answer now." if result else step.observation.summary
            raise QueryError(f"This exact call was made already. {outcome}")


@cache
def _graph() -> CompiledStateGraph[State, Agent, State, State]:
    graph = StateGraph(State, context_schema=Agent)
    graph.add_node("think", think)
    graph.add_node("act", act)
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", lambda state: "act" if isinstance(state["decision"], Call) else END)
    graph.add_edge("act", "think")
    return graph.compile()


async def run_agent(run: Run, reasoner: Decider, brief: Brief) -> Finish:
    start: State = {"trail": [], "decision": None}
    end: dict[str, Any] = await _graph().ainvoke(start, context=Agent(run, reasoner, brief))
    assert isinstance(end["decision"], Finish)
    return end["decision"]
