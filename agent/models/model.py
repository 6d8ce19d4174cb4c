"""A chat model behind one call, whichever provider serves it."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from langsmith import tracing_context

from tabletrace.workspace import TabletraceError, clipped

from ..events import Event, ModelCall
from .writing import Writing, current_watcher, is_looping, without_thinking, written_so_far

if TYPE_CHECKING:
    from langchain.chat_models import BaseChatModel
    from langchain.messages import AIMessage, AnyMessage

CHARACTERS_A_TOKEN = 3
REPLY_TOKENS = 700
SMALL_BELOW = 7e9
RETRY_PAUSES = (1.0, 4.0)
LONGEST_PAUSE = 60
"""A server that asks for longer gets no second try."""
FILTERED = (
    "The provider's content filter stopped this. Reword the question, hide columns of free text on the Data page,"
    " or choose another model."
)


class ModelError(TabletraceError):
    """A model call failed. The message names the cause and the remedy."""

    def __init__(self, message: str, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


class ToolsUnsupported(ModelError):
    pass


class BrokeOff(Exception):
    """A reply that stopped with no word of its end, and so only looks whole."""


@dataclass
class Model:
    chat: "BaseChatModel"
    protocol: Literal["native", "guided"]
    explain: Callable[[Exception], ModelError]
    context_tokens: int | None = None
    """Set where the server would cut a long prompt rather than refuse it."""
    timeout: float | None = None
    """For a whole call, its retries included."""
    streams: bool = False
    roomier: "BaseChatModel | None" = None
    """The same model with a higher cap on its reply, for one that turns out to think first."""
    constrained: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """The options that hold a reply to a JSON schema, where the server has any."""
    parameters: float | None = None
    """Its size, where the server says."""

    @property
    def is_small(self) -> bool:
        return self.parameters is not None and self.parameters < SMALL_BELOW

    def fits(self, messages: "list[AnyMessage]", tools: list[dict[str, Any]]) -> bool:
        size = sum(len(_text_of(message)) for message in messages) + len(str(tools))
        return not self.context_tokens or size / CHARACTERS_A_TOKEN + REPLY_TOKENS <= self.context_tokens

    async def complete(
        self,
        messages: "list[AnyMessage]",
        emit: Callable[[Event], None],
        tools: list[dict[str, Any]] | None = None,
        form: dict[str, Any] | None = None,
        is_enough: Callable[[str], bool] = lambda _: False,
    ) -> "AIMessage":
        """`form` is a JSON schema for the reply, which not every server keeps to. `is_enough` ends a reply early."""
        options = self.constrained(form) if form and self.constrained else {}
        if not self.fits(messages, tools or []):
            raise ModelError(
                f"The prompt does not fit the model's context of {self.context_tokens:,} tokens."
                " Raise OLLAMA_CONTEXT_TOKENS, shorten the question, or start a new conversation."
            )
        call = ModelCall(sent=[(message.type, _text_of(message)) for message in messages])
        if tools:
            call.sent.append(("tools", json.dumps(tools)))
        started = time.perf_counter()
        try:
            # The clients' own timeouts are for each read, so a reply that trickles would never end.
            async with asyncio.timeout(self.timeout) as limit:
                ask = partial(self._reply, messages, tools, options, is_enough)
                reply = await self._with_retries(ask, limit.when())
                if self.roomier and was_cut_off(reply) and not reply.tool_calls and not without_thinking(reply.text):
                    self.chat, self.roomier = self.roomier, None
                    reply = await self._with_retries(ask, limit.when())
            call.reply = _text_of(reply)
            if usage := reply.usage_metadata:
                call.input_tokens, call.output_tokens = usage["input_tokens"], usage["output_tokens"]
            else:
                # A server counts only at a reply's end, which one that was ended early never reaches.
                call.input_tokens = sum(len(text) for _, text in call.sent) // CHARACTERS_A_TOKEN
                call.output_tokens, call.tokens_estimated = len(call.reply) // CHARACTERS_A_TOKEN, True
        except Exception as error:
            raise self.explain(error) from error
        finally:
            # What was sent is on record even if no reply came.
            call.seconds = time.perf_counter() - started
            emit(call)
        _raise_if_withheld(reply)
        # No caller can then take thinking for an answer or a query.
        is_plain = isinstance(reply.content, str)
        return reply.model_copy(update={"content": without_thinking(reply.text)}) if is_plain else reply

    async def _with_retries(self, ask: "Callable[[], Awaitable[AIMessage]]", deadline: float | None) -> "AIMessage":
        for usual in RETRY_PAUSES:
            try:
                return await ask()
            except Exception as error:
                pause = _pause_asked_by(error) or usual
                is_too_late = deadline is not None and asyncio.get_running_loop().time() + pause >= deadline
                if is_too_late or pause > LONGEST_PAUSE or not self.explain(error).transient:
                    raise
            current_watcher.get()(Writing())
            await asyncio.sleep(pause)
        return await ask()

    async def _reply(
        self,
        messages: "list[AnyMessage]",
        tools: list[dict[str, Any]] | None,
        options: dict[str, Any],
        is_enough: Callable[[str], bool],
    ) -> "AIMessage":
        chat = self.chat.bind_tools(tools) if tools else self.chat
        # Probes run outside the graph, and the environment could send them to LangSmith.
        with tracing_context(enabled=False):
            if not self.streams:
                return await chat.ainvoke(messages, **options)
            pieces, text, reasoning, show = [], "", "", current_watcher.get()
            stream: Any = chat.astream(messages, **options)
            async with aclosing(stream):
                async for piece in stream:
                    pieces.append(piece)
                    text += piece.text
                    reasoning += piece.additional_kwargs.get("reasoning_content", "")
                    show(written_so_far(text, reasoning))
                    if (is_whole := is_enough(text)) or (self.is_small and is_looping(text)):
                        piece.response_metadata["finish_reason"] = "stop" if is_whole else "length"
                        break
        return _joined(pieces)


def _pause_asked_by(error: Exception) -> float | None:
    """The seconds that the server wants before another try."""
    headers = getattr(getattr(error, "response", None), "headers", {})
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return float(headers[name]) * seconds
    said = re.search(r"(?i)(?:retry|try again) in (\d+(?:\.\d+)?)s", str(error))
    return float(said[1]) if said else None


def _joined(pieces: list[Any]) -> "AIMessage":
    from langchain.messages import AIMessage
    from langchain_core.messages.ai import add_ai_message_chunks

    whole = add_ai_message_chunks(*pieces)
    if not any(map(whole.response_metadata.get, ("finish_reason", "done_reason", "status"))):
        raise BrokeOff
    # Joining mends half-written arguments, which must not run as if they were whole.
    broken = [call for call in whole.tool_call_chunks if not is_json_object(call["args"] or "{}")]
    return AIMessage(
        whole.content,
        tool_calls=[call for call in whole.tool_calls if all(call["id"] != other["id"] for other in broken)],
        invalid_tool_calls=[{"name": c["name"], "args": c["args"], "id": c["id"], "error": None} for c in broken],
        additional_kwargs=whole.additional_kwargs,
        response_metadata=whole.response_metadata,
        usage_metadata=whole.usage_metadata,
        id=whole.id,
    )


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict)
    except ValueError:
        return False


def _endings(reply: "AIMessage") -> set[str]:
    """Why the reply ended, wherever its provider says so."""
    about = reply.response_metadata
    reasons = [about.get(name) for name in ("finish_reason", "done_reason", "stop_reason")]
    reasons.append((about.get("incomplete_details") or {}).get("reason"))
    # Gemini adds the kind of content after a colon.
    return {str(reason).partition(":")[0] for reason in reasons if reason}


def was_cut_off(reply: "AIMessage") -> bool:
    return not _endings(reply).isdisjoint({"length", "model_length", "max_tokens", "max_output_tokens"})


def _raise_if_withheld(reply: "AIMessage") -> None:
    blocks = [block for block in reply.content if isinstance(block, dict)]
    if reason := "".join(holder.get("refusal") or "" for holder in (reply.additional_kwargs, *blocks)):
        raise ModelError(f"The model refused: “{clipped(reason, 300)}” Reword the question, or choose another model.")
    if not _endings(reply).isdisjoint({"content_filter", "refusal"}):
        raise ModelError(FILTERED)


def _text_of(message: "AnyMessage") -> str:
    calls = [f"{call['name']}({call['args']})" for call in getattr(message, "tool_calls", [])]
    return "\n".join(filter(None, [message.text, *calls]))
