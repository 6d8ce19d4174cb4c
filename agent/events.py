"""The one stream of typed events that the page, the terminal and storage all render."""

from itertools import pairwise
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field, TypeAdapter

from tabletrace.tools import Cell as Cell
from tabletrace.tools import Chart, Writeup
from tabletrace.tools import Figure as Figure
from tabletrace.workspace import Result

from .plan import Plan
from .reading import Offer, Reading

Mode = Literal["single", "supervisor", "plan", "code"]
Status = Literal["answered", "declined", "needs_clarification", "step_limit", "stopped", "failed"]


class Question(BaseModel):
    type: Literal["question"] = "question"
    text: str
    mode: Mode
    model: str
    id: str = Field(default_factory=lambda: uuid4().hex)
    """A turn that is run again keeps its id, and takes the place of the old one."""
    edition: int | None = None
    """The edition of the privacy choices under which a model was asked."""
    reading: Reading | None = None
    """Given outright, by the form or a drill. The text then only describes it."""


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
    output: str = ""
    """What code printed."""
    writeup: Writeup | None = None
    """What an analysis found, and the queries that it ran."""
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
    reply: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    tokens_estimated: bool = False
    seconds: float = 0


class Markup(BaseModel):
    """A stretch of a model's answer that its Markdown made bold, a list, a table or the like."""

    tag: str
    """As in HTML."""
    start: int
    end: int
    inside: list["Markup"] = []
    align: str = ""
    number: int = 1
    """What a numbered list starts at."""

    def shifted(self, by: int) -> "Markup":
        inside = [part.shifted(by) for part in self.inside]
        return self.model_copy(update={"start": self.start + by, "end": self.end + by, "inside": inside})


class Section(BaseModel):
    """A stretch of an answer's text."""

    heading: str = ""
    start: int
    end: int
    results: list[str] = []
    table: str = ""
    """For a finding of a report: the result that is shown beside it."""
    chart: str = ""
    """Likewise, the result whose chart is shown."""
    is_aside: bool = False
    """It is about the data or the method, and is set smaller."""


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
    markup: list[Markup] = []
    options: list[str] = []
    """Questions to offer next: the readings to choose from, or the nearest that can be answered."""
    offers: list[Offer] = []
    """The readings behind those options."""
    noun: str = ""
    """What the question called the things that are counted."""
    seconds: float = 0
    sections: list[Section] = []
    """For a report. The first is its lead."""
    title: str = ""
    """For a report."""

    def parts(self) -> list[tuple[Section, str]]:
        """Each section with its text. A short answer is all lead."""
        sections = self.sections or [Section(start=0, end=len(self.text), results=self.results)]
        return [(section, self.text[section.start : section.end]) for section in sections]


class PlanState(BaseModel):
    """The plan after a change. The events up to the next one belong to its running step."""

    type: Literal["plan"] = "plan"
    plan: Plan


class Finding(BaseModel):
    """What one step of a plan came to, checked like any answer."""

    type: Literal["finding"] = "finding"
    step: int
    answer: Answer
    advice: list[str] = []
    writeup: Writeup | None = None
    """Where a program ran the step: its findings, each with its heading, table and chart."""


class Review(BaseModel):
    """A model's opinion of a report, from 1 to 5. It never changes what the checks found."""

    type: Literal["review"] = "review"
    answers_question: int = Field(ge=1, le=5)
    cites_numbers: int = Field(ge=1, le=5)
    clear_conclusion: int = Field(ge=1, le=5)
    comment: str = ""

    @property
    def overall(self) -> float:
        return (self.answers_question + self.cites_numbers + self.clear_conclusion) / 3

    def __str__(self) -> str:
        return (
            f"{self.overall:.1f} of 5 (answers the question {self.answers_question}, cites numbers"
            f" {self.cites_numbers}, clear conclusion {self.clear_conclusion}). {self.comment}"
        ).strip()


Event = Annotated[
    Question
    | Thought
    | Action
    | Observation
    | Handoff
    | Report
    | Revision
    | ModelCall
    | PlanState
    | Finding
    | Review
    | Answer,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)


def steps_in(events: list[Event]) -> list[tuple[Action, Observation]]:
    pairs = pairwise(events)
    return [(first, second) for first, second in pairs if isinstance(first, Action) and isinstance(second, Observation)]
