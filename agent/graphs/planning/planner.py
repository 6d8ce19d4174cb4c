"""A model's part in planning: the first plan, and one revision after a failed step."""

import asyncio
import re
from typing import TypeVar

from langchain.messages import AnyMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field, ValidationError

from ...events import Thought
from ...models import prompts
from ...models.briefing import definitions_for, schema_for
from ...models.model import Model
from ...models.replies import argument_faults, calls_in, spoken, tool_schema
from ...plan import MAX_STEPS, Phase, Plan
from ...reader import mentions_in
from ...reasoners.choice import calls_tools
from ...run import Run
from .focus import Focus
from .outline import outline

Operation = TypeVar("Operation", bound=BaseModel)


class NewStep(BaseModel):
    title: str
    objective: str = Field(min_length=3, description="What the step must find out.")
    phase: Phase = "analyse"


class CreatePlan(BaseModel):
    """Create the plan."""

    title: str
    steps: list[NewStep] = Field(min_length=3, max_length=7)


class UpdatePlan(BaseModel):
    """Replace the steps that have not been run."""

    steps: list[NewStep] = Field(max_length=5)


def _opening(run: Run, instructions: str, request: str) -> list[AnyMessage]:
    data = [schema_for(run.shown, run.question), definitions_for(run.shown)]
    return [SystemMessage("\n\n".join([instructions, *data]).strip()), HumanMessage(request)]


async def _ask_for(
    run: Run, model: Model, name: str, kind: type[Operation], messages: list[AnyMessage]
) -> Operation | str:
    """The operation, or what was wrong with the reply."""
    reply = await model.complete(messages, run.emit, [tool_schema(name, kind)])
    call = next((call for call in calls_in(reply) if call.tool == name), None)
    try:
        return (call.fault or kind(**call.arguments)) if call else f"Call {name}."
    except ValidationError as error:
        return argument_faults(error)


def _with_steps(plan: Plan, steps: list[NewStep]) -> Plan:
    for step in [step for step in steps if step.objective.strip()][: MAX_STEPS - len(plan.steps)]:
        plan = plan.add(step.objective, step.title, step.phase)
    return plan


async def plan_by_model(run: Run, model: Model, focus: Focus, questions: list[str]) -> Plan:
    goal = f"Goal: {run.question}"
    if not calls_tools(run, model):
        reply = spoken(await model.complete(_opening(run, prompts.QUESTIONS, goal), run.emit))
        questions = list(dict.fromkeys(questions + await asyncio.to_thread(_usable_questions, run, reply)))[:2]
        return await asyncio.to_thread(outline, run.workspace, run.question, focus, questions)
    messages = _opening(run, prompts.PLANNER, goal)
    for _ in range(2):
        created = await _ask_for(run, model, "create_plan", CreatePlan, messages)
        if isinstance(created, CreatePlan):
            return _with_steps(Plan(title=created.title, goal=run.question), created.steps)
        messages = [*messages[:1], HumanMessage(f"{goal}\nYour last plan was refused. {created}")]
    run.emit(Thought(agent="planner", text="The model wrote no valid plan, so this one comes from the data's profile."))
    return await asyncio.to_thread(outline, run.workspace, run.question, focus, questions)


def _usable_questions(run: Run, reply: str) -> list[str]:
    """Those whose every word is about this data. A small model also asks about columns that it imagines."""
    lines = [re.sub(r"^\W*\d*\W*", "", line).strip() for line in reply.splitlines() if line.rstrip().endswith("?")]
    found = ((line, mentions_in(run.workspace, line)) for line in lines[:5])
    return [line for line, named in found if named.columns and not named.unplaced and "beyond_data" not in named.kinds]


async def revised(run: Run, model: Model, plan: Plan, state: str) -> Plan:
    update = await _ask_for(run, model, "update_plan", UpdatePlan, _opening(run, prompts.REPLAN, state))
    if isinstance(update, UpdatePlan):
        kept = tuple(step for step in plan.steps if step not in plan.open_steps)
        plan = _with_steps(plan.model_copy(update={"steps": kept}), update.steps)
        run.emit(Thought(agent="planner", text="A step failed, so I have revised the rest of the plan."))
    return plan.model_copy(update={"revised": True})
