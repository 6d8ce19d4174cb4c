"""A plan, and the operations on it. Each gives a new plan."""

from typing import Any, Literal, Self
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field

from tabletrace.workspace import TabletraceError, clipped

Phase = Literal["load", "clean", "analyse", "visualise", "interpret"]
StepStatus = Literal["pending", "running", "done", "failed"]
MAX_STEPS = 12


class PlanStep(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    title: str
    objective: str
    phase: Phase = "analyse"
    status: StepStatus = "pending"
    routine: str = ""
    """The built-in routine that meets the objective, until someone rewrites that."""
    arguments: dict[str, Any] = {}
    """The routine's."""
    leads: bool = False
    """Its finding answers the goal, where another only supports that."""
    doubt: str = ""
    """Why the objective, as someone worded it, cannot be read."""


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str = Field(default_factory=lambda: uuid4().hex[:8])
    title: str
    goal: str
    steps: tuple[PlanStep, ...] = ()
    revised: bool = False
    """Whether its one revision after a failed step is used up."""

    @property
    def open_steps(self) -> list[PlanStep]:
        return [step for step in self.steps if step.status in ("pending", "running")]

    @property
    def progress(self) -> str:
        done, failed = (sum(step.status == status for step in self.steps) for status in ("done", "failed"))
        text = f"{done}/{len(self.steps)} steps, {done / max(len(self.steps), 1):.0%}"
        return f"{text}, {failed} failed" if failed else text

    def step(self, id: int) -> PlanStep:
        if found := next((step for step in self.steps if step.id == id), None):
            return found
        raise TabletraceError(f"The plan has no step with the id {id}.")

    def _with(self, steps: list[PlanStep]) -> Self:
        return self.model_copy(update={"steps": tuple(steps)})

    def _changed(self, id: int, **changes: Any) -> Self:
        changed = self.step(id).model_copy(update=changes)
        return self._with([changed if step.id == id else step for step in self.steps])

    def add(
        self, objective: str, title: str = "", phase: Phase = "analyse", routine: str = "", **arguments: Any
    ) -> Self:
        if len(self.steps) == MAX_STEPS:
            raise TabletraceError(f"A plan may have {MAX_STEPS} steps.")
        objective, id = _stated(objective), max((step.id for step in self.steps), default=0) + 1
        title = clipped(title or objective, 60)
        step = PlanStep(id=id, title=title, objective=objective, phase=phase, routine=routine, arguments=arguments)
        return self._with([*self.steps, step])

    def edit(self, id: int, objective: str, title: str = "") -> Self:
        if (objective := _stated(objective)) == self.step(id).objective:
            return self._changed(id, title=title or self.step(id).title)
        title = clipped(title or objective, 60)
        return self._changed(id, objective=objective, title=title, routine="", arguments={}, doubt="")

    def leading(self, id: int) -> Self:
        return self._changed(id, leads=True)

    def doubted(self, id: int, doubt: str) -> Self:
        return self._changed(id, doubt=doubt)

    def move(self, id: int, position: int) -> Self:
        """`position` counts from 1."""
        others = list(self.drop(id).steps)
        others.insert(max(position - 1, 0), self.step(id))
        return self._with(others)

    def drop(self, id: int) -> Self:
        return self._with([step for step in self.steps if step is not self.step(id)])

    def mark(self, id: int, status: StepStatus) -> Self:
        return self._changed(id, status=status)


def _stated(objective: str) -> str:
    if not objective.strip():
        raise TabletraceError("A step needs an objective.")
    return " ".join(objective.split())
