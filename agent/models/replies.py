"""Offer tools to a model, and read its reply as words or calls."""

import json
import re
from typing import Any

from langchain.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from ..run import Call
from .model import was_cut_off


def tool_schema(name: str, arguments: type[BaseModel], description: str = "") -> dict[str, Any]:
    schema = convert_to_openai_tool(arguments)
    schema["function"] |= {"name": name, "description": description or arguments.__doc__}
    return schema


def argument_faults(error: ValidationError) -> str:
    return "Bad arguments. " + "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()
    )


def spoken(reply: AIMessage) -> str:
    return re.sub(r"(?s)<think>.*?(</think>|$)", "", reply.text).strip()


def calls_in(reply: AIMessage) -> list[Call]:
    text = spoken(reply)
    thought = text or str(reply.additional_kwargs.get("reasoning_content", ""))[-600:]
    if was_cut_off(reply):
        # The client repairs half-written arguments, which must not run as if they were whole.
        return [Call("reply", {}, fault="The reply was cut off at the length limit. Try again, more briefly.")]
    calls = [Call(call["name"], call["args"], thought * (not at)) for at, call in enumerate(reply.tool_calls)]
    for call in reply.invalid_tool_calls:
        calls.append(
            Call(
                call["name"] or "unknown",
                {},
                thought,
                f"The arguments were not valid JSON: {(call['args'] or '')[:200]}",
            )
        )
    if not calls and (written := re.search(r'(?s)\{\s*"name"\s*:.*"(arguments|parameters)"\s*:.*\}', text)):
        try:
            request = json.loads(written[0])
            return [
                Call(
                    str(request["name"]),
                    dict(request[written[1]]),
                    text[: written.start()].strip(" \n`[").removesuffix("<tool_call>"),
                )
            ]
        except (ValueError, TypeError, KeyError):
            return [
                Call("unknown", {}, fault="That tool call was not valid JSON. Make one call, with valid arguments.")
            ]
    return calls or ([] if text else [Call("reply", {}, fault="The reply was empty. Call a tool, or give the answer.")])
