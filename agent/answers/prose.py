"""The one way in which an answer is put together from checked parts."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..events import Answer, Markup, Section
from .layout import BLOCKS


@dataclass
class Part:
    heading: str
    answers: Sequence[Answer]
    table: str = ""
    chart: str = ""
    is_list: bool = False
    is_aside: bool = False


def sectioned(parts: Sequence[Part]) -> Answer:
    """One answer from checked ones, under these headings. The first has none, and is the lead."""
    whole = Answer(status="answered", text="")
    for part in [part for part in parts if part.answers]:
        whole.text += f"\n\n{part.heading}\n" if part.heading else ""
        start, items = len(whole.text), []
        for at, answer in enumerate(part.answers):
            whole.text += ("\n" if part.heading else " ") if at else ""
            whole.text += "• " if part.is_list else ""
            place = len(whole.text)
            markup = _append(whole, answer)
            items += [Markup(tag="li", start=place, end=len(whole.text), inside=_in_blocks(markup, place, whole))]
            whole.markup += [] if part.is_list else markup
        whole.markup += [Markup(tag="ul", start=start, end=len(whole.text), inside=items)] if part.is_list else []
        results = list(dict.fromkeys(name for answer in part.answers for name in answer.results))
        beside = {"table": part.table, "chart": part.chart, "is_aside": part.is_aside}
        whole.sections.append(
            Section(heading=part.heading, start=start, end=len(whole.text), results=results, **beside)
        )
    return whole


def _in_blocks(markup: list[Markup], start: int, whole: Answer) -> list[Markup]:
    """An item of a list holds blocks, never bare text."""
    has_blocks = any(part.tag in BLOCKS for part in markup)
    return markup if has_blocks else [Markup(tag="p", start=start, end=len(whole.text), inside=markup)]


def _append(whole: Answer, answer: Answer) -> list[Markup]:
    """Gives the answer's markup, in its new place."""
    place = len(whole.text)
    whole.text += answer.text
    whole.figures += [figure.model_copy(update={"start": figure.start + place}) for figure in answer.figures]
    whole.warnings = list(dict.fromkeys(whole.warnings + answer.warnings))
    whole.notes = list(dict.fromkeys(whole.notes + answer.notes))
    whole.results = list(dict.fromkeys([*answer.results, *whole.results]))
    return [part.shifted(place) for part in answer.markup]
