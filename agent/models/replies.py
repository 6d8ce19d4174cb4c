"""Offer tools to a model, and read its reply as words or calls."""

import json
import re
from dataclasses import replace
from typing import Any

from langchain.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from ..run import Call
from .model import was_cut_off
from .writing import without_thinking

PARALLEL_CALLS = 12
TOO_MANY = f"Only {PARALLEL_CALLS} calls of one reply are run."
WRITTEN_CALL = re.compile(r'(?s)\{\s*"name"\s*:.*"(arguments|parameters)"\s*:.*\}')
EMPTY = "The reply was empty. Call a tool, or give the answer."


def tool_schema(name: str, arguments: type[BaseModel], description: str = "") -> dict[str, Any]:
    schema = convert_to_openai_tool(arguments)
    schema["function"] |= {"name": name, "description": description or arguments.__doc__}
    # A call with an unknown argument is told which ones there are.
    schema["function"]["parameters"].pop("additionalProperties", None)
    for field in schema["function"]["parameters"]["properties"].values():
        # Every request pays for these, and they say nothing.
        if field.get("default") in ("", [], (), False, "auto", "none", *field.get("enum", [])[:1]):
            del field["default"]
        if field.get("minimum") == 0:
            del field["minimum"]
    return schema


def argument_faults(error: ValidationError) -> str:
    return "Bad arguments. " + "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()
    )


def spoken(reply: AIMessage) -> str:
    return without_thinking(reply.text)


def call_ids(reply: AIMessage) -> list[str]:
    """In the order of `calls_in`. The calls of a reply that was cut off do not count."""
    return [] if was_cut_off(reply) else [call["id"] or "" for call in (*reply.tool_calls, *reply.invalid_tool_calls)]


def calls_in(reply: AIMessage) -> list[Call]:
    text = spoken(reply)
    if was_cut_off(reply):
        return [Call("reply", {}, fault="The reply was cut off, as it ran too long. Call a tool, or answer briefly.")]
    calls = [Call(call["name"], call["args"]) for call in reply.tool_calls]
    calls += [
        Call(call["name"] or "unknown", {}, fault=f"The arguments were not valid JSON: {(call['args'] or '')[:200]}")
        for call in reply.invalid_tool_calls
    ]
    if not calls:
        return _written_calls(text) if text else [Call("reply", {}, fault=EMPTY)]
    thought = text or str(reply.additional_kwargs.get("reasoning_content", ""))[-600:]
    return [
        replace(calls[0], thought=thought),
        *(replace(call, shares_step=True) for call in calls[1:PARALLEL_CALLS]),
        *(replace(call, shares_step=True, fault=TOO_MANY) for call in calls[PARALLEL_CALLS:]),
    ]


def words_after_call(reply: AIMessage) -> str:
    written = None if reply.tool_calls else WRITTEN_CALL.search(spoken(reply))
    return written.string[written.end() :].strip(" \n`]").removeprefix("</tool_call>").strip() if written else ""


def _written_calls(text: str) -> list[Call]:
    """A call that the server passed on as words."""
    if not (written := WRITTEN_CALL.search(text)):
        return []
    thought = text[: written.start()].strip(" \n`[").removesuffix("<tool_call>")
    try:
        request = json.loads(written[0])
        return [Call(str(request["name"]), dict(request[written[1]]), thought)]
    except (ValueError, TypeError, KeyError):
        return [Call("unknown", {}, fault="That tool call was not valid JSON. Make one call, with valid arguments.")]
