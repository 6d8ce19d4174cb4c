"""What a question was taken to mean: a query, and what to do with its rows."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from tabletrace.query import Query
from tabletrace.workspace import Learned

Lead = Literal["", "difference", "growth", "list", "names", "course", "whole"]


@dataclass(frozen=True)
class Reading:
    query: Query
    tool: str = ""
    """chart, statistics, analyse or lookup, where the query's result is only the input to that; or a model's sql."""
    arguments: dict[str, Any] = field(default_factory=dict)
    noun: str = ""
    """What the question called the things that are counted."""
    lead: Lead = ""
    """What the first sentence gives."""
    place: int = 0
    """The one place in a ranking that was asked for, such as 2."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Offer(BaseModel):
    """A reading to choose. Its text, asked next, stands for exactly this."""

    text: str
    readings: list[Reading]
    lessons: list[Learned] = []
    """What choosing it says about the question's words."""
    passes_over: bool = False
    """It makes nothing of one of those words."""


class Unanswerable(Exception):
    """The question is declined, or needs one more word from the user."""

    is_final = False
    """The question was understood, so a model could do no better."""

    def __init__(
        self, text: str, options: list[str] | None = None, ask: bool = False, offers: list[Offer] | None = None
    ) -> None:
        super().__init__(text)
        self.text, self.offers, self.ask = text, offers or [], ask or bool(offers)
        self.options = options or [offer.text for offer in self.offers]


class NotInTheData(Unanswerable):
    is_final = True
