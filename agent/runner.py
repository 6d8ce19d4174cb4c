"""Answer one request: settle what a model may see and use, and choose the graph."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from langsmith import tracing_context

from tabletrace.tools import TOOLS, Tool
from tabletrace.workspace import QueryError, Workspace, model_view

from .answers.concluding import conclude
from .definitions import define, definition_request
from .events import Answer, Event, Mode
from .graphs.react import run_agent
from .graphs.supervisor import run_team
from .graphs.team import owner_of
from .models.model import Model
from .plan import Plan
from .reading import Reading
from .reasoners.choice import is_left_to_builtin, reasoner_for
from .reasoners.program import QueryReasoner
from .run import SINGLE_AGENT, Brief, Exchange, Run

CLEANING_WORDS = re.compile(
    r"(?i)\b(clean\w*|de-?dup\w*|remove|drop|delete|fill|replace|impute|merge|unify|standardi[sz]e|cap|convert"
    r"|unpivot|melt|into rows|(add|create|new) .*column|change .*type|fix)\b"
)


@dataclass(frozen=True)
class Request:
    question: str
    mode: Mode
    max_steps: int
    history: list[Exchange] = field(default_factory=list)
    own_tools: dict[str, Tool[Any]] = field(default_factory=dict)
    reading: Reading | None = None
    """Given outright, so that nothing has to be read."""
    draft_only: bool = False
    """In plan mode, stop once there is a plan."""
    plan: Plan | None = None
    done: list[Event] = field(default_factory=list)
    """The events of the plan's steps that have been run already."""


async def answer_question(
    workspace: Workspace, request: Request, model: Model | None, emit: Callable[[Event], None]
) -> Answer:
    question, direct = request.question, request.mode in ("single", "supervisor")
    if direct and not request.reading and (definition := definition_request(question)):
        return await asyncio.to_thread(_define, workspace, *definition)
    # Nothing is cleaned unasked, whatever a model or a cell's text may suggest.
    may_clean = direct and bool(CLEANING_WORDS.search(question))
    if model and workspace.privacy.withholds:
        if direct and is_left_to_builtin(question):
            model = None
        else:
            workspace, may_clean = model_view(workspace), False
    if not workspace.tables:
        return Answer(status="declined", text="Every column is hidden from the model. Show some on the Data page.")
    tools = {name: tool for name, tool in TOOLS.items() if name != "clean" or may_clean} | request.own_tools
    run = Run(workspace, question, request.history, tools, request.max_steps, emit)
    # Variables in the environment could otherwise send every prompt to LangSmith.
    with tracing_context(enabled=False):
        return await _in_mode(run, request, model)


async def _in_mode(run: Run, request: Request, model: Model | None) -> Answer:
    if request.mode == "plan":
        from .graphs.planning.execution import run_plan

        return await run_plan(run, model, request.plan, request.done, request.draft_only)
    if request.mode == "code":
        from .graphs.code import run_code

        return await run_code(run, model)
    given = request.reading
    reasoner = QueryReasoner(run, given) if given else await asyncio.to_thread(reasoner_for, run, model)
    if request.mode == "supervisor":
        return await asyncio.to_thread(conclude, run, await run_team(run, reasoner), owner_of("chart"))
    finish = await run_agent(run, reasoner, Brief(SINGLE_AGENT, run.question, run.tools))
    return await asyncio.to_thread(conclude, run, finish)


def _define(workspace: Workspace, name: str, meaning: str) -> Answer:
    try:
        return Answer(status="answered", text=f"From now on, “{name}” means {define(workspace, name, meaning)}.")
    except QueryError as error:
        return Answer(status="declined", text=str(error))
