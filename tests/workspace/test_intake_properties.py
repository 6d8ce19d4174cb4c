"""Random tables, written in random dialects, must come back equal."""

import csv
import datetime as dt
import io
from decimal import Decimal

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tabletrace.workspace import editing

from ..conftest import add_table

WORDS = st.builds(
    lambda first, rest: f"{first}{rest}".strip(),
    st.sampled_from(["Ab", "Zoë", "Köln", "x_y"]),
    st.text('abc ,;|"\n\t', max_size=8),
)
CELLS = {
    "text": WORDS,
    "count": st.integers(-(10**9), 10**9),
    "money": st.decimals(-(10**7), 10**7, places=2),
    "date": st.dates(dt.date(1990, 1, 1), dt.date(2040, 1, 1)),
    "code": st.integers(0, 999).map(lambda number: f"{number:05}"),
}
# The first row leaves no doubt about the date order or the decimal mark.
FIRST = {"text": "First", "count": 7, "money": Decimal("1234.56"), "date": dt.date(2024, 1, 25), "code": "00001"}
DIALECTS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "ending": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "marks": st.sampled_from([(",", "."), (".", ","), ("\u00a0", ","), ("", "."), ("", ",")]),
        "money": st.sampled_from(["{}", "${}", "{} €"]),
        "negative": st.sampled_from(["-{}", "({})", "{}-"]),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
        "title": st.booleans(),
        "total": st.booleans(),
    }
)


@st.composite
def tables(draw):
    kinds = ["text", "money", *draw(st.lists(st.sampled_from(list(CELLS)), max_size=4))]
    row = st.tuples(WORDS, CELLS["money"], *(st.none() | CELLS[kind] for kind in kinds[2:]))
    return kinds, [[FIRST[kind] for kind in kinds], *map(list, draw(st.lists(row, min_size=1, max_size=12)))]


def written(cell, dialect):
    if isinstance(cell, Decimal):
        digits = f"{abs(cell):,.2f}".translate(dict(zip(map(ord, ",."), dialect["marks"], strict=True)))
        return (dialect["negative"] if cell < 0 else "{}").format(dialect["money"].format(digits))
    return cell.strftime(dialect["date"]) if isinstance(cell, dt.date) else cell


@settings(max_examples=120, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(tables(), DIALECTS)
def test_a_table_reads_back_equal(workspace, table, dialect):
    kinds, rows = table
    headers = [f"{kind.title()} {chr(65 + at)}" for at, kind in enumerate(kinds)]
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=dialect["separator"], lineterminator=dialect["ending"], quoting=dialect["quoting"]
    )
    writer.writerows([["Quarterly report"], []] * dialect["title"] + [headers])
    total = [["Total", sum(row[1] for row in rows), *[None] * (len(kinds) - 2)]] * dialect["total"]
    writer.writerows([written(cell, dialect) for cell in row] for row in rows + total)
    loaded = add_table(workspace, "t.csv", text.getvalue().encode(dialect["encoding"]))
    found, receipt = workspace.rows(loaded, 100), loaded.receipt
    editing.remove(workspace, loaded.name)
    assert [column.label for column in loaded.columns] == headers
    assert found == rows
    assert (
        receipt.lines
        == text.getvalue().count("\n")
        == receipt.data_lines + receipt.header_lines + receipt.set_aside_lines
    )
    assert receipt.adds_up == (dialect["total"] or None)
    assert bool(receipt.notices) == (dialect["title"] or dialect["total"])
