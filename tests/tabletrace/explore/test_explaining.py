import pytest

from tabletrace.dialogue import finished
from tabletrace.explore.parts import question_for
from tabletrace.explore.readings import change_at
from tabletrace.query import point_at
from tabletrace.tools import source_rows
from tabletrace.workspace import QueryError

from ...conftest import sales_chat

MONTH = "period(date, 'month')"


@pytest.fixture
def chat():
    with sales_chat() as opened:
        yield opened


def first_point(chat, show, **parts):
    (result,) = chat.query(show, **parts).results
    names = [column.name for column in result.columns]
    return point_at(chat._workspace, result, dict(zip(names, result.preview[0], strict=True)), names[-1])


@pytest.mark.parametrize(
    ("show", "before", "words"),
    [
        ("sum(revenue)", "2024-12", "Explain the change: Total revenue in the East in January 2025"),
        ("growth(sum(revenue), 'year')", "2024-01", "Explain the change against the year before: Total revenue"),
    ],
)
def test_a_point_is_set_against_its_earlier_period(chat, sales, show, before, words):
    reading = change_at(first_point(chat, show, by=[MONTH, "region"], where="during(date, '2025')"))
    assert question_for(chat._workspace, reading).startswith(words)
    turn = finished(*chat.dialogue.start_reading(reading, words, "single"))
    east = sales.query("region == 'East'")
    for month in (before, "2025-01"):
        assert f"{east[east.date.dt.to_period('M') == month].revenue.sum():,.2f}" in turn.answer
    (cell,) = next(figure for figure in turn.ending.figures if figure.text == "15,470.81").cells
    rows = source_rows(chat._workspace, chat._workspace.results[cell.result], cell.row, cell.column)
    assert (rows.count, float(rows.total[1])) == (len(east.query("'2025-01-01' <= date < '2025-02-01'")), 15470.81)


def test_only_a_plain_figure_for_a_whole_period_is_explained(chat):
    assert first_point(chat, "sum(revenue)", by="region", where="during(date, '2025')").can_have_changed
    assert not first_point(chat, "sum(revenue)", by="region").can_have_changed
    assert not first_point(chat, "running(sum(revenue))", by=MONTH).can_have_changed
    with pytest.raises(QueryError, match="cut this period"):
        change_at(first_point(chat, "sum(revenue)", by=MONTH, where="date >= '2025-03-15'"))
