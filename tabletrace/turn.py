"""One question and all that came of it, read off its events."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from tabletrace.agent import (
    Answer,
    Event,
    Exchange,
    ModelCall,
    Observation,
    Plan,
    Question,
    Review,
    Status,
    exchange_of,
    plan_in,
)
from tabletrace.query import Query, query_of
from tabletrace.tools import Chart
from tabletrace.workspace import Result, Workspace, rows_to_frame, to_frame

if TYPE_CHECKING:
    import pandas as pd

E = TypeVar("E")
INTERRUPTED = Answer(status="stopped", text="This question was interrupted before it had an answer.")


@dataclass(frozen=True)
class Usage:
    calls: int
    input_tokens: int
    output_tokens: int
    seconds: float


class Turn:
    def __init__(self, workspace: Workspace, events: list[Event]) -> None:
        self._workspace = workspace
        self.events = events

    def _all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def asked(self) -> Question:
        return self._all(Question)[0]

    @property
    def ending(self) -> Answer:
        return self.events[-1] if isinstance(self.events[-1], Answer) else INTERRUPTED

    @property
    def id(self) -> str:
        return self.asked.id

    @property
    def plan(self) -> Plan | None:
        """In plan mode, the plan as it stands."""
        return plan_in(self.events)

    @property
    def review(self) -> Review | None:
        """A model's opinion of the first draft of a report."""
        return next(iter(self._all(Review)), None)

    @property
    def question(self) -> str:
        return self.asked.text

    @property
    def status(self) -> Status:
        return self.ending.status

    @property
    def answer(self) -> str:
        """Plain text. The first sentence is the answer."""
        return self.ending.text

    @property
    def warnings(self) -> list[str]:
        """Failed checks: reasons to doubt this answer."""
        return self.ending.warnings

    @property
    def notes(self) -> list[str]:
        """Facts about a sound answer, such as an assumption, skipped blanks or a tie."""
        return self.ending.notes

    @property
    def options(self) -> list[str]:
        """Questions to ask next, after a decline or a request to clarify."""
        return self.ending.options

    @property
    def charts(self) -> list[Chart]:
        return [observation.chart for observation in self._all(Observation) if observation.chart]

    @property
    def results(self) -> list[Result]:
        """The results that the answer rests on, the final one last."""
        return [self._workspace.results[name] for name in self.ending.results if name in self._workspace.results]

    @property
    def query(self) -> Query | None:
        """What the answer was computed by; None where that is no single query."""
        return query_of(self.results[0]) if len(self.results) == len(self.ending.results) == 1 else None

    @cached_property
    def table(self) -> "pd.DataFrame | None":
        """The final result. One of over 20 rows is read on first use, so the conversation must still be open."""
        if not self.results:
            return None
        result = self.results[-1]
        whole = len(result.preview) == result.rows > 0
        return rows_to_frame(result.preview, result.columns) if whole else to_frame(self._workspace, result)

    @property
    def out_of_date(self) -> bool:
        """Whether a table, a key or a definition behind the answer has changed since."""
        return len(self.results) < len(self.ending.results) or not all(map(self._workspace.is_current, self.results))

    @property
    def usage(self) -> Usage:
        calls = self._all(ModelCall)
        tokens = sum(call.input_tokens for call in calls), sum(call.output_tokens for call in calls)
        return Usage(len(calls), *tokens, self.ending.seconds)

    def exchange(self) -> Exchange:
        return exchange_of(self._workspace, self.question, self.events, self.ending)

    def __repr__(self) -> str:
        return f"Turn({self.question!r}, status={self.status!r}, answer={self.answer!r})"
