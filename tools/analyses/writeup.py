"""What an analysis found, in words whose figures are traced, for an answer, a report and a model alike."""

from pydantic import BaseModel

from ..charts.spec import Chart
from ..prose import Prose


class Insight(BaseModel):
    heading: str
    """It states the finding, and holds no figure."""
    text: Prose
    table: str = ""
    """The name of the result that shows it."""
    chart: Chart | None = None
    advice: str = ""
    """What follows from it, if anything does."""


class Scan(BaseModel):
    """One query that an analysis ran."""

    title: str
    sql: str


class Writeup(BaseModel):
    title: str
    lead: list[Prose]
    """The answer in two or three sentences, of which the first can stand alone."""
    insights: list[Insight] = []
    method: str = ""
    scans: list[Scan] = []
    segment: str = ""
    """The condition for the group that stands out, if one does."""
    segment_name: str = ""
    pinned: dict[str, str] = {}
    """The arguments that keep a look inside that group on the same periods."""

    @property
    def text(self) -> Prose:
        return (
            Prose.joined([insight.text for insight in self.insights], "\n")
            if self.insights
            else Prose.joined(self.lead)
        )
