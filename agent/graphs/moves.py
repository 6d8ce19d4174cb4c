"""An agent's next move: within the step limit, checked, and never worse than a draft that it had."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from ..answers.checks import revision_for, verdict
from ..events import Answer, Revision
from ..models.model import ModelError
from ..run import Call, Delegate, Finish, Run

Order = TypeVar("Order", Call, Delegate)
Done = TypeVar("Done")
LAST_CALL = "This was not run: no steps are left. Answer now from the results so far, and say what is missing."
AT_THE_LIMIT = "The model ran out of steps, and answered from what it had by then."
FIRST_DRAFT = "This is the model's first draft: its revision failed."


def out_of_steps(limit: int, what: str, adjustable: bool = True) -> Finish:
    remedy = "Ask for less at once, or raise MAX_AGENT_STEPS" if adjustable else "Ask for less at once"
    return Finish(
        f"I did not finish within the limit of {limit} {what}. The trace shows how far I got. {remedy}.", "step_limit"
    )


@dataclass(frozen=True)
class Mover(Generic[Order, Done]):
    run: Run
    agent: str
    decide: Callable[[list[Done | Revision]], Awaitable[Order | Finish]]
    order_of: Callable[[Done], Order]
    not_run: Callable[[Order], Done]
    """The trail's entry for an order past the limit, which tells the reasoner of its last call."""
    unfinished: Finish
    is_checked: bool = True

    async def next(self, trail: list[Done | Revision]) -> Order | Finish:
        """Adds to `trail` whatever goes back to the reasoner."""
        try:
            decision = await self._within_limit(trail)
            if self.is_checked and (revision := await revision_for(self.run, self.agent, decision, trail)):
                trail.append(revision)
                decision = await self._within_limit(trail)
        except ModelError as error:
            if not any(isinstance(item, Revision) for item in trail):
                raise
            decision = Finish(str(error), "failed")
        if not isinstance(decision, Finish):
            return decision
        finish: Finish = await asyncio.to_thread(self._or_the_draft, decision, trail)
        is_late = finish.status == "answered" and self._steps(trail) > self.run.max_steps
        return replace(finish, notes=[*finish.notes, AT_THE_LIMIT]) if is_late else finish

    def _steps(self, trail: list[Done | Revision]) -> int:
        return sum(not self.order_of(item).shares_step for item in trail if not isinstance(item, Revision))

    async def _within_limit(self, trail: list[Done | Revision]) -> Order | Finish:
        decision, limit = await self.decide(trail), self.run.max_steps
        while not isinstance(decision, Finish):
            step = self._steps(trail) + (0 if decision.shares_step else 1)
            if step <= limit:
                return decision
            if step > limit + 1:
                return self.unfinished
            trail.append(self.not_run(decision))
            try:
                decision = await self.decide(trail)
            except ModelError:
                return self.unfinished
        return decision

    def _or_the_draft(self, finish: Finish, trail: list[Done | Revision]) -> Finish:
        revision = next((item for item in trail if isinstance(item, Revision)), None)
        if not revision or finish.status in ("declined", "needs_clarification"):
            return finish
        draft = Finish(revision.draft, notes=[FIRST_DRAFT])
        if finish.status != "answered":
            return replace(draft, notes=[FIRST_DRAFT, finish.text]) if finish.status == "failed" else draft
        if trail[-1] is not revision or finish.text == draft.text:
            return finish
        before, after = verdict(self.run, draft), verdict(self.run, finish)
        is_mere_apology = _sound_figures(before) > 0 and not after.figures
        is_worse = _faults(after) > _faults(before) and _sound_figures(after) <= _sound_figures(before)
        return draft if is_mere_apology or is_worse else finish


def _sound_figures(answer: Answer) -> int:
    return sum(not figure.fault for figure in answer.figures)


def _faults(answer: Answer) -> int:
    return len(answer.warnings) + len(answer.figures) - _sound_figures(answer)
