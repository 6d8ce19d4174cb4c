"""ChatOpenAI, made to keep the contracts of the servers that speak its protocol."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

import openai
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import PrivateAttr

from .failures import ErrorInReply
from .model import BrokeOff
from .received import Json, Received

RECEIVED = "received"
DISPENSABLE = ("stream_options", "temperature", "response_format", "stream")


class CompatibleChat(ChatOpenAI):
    """ChatOpenAI drops the fields that it does not know, and streamed calls that have no index."""

    _refused: set[str] = PrivateAttr(default_factory=set)

    def _get_request_payload(self, input_: Any, *, stop: list[str] | None = None, **kwargs: Any) -> Json:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        if "messages" in payload:
            pairs = zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True)
            payload["messages"] = [message.additional_kwargs.get(RECEIVED, rebuilt) for message, rebuilt in pairs]
        else:
            # With nothing stored at OpenAI, this is the only way to hand the reasoning back.
            payload["include"] = ["reasoning.encrypted_content"]
        return {name: value for name, value in payload.items() if name not in self._refused}

    async def _astream(self, messages: list[BaseMessage], *_: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        """A parameter that the server refuses is left out from then on."""
        while True:
            send = self._responses if self._use_responses_api(kwargs) else self._completion
            left_out = set(self._refused)
            try:
                async for piece in send(messages, **kwargs):
                    yield ChatGenerationChunk(message=piece)
                return
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                said = "" if "failed_generation" in str(error) else str(error).lower()
                named = [name for name in DISPENSABLE if name not in left_out and re.search(rf"\b{name}\b", said)]
                if not named:
                    raise
                self._refused |= {"stream", "stream_options"} if named[0] == "stream" else {named[0]}

    async def _responses(self, messages: list[BaseMessage], **kwargs: Any) -> AsyncIterator[Any]:
        if "stream" in self._refused:
            reply = (await self._agenerate(messages, **kwargs)).generations[0].message
            assert isinstance(reply, AIMessage)
            yield AIMessageChunk(**reply.model_dump(exclude={"type"}))
        else:
            async for chunk in super()._astream(messages, **kwargs):
                yield chunk.message

    async def _completion(self, messages: list[BaseMessage], **kwargs: Any) -> AsyncIterator[Any]:
        kwargs.pop("run_manager", None)
        payload = self._get_request_payload(messages, **kwargs, stream=True, stream_options={"include_usage": True})
        received, ending = Received(), ""
        usage: Json = {}
        async with self.async_client.with_streaming_response.create(**payload) as response:
            async for body in _bodies(response):
                if body is None:
                    ending = ending or "stop"
                    break
                choice = (body.get("choices") or [{}])[0]
                if error := body.get("error") or choice.get("error"):
                    raise ErrorInReply(error)
                ending, usage = choice.get("finish_reason") or ending, body.get("usage") or usage
                text, reasoning = received.add(choice.get("delta") or choice.get("message") or {})
                yield AIMessageChunk(content=text, additional_kwargs={"reasoning_content": reasoning})
        if ending in ("", "error"):
            raise BrokeOff
        yield _last_piece(received, ending, usage)


async def _bodies(response: Any) -> AsyncIterator[Json | None]:
    """Each piece, then None for a proper end. A server that cannot stream sends one piece, as plain JSON."""
    plain = []
    async for line in response.iter_lines():
        if not line.startswith("data:"):
            plain.append(line)
        elif data := line.removeprefix("data:").strip():
            yield None if data == "[DONE]" else _parsed(data)
    if (whole := "\n".join(plain).strip()).startswith("{"):
        yield _parsed(whole)
        yield None
    elif whole.startswith("<"):
        raise ValueError("It sent a web page in place of a reply. The address usually ends in /v1")


def _parsed(text: str) -> Json:
    try:
        return dict(json.loads(text))
    except ValueError as error:
        raise BrokeOff from error


def _last_piece(received: Received, ending: str, usage: Json) -> AIMessageChunk:
    read, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    calls = [
        tool_call_chunk(
            name=call["function"].get("name"), args=call["function"].get("arguments"), id=call["id"], index=at
        )
        for at, call in enumerate(received.calls())
    ]
    return AIMessageChunk(
        content="",
        tool_call_chunks=calls,
        additional_kwargs={RECEIVED: received.message(), "refusal": received.refusal},
        response_metadata={"finish_reason": ending},
        usage_metadata=UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written),
    )
