"""A chat model behind one call, whichever provider serves it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from langsmith import tracing_context

from tabletrace.workspace import TabletraceError

from ..events import Event, ModelCall
from .destination import OLLAMA_CLOUD, host_of, is_cloud_model, is_loopback

if TYPE_CHECKING:
    from langchain.chat_models import BaseChatModel
    from langchain.messages import AIMessage, AnyMessage

Protocol = Literal["auto", "native", "guided"]
CHARACTERS_A_TOKEN = 3
REPLY_TOKENS = 700


class ModelError(TabletraceError):
    """A model call failed. The message names the cause and the remedy."""


class ToolsUnsupported(ModelError):
    pass


@dataclass(frozen=True)
class ModelChoice:
    provider: Literal["ollama", "openai"]
    name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    protocol: Protocol = "auto"
    timeout: float = 180
    context_tokens: int = 8192
    """Asked of Ollama, which otherwise drops the start of a long prompt without a word."""

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def label(self) -> str:
        return f"{self} (remote, on {OLLAMA_CLOUD})" if is_cloud_model(self.name) else str(self)

    @property
    def remote_hosts(self) -> list[str]:
        """The other machines that a question reaches."""
        hosts = [] if is_loopback(self.base_url) else [host_of(self.base_url) or "an invalid address"]
        return [*hosts, OLLAMA_CLOUD] if is_cloud_model(self.name) and OLLAMA_CLOUD not in hosts else hosts


@dataclass
class Model:
    chat: "BaseChatModel"
    protocol: Literal["native", "guided"]
    explain: Callable[[Exception], ModelError]
    context_tokens: int | None = None
    """Set where the server would cut a long prompt rather than refuse it."""

    def fits(self, messages: "list[AnyMessage]", tools: list[dict[str, Any]]) -> bool:
        size = sum(len(_text_of(message)) for message in messages) + len(str(tools))
        return not self.context_tokens or size / CHARACTERS_A_TOKEN + REPLY_TOKENS <= self.context_tokens

    async def complete(
        self, messages: "list[AnyMessage]", emit: Callable[[Event], None], tools: list[dict[str, Any]] | None = None
    ) -> "AIMessage":
        if not self.fits(messages, tools or []):
            raise ModelError(
                f"The prompt does not fit the model's context of {self.context_tokens:,} tokens."
                " Raise OLLAMA_CONTEXT_TOKENS, shorten the question, or start a new conversation."
            )
        sent: list[tuple[str, str]] = [(message.type, _text_of(message)) for message in messages]
        call = ModelCall(sent=sent + [("tools", json.dumps(tools))] * bool(tools))
        started = time.perf_counter()
        try:
            # Probes run outside the graph, and the environment could send them to LangSmith.
            with tracing_context(enabled=False):
                reply = await (self.chat.bind_tools(tools) if tools else self.chat).ainvoke(messages)
            usage: Any = reply.usage_metadata or {}
            call.reply = _text_of(reply)
            call.input_tokens, call.output_tokens = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        except Exception as error:
            raise self.explain(error) from error
        finally:
            # What was sent is on record even if no reply came.
            call.seconds = time.perf_counter() - started
            emit(call)
        if type(self.chat).__name__ == "ChatOllama" and not reply.response_metadata.get("done_reason"):
            raise ModelError("Ollama's reply broke off before its end. Check the server's log and memory, then retry.")
        return reply


def was_cut_off(reply: "AIMessage") -> bool:
    return "length" in (reply.response_metadata.get("finish_reason"), reply.response_metadata.get("done_reason"))


def _text_of(message: "AnyMessage") -> str:
    calls = [f"{call['name']}({call['args']})" for call in getattr(message, "tool_calls", [])]
    return "\n".join(filter(None, [message.text, *calls]))
