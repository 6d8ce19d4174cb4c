"""Random tables, written in random dialects, must come back equal."""

import csv
import datetime as dt
import io
from decimal import Decimal

import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tabletrace.workspace import ReadOptions, editing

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


ITEMS = ["Tea", "Jam", "Oil", "Rye"]
AMOUNTS = st.decimals(1, 99_999, places=2)
GROUPS = st.lists(st.lists(st.tuples(CELLS["date"], AMOUNTS), min_size=2, max_size=4), min_size=2, max_size=4)
SHAPES = st.fixed_dictionaries(
    {
        "format": st.sampled_from(["csv", "single quotes", "xlsx", "html"]),
        "labels": st.sampled_from(["on each row", "first line", "merged", "headings"]),
        "header": st.sampled_from(["plain", "second row"]),
        "amounts": st.sampled_from(["{}", "{} CR", "R$ {}", "full width"]),
        "neighbour": st.sampled_from(["", "below", "beside"]),
        **dict.fromkeys(["title", "subtotals", "of which", "remark"], st.booleans()),
    }
)
FULL_WIDTH = str.maketrans("0123456789.", "０１２３４５６７８９．")
NEIGHBOUR = [["Cost", "Days"], ["Rent", 3], ["Fuel", 8], ["Post", 4]]


def report(groups, shape):
    """The lines of a report, the lines that each merged label covers, and the rows that it stands for."""

    def money(amount):
        return (
            str(amount).translate(FULL_WIDTH) if shape["amounts"] == "full width" else shape["amounts"].format(amount)
        )

    lines = [["", "", "Sales of the harbour shop"]] if shape["title"] else []
    two_rows = [["Region", "Item", "Sale", "", "Units"], ["", "", "Day", "Net", ""]]
    lines += two_rows if shape["header"] == "second row" else [["Region", "Item", "Sale Day", "Sale Net", "Units"]]
    rows, merged = [], {}
    for region, group in zip(["North", "South", "East", "West"], groups, strict=False):
        lines += [[region]] if shape["labels"] == "headings" else []
        first = len(lines)
        for item, (day, amount) in zip(ITEMS, group, strict=False):
            named = shape["labels"] == "on each row" or (len(lines) == first and shape["labels"] != "headings")
            lines.append([region if named else "", item, str(day), money(amount), 2])
            rows.append([region, item, day, amount, 2])
        if shape["of which"]:
            lines.append(["", "of which: gifts", "", money(Decimal("0.50")), 1])
        if shape["labels"] == "merged":
            merged[first] = len(lines) - first
        if shape["subtotals"]:
            lines.append([f"Total {region}", "", "", money(sum(amount for _, amount in group)), 2 * len(group)])
    lines = [line + [""] * (5 - len(line)) for line in lines]
    if shape["neighbour"] == "beside":
        lines = [[*line, "", *other] for line, other in zip(lines, NEIGHBOUR + [["", ""]] * len(lines), strict=False)]
    elif shape["remark"]:
        lines = [[*line, "", "check" if line[1] == "Jam" and at < 6 else ""] for at, line in enumerate(lines)]
    return lines + ([[""], *NEIGHBOUR] if shape["neighbour"] == "below" else []), merged, rows


def saved(lines, merged, kind):
    if kind == "xlsx":
        with xlsxwriter.Workbook(data := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            for at, line in enumerate(lines):
                sheet.write_row(at, 0, line)
            for at, height in merged.items():
                sheet.merge_range(at, 0, at + height - 1, 0, lines[at][0])
        return data
    text = io.StringIO()
    if kind == "html":
        covered = {at + down for at, height in merged.items() for down in range(1, height)}
        for at, (first, *rest) in enumerate(lines):
            text.write("<tr>" if at else "<table><tr>")
            text.write("" if at in covered else f"<td rowspan={merged.get(at, 1)}>{first}")
            text.write("".join(f"<td>{cell}" for cell in rest))
    else:
        quotes = {} if kind == "csv" else {"quotechar": "'", "quoting": csv.QUOTE_NONNUMERIC}
        csv.writer(text, **quotes).writerows(lines)
    return io.BytesIO(text.getvalue().encode())


@settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(GROUPS, SHAPES)
def test_a_report_reads_back_as_its_rows(workspace, groups, shape):
    lines, merged, rows = report(groups, shape)
    tables = editing.load(workspace, saved(lines, merged, shape["format"]), "t", ReadOptions())
    found = [workspace.rows(table, 100) for table in tables]
    for table in tables:
        editing.remove(workspace, table.name)
    assert [column.label for column in tables[0].columns[:5]] == ["Region", "Item", "Sale Day", "Sale Net", "Units"]
    assert [row[:5] for row in found[0]] == rows
    assert found[1:] == ([NEIGHBOUR[1:]] if shape["neighbour"] else [])
    assert tables[0].receipt.adds_up == (shape["subtotals"] or None)
    for receipt in (table.receipt for table in tables):
        assert receipt.lines == receipt.data_lines + receipt.header_lines + receipt.set_aside_lines
