"""The one stream of typed events that the page, the terminal and storage all render."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from tabletrace.tools import Chart
from tabletrace.workspace import Result

Mode = Literal["single", "supervisor"]
Status = Literal["answered", "declined", "needs_clarification", "step_limit", "stopped", "failed"]


class Question(BaseModel):
    type: Literal["question"] = "question"
    text: str
    mode: Mode
    model: str
    replaces: int | None = None
    """The index of the turn that this one takes the place of, after a re-run."""


class Thought(BaseModel):
    type: Literal["thought"] = "thought"
    agent: str
    text: str


class Action(BaseModel):
    type: Literal["action"] = "action"
    agent: str
    tool: str
    arguments: dict[str, Any]


class Observation(BaseModel):
    type: Literal["observation"] = "observation"
    agent: str
    summary: str
    failed: bool = False
    result: Result | None = None
    chart: Chart | None = None
    seconds: float = 0


class Handoff(BaseModel):
    type: Literal["handoff"] = "handoff"
    to: str
    task: str
    reason: str


class Report(BaseModel):
    """What a specialist tells the supervisor."""

    type: Literal["report"] = "report"
    agent: str
    text: str


class Revision(BaseModel):
    """A draft that failed the checks and went back to the model."""

    type: Literal["revision"] = "revision"
    agent: str
    draft: str
    faults: list[str]


class ModelCall(BaseModel):
    type: Literal["model_call"] = "model_call"
    sent: list[tuple[str, str]]
    """Each message's role and text."""
    reply: str
    input_tokens: int
    output_tokens: int
    seconds: float


class Cell(BaseModel):
    result: str
    row: int | None = None
    """None for a fact about the whole result, such as its row count."""
    column: str = ""


class Figure(BaseModel):
    """A number in an answer, and where it comes from."""

    text: str
    start: int
    cells: list[Cell] = []
    working: str = ""
    """The arithmetic, where it is not simply one cell."""
    fault: str = ""


class Answer(BaseModel):
    type: Literal["answer"] = "answer"
    status: Status
    text: str
    results: list[str] = []
    """The results that the answer rests on, the final one last."""
    warnings: list[str] = []
    notes: list[str] = []
    reading: str = ""
    figures: list[Figure] = []
    options: list[str] = []
    """Questions to offer next: the readings to choose from, or the nearest that can be answered."""
    seconds: float = 0


Event = Annotated[
    Question | Thought | Action | Observation | Handoff | Report | Revision | ModelCall | Answer,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)
