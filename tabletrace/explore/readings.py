"""What a turn asked, and what of that a changed query keeps."""

from tabletrace.agent import Reading
from tabletrace.query import Point, Query

from ..turn import Turn

KINDS_KEPT = ("bar", "line", "area", "pie")


def reading_of(turn: Turn) -> Reading | None:
    """Where the form starts from. For a question with no answer, that is the nearest reading that was offered."""
    if turn.status != "answered":
        offered = (reading for offer in turn.ending.offers for reading in offer.readings)
        return turn.asked.reading or next(offered, None)
    if turn.plan or not len(turn.results) == len(turn.ending.results) == 1:
        return None
    asked = turn.exchange().reading
    if not turn.query:
        return asked
    kind = asked.arguments.get("kind") if asked and asked.tool == "chart" else None
    return Reading(turn.query, "chart", {"kind": kind}) if kind in KINDS_KEPT else Reading(turn.query)


def change_at(point: Point) -> Reading:
    rows, arguments = point.change()
    return Reading(rows, "analyse", arguments)


def changed_reading(earlier: Reading | None, query: Query, keeps_tool: bool = True) -> Reading:
    """A chart's kind lasts while its figures and groups do. A test or an analysis lasts while only its rows change."""
    if not earlier or (earlier.query.table, earlier.query.show, earlier.query.by) != (
        query.table,
        query.show,
        query.by,
    ):
        return Reading(query)
    is_style = earlier.tool == "chart" and list(earlier.arguments) == ["kind"]
    return Reading(query, earlier.tool, earlier.arguments) if is_style or keeps_tool else Reading(query)
