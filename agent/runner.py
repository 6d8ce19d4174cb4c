"""Answer one question: choose the reasoner and the graph, add an obvious chart, and check the result."""

import asyncio
import re
import time
from collections.abc import Callable

from langsmith import tracing_context

from tabletrace.tools import TOOLS, obvious_chart
from tabletrace.workspace import QueryError, Workspace

from .builtin import BuiltinReasoner
from .checks import verdict
from .decisions import SINGLE_AGENT, Brief, Exchange, Reasoner, Run
from .definitions import define, definition_request
from .events import Action, Answer, Event, Mode, Observation, Thought
from .model import Model
from .react import run_agent
from .supervisor import run_team
from .team import owner_of

CLEANING_WORDS = re.compile(
    r"(?i)\b(clean\w*|de-?dup\w*|remove|drop|delete|fill|replace|impute|merge|unify|standardi[sz]e|cap|convert"
    r"|unpivot|melt|into rows|(add|create|new) .*column|change .*type|fix)\b"
)


def _reasoner(run: Run, model: Model | None) -> Reasoner:
    if model is None:
        return BuiltinReasoner(run)
    from .guided import GuidedReasoner
    from .native import NativeReasoner

    return NativeReasoner(run, model) if model.protocol == "native" else GuidedReasoner(run, model)


async def answer_question(
    workspace: Workspace,
    question: str,
    mode: Mode,
    model: Model | None,
    history: list[Exchange],
    max_steps: int,
    emit: Callable[[Event], None],
) -> Answer:
    if request := definition_request(question):
        return await asyncio.to_thread(_define, workspace, *request)
    # Nothing is cleaned unasked, whatever a model or a cell's text may suggest.
    tools = {name: tool for name, tool in TOOLS.items() if name != "clean" or CLEANING_WORDS.search(question)}
    run = Run(workspace, question, history, tools, max_steps, emit)
    reasoner = await asyncio.to_thread(_reasoner, run, model)
    # Variables in the environment could otherwise send every prompt to LangSmith.
    with tracing_context(enabled=False):
        if mode == "supervisor":
            finish = await run_team(run, reasoner)
        else:
            finish = await run_agent(run, reasoner, Brief(SINGLE_AGENT, question, tools))
    answer = await asyncio.to_thread(verdict, run, finish)
    if answer.results and not any(step.observation.chart for step in run.steps):
        await asyncio.to_thread(
            _add_obvious_chart, run, answer.results, owner_of("chart") if mode == "supervisor" else SINGLE_AGENT
        )
    return answer


def _define(workspace: Workspace, name: str, meaning: str) -> Answer:
    try:
        return Answer(status="answered", text=f"From now on, “{name}” means {define(workspace, name, meaning)}.")
    except QueryError as error:
        return Answer(status="declined", text=str(error))


def _add_obvious_chart(run: Run, results: list[str], agent: str) -> None:
    for step in reversed(run.steps):
        result = step.observation.result
        if (
            result
            and result.name in results
            and (arguments := obvious_chart(step.call.tool, step.call.arguments, result))
        ):
            started = time.perf_counter()
            try:
                outcome = TOOLS["chart"].call(run.workspace, arguments)
            except QueryError:
                # Nobody asked for it, so a chart that cannot be drawn is no failure.
                return
            run.emit(Thought(agent=agent, text="This result has an obvious picture."))
            run.emit(Action(agent=agent, tool="chart", arguments=arguments))
            seconds = time.perf_counter() - started
            run.emit(
                Observation(
                    agent=agent, summary=outcome.summary, result=outcome.result, chart=outcome.chart, seconds=seconds
                )
            )
            return
