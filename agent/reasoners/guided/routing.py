"""A small model as the supervisor: it picks a specialist from a fixed list, and says why."""

import json
import re
from dataclasses import replace

from langchain.messages import AnyMessage, HumanMessage, SystemMessage

from ...graphs.team import SPECIALISTS, tools_of
from ...models.model import Model, ModelError
from ...run import Call, Delegate, Run

CHOICE = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "specialist": {"type": "string", "enum": list(SPECIALISTS)}},
    "required": ["reason", "specialist"],
    "additionalProperties": False,
}
INSTRUCTIONS = "\n".join(
    [
        "Choose the specialist for the next step. Reply in JSON, with a short reason and the specialist.",
        *(
            f"{name}: {specialist.skill}. Tools: {', '.join(specialist.owns)}."
            for name, specialist in SPECIALISTS.items()
        ),
    ]
)


async def routed(run: Run, model: Model, call: Call, usual: Delegate) -> Delegate:
    """`usual` is the owner of the call's tool. It stands where the model names nobody who can make the call."""
    # The words of a step can quote cells.
    step = usual.task.removeprefix("Program: ") if run.shown is run.workspace else f"Use the {call.tool} tool."
    messages: list[AnyMessage] = [
        SystemMessage(INSTRUCTIONS),
        HumanMessage(f"Question: {run.question}\nNext step: {step}"),
    ]
    try:
        text = (await model.complete(messages, run.emit, form=CHOICE)).text
    except ModelError as error:
        return replace(usual, reason=f"Program: the model did not answer. {error} {usual.reason}")
    named = re.findall("|".join(SPECIALISTS), text)
    reason = re.search(r'"reason"\s*:\s*("(?:[^"\\]|\\["\\n])*")', text)
    if not named:
        return replace(usual, reason=f"Program: the model named no specialist. {usual.reason}")
    if call.tool not in tools_of(named[-1], run.tools):
        return replace(usual, reason=f"Program: the model chose {named[-1]}, who lacks the tool. {usual.reason}")
    why = json.loads(reason[1], strict=False) if reason else "It gave no reason."
    return replace(usual, specialist=named[-1], reason=f"Model: {why}")
