"""One agent's messages. A reply goes back as it was received, and each of its calls gets an outcome."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from ..events import Event
from ..run import Call, Finish
from .model import Model, was_cut_off
from .replies import call_ids, calls_in, spoken, words_after_call

NO_REPLY = "(no reply)"
"""Several providers refuse an assistant's message that is empty."""


@dataclass
class Transcript:
    system: SystemMessage
    earlier: list[AnyMessage]
    messages: list[AnyMessage]
    tools: list[dict[str, Any]]
    _waiting: deque[Call] = field(default_factory=deque)
    _made: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    _unanswered: deque[str] = field(default_factory=deque)
    _shorter: deque[tuple[AnyMessage, str]] = field(default_factory=deque)

    async def next(self, model: Model, emit: Callable[[Event], None]) -> Call | Finish:
        """The next call of the last reply, or failing that, of a new one."""
        if not self._waiting:
            reply = await model.complete(self._fitted(model), emit, self.tools)
            self._waiting.extend(calls_in(reply))
            self._unanswered.extend(call_ids(reply))
            is_usable = self._unanswered or (spoken(reply) and not was_cut_off(reply))
            self.messages.append(reply if is_usable else AIMessage(spoken(reply)[:1000] or NO_REPLY))
            if not self._waiting:
                return Finish(spoken(reply))
            asked = [(call.tool, call.arguments) for call in self._waiting]
            if asked[0] in self._made and (answer := words_after_call(reply)):
                # A small model quotes the call that it made, and then answers.
                self._waiting.clear()
                return Finish(answer)
            self._made += asked
        return self._waiting.popleft()

    def record(self, outcome: str, shorter: str = "") -> None:
        """The outcome of the last call. `shorter` takes its place if the context fills up."""
        self.messages.append(
            ToolMessage(outcome, tool_call_id=self._unanswered.popleft()) if self._unanswered else HumanMessage(outcome)
        )
        if shorter:
            self._shorter.append((self.messages[-1], shorter))

    def send_back(self, faults: str) -> None:
        self._waiting.clear()
        self.record(faults)
        while self._unanswered:
            self.record("This was not run.")

    def _fitted(self, model: Model) -> list[AnyMessage]:
        while not model.fits(prompt := [self.system, *self.earlier, *self.messages], self.tools):
            if self.earlier:
                del self.earlier[:2]
            elif self._shorter:
                message, shorter = self._shorter.popleft()
                message.content = shorter
            else:
                break
        return prompt
