"""Reasoners that work from a typed query. They are written as generators, and the graphs drive them."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Generator
from typing import Any, TypeVar

from tabletrace.workspace import QueryError

from ..events import Observation, Revision
from ..graphs.team import SPECIALISTS, owner_of
from ..run import SINGLE_AGENT, Brief, Call, Delegate, Delegation, Finish, Run, Step

T = TypeVar("T")
Steps = Generator[Call | Callable[[], Awaitable[Any]], Any, T]
"""Yields a tool call and is sent its observation, or yields work to await and is sent its value.

A call that fails is raised inside the generator as QueryError.
"""


class StepwiseReasoner(ABC):
    def __init__(self, run: Run) -> None:
        self.run = run
        self._steps = self.solve()
        self._next: Call | Finish | None = None

    @abstractmethod
    def solve(self) -> Steps[Finish]: ...

    def _resume(self, value: Any) -> Any:
        try:
            if isinstance(value, Observation) and value.failed:
                return self._steps.throw(QueryError(value.summary))
            return self._steps.send(value)
        except StopIteration as stop:
            return stop.value

    def _seen(self, call: Call) -> Observation | None:
        same = (step for step in self.run.steps if (step.call.tool, step.call.arguments) == (call.tool, call.arguments))
        return next((step.observation for step in same), None)

    async def _upcoming(self) -> Call | Finish:
        """The first call that has not been run yet. One made before in this turn is answered from memory."""
        item: Any = self._next or await asyncio.to_thread(self._resume, None)
        while not isinstance(item, Finish):
            value = self._seen(item) if isinstance(item, Call) else await item()
            if value is None and isinstance(item, Call):
                break
            item = await asyncio.to_thread(self._resume, value)
        upcoming: Call | Finish = item
        self._next = upcoming
        return upcoming

    async def decide(self, brief: Brief, trail: list[Step | Revision]) -> Call | Finish:
        upcoming = await self._upcoming()
        if brief.agent == SINGLE_AGENT or (isinstance(upcoming, Call) and (upcoming.tool in brief.tools or not trail)):
            return upcoming
        return Finish(" ".join(_finding(step.observation) for step in trail if isinstance(step, Step)), composed=True)

    async def route(self, trail: list[Delegation | Revision]) -> Delegate | Finish:
        upcoming = await self._upcoming()
        if isinstance(upcoming, Finish):
            return upcoming
        specialist = owner_of(upcoming.tool)
        skill = SPECIALISTS[specialist].skill
        reason = f"The next step needs the {upcoming.tool} tool, and this specialist handles {skill}."
        return Delegate(specialist, upcoming.thought.rpartition("\n")[2], reason)


def _finding(observation: Observation) -> str:
    return f"{observation.result.name}: {observation.summary}" if observation.result else observation.summary
