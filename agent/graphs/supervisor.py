"""The supervisor graph. It has no data tools: it hands tasks to specialists, each a ReAct agent, and answers."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from ..events import Handoff, Report, Revision
from ..run import SUPERVISOR, Brief, Delegate, Delegation, Finish, Reasoner, Run
from .moves import LAST_CALL, Mover, out_of_steps
from .react import run_agent
from .team import SPECIALISTS, tools_of


@dataclass(frozen=True)
class Team:
    run: Run
    reasoner: Reasoner


class State(TypedDict):
    trail: list[Delegation | Revision]
    decision: Delegate | Finish | None


async def supervise(state: State, runtime: Runtime[Team]) -> State:
    run = runtime.context.run
    mover: Mover[Delegate, Delegation] = Mover(
        run,
        SUPERVISOR,
        runtime.context.reasoner.route,
        order_of=lambda delegation: delegation.order,
        not_run=lambda order: Delegation(order, LAST_CALL),
        unfinished=out_of_steps(run.max_steps, "hand-offs"),
    )
    trail = list(state["trail"])
    return {"decision": await mover.next(trail), "trail": trail}


async def specialist(state: State, runtime: Runtime[Team]) -> State:
    run, order = runtime.context.run, state["decision"]
    assert isinstance(order, Delegate)
    run.emit(Handoff(to=order.specialist, task=order.task, reason=order.reason))
    brief = Brief(order.specialist, order.task, tools_of(order.specialist, run.tools))
    finish = await run_agent(run, runtime.context.reasoner, brief)
    run.emit(Report(agent=order.specialist, text=finish.text))
    return {"trail": [*state["trail"], Delegation(order, finish.text)], "decision": None}


def _next(state: State) -> str:
    return state["decision"].specialist if isinstance(state["decision"], Delegate) else END


@cache
def _graph() -> CompiledStateGraph[State, Team, State, State]:
    graph = StateGraph(State, context_schema=Team)
    graph.add_node(SUPERVISOR, supervise)
    graph.add_edge(START, SUPERVISOR)
    graph.add_conditional_edges(SUPERVISOR, _next, [*SPECIALISTS, END])
    for name in SPECIALISTS:
        graph.add_node(name, specialist)
        graph.add_edge(name, SUPERVISOR)
    return graph.compile()


async def run_team(run: Run, reasoner: Reasoner) -> Finish:
    start: State = {"trail": [], "decision": None}
    end: dict[str, Any] = await _graph().ainvoke(start, context=Team(run, reasoner))
    assert isinstance(end["decision"], Finish)
    return end["decision"]
