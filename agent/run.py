"""The seam between the graphs and whatever does the thinking."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from tabletrace.tools import Tool
from tabletrace.workspace import Result, Workspace, outline_of

from .events import Event, Figure, Observation, Revision, Status
from .reading import Offer, Reading

SINGLE_AGENT = "agent"
SUPERVISOR = "supervisor"


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    thought: str = ""
    fault: str = ""
    """Why the call cannot even be tried, such as arguments that are not JSON."""
    shares_step: bool = False
    """It came in the same reply as the call before it, and the two count as one step."""


@dataclass(frozen=True)
class Delegate:
    specialist: str
    task: str
    reason: str
    shares_step: bool = False


@dataclass(frozen=True)
class Finish:
    text: str
    status: Status = "answered"
    results: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    noun: str = ""
    figures: list[Figure] | None = None
    """Where the text was written with them. Otherwise they are traced from it."""
    composed: bool = False
    """The text was put together from the results by program, so sending it back would change nothing."""


@dataclass(frozen=True)
class Step:
    call: Call
    observation: Observation


@dataclass(frozen=True)
class Brief:
    """What one ReAct agent is asked to do, and with which tools."""

    agent: str
    task: str
    tools: dict[str, Tool[Any]]


@dataclass(frozen=True)
class Delegation:
    order: Delegate
    report: str


@dataclass(frozen=True)
class Exchange:
    """An earlier turn, as far as a follow-up needs it."""

    question: str
    answer: str
    status: Status
    results: list[Result]
    reading: Reading | None = None
    """What it asked, as it stands after any edit."""
    offers: list[Offer] = field(default_factory=list)


@dataclass
class Run:
    """Everything that one question's agents share."""

    workspace: Workspace
    question: str
    history: list[Exchange]
    tools: dict[str, Tool[Any]]
    max_steps: int
    emit: Callable[[Event], None]
    steps: list[Step] = field(default_factory=list)
    checks_fit: bool = True
    """Whether the queries must match the question's own conditions. A model's plan or code goes its own way."""
    context: str = ""
    """For a step of a plan: the plan, and the findings so far."""
    known: list[Result] = field(default_factory=list)
    """Results of earlier steps of a plan, which an answer may cite."""
    copies: dict[str, str] = field(default_factory=dict)
    """The result that stands in for each table that a plan has cleaned."""

    @cached_property
    def shown(self) -> Workspace:
        """What a prompt may be built from."""
        return self.workspace if self.workspace.privacy.send_values else outline_of(self.workspace)


class Decider(Protocol):
    """Made anew for each question."""

    async def decide(self, brief: Brief, trail: list[Step | Revision]) -> Call | Finish: ...


class Reasoner(Decider, Protocol):
    async def route(self, trail: list[Delegation | Revision]) -> Delegate | Finish: ...
