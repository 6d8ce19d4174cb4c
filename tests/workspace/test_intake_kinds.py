import datetime as dt
from decimal import Decimal as D

import pytest

from tabletrace import IntakeError
from tabletrace.workspace import ReadOptions, editing
from tabletrace.workspace.intake import delimited, encoding

from ..conftest import add_table


def read(workspace, text, **options):
    table = add_table(workspace, "t.csv", text, **options)
    return [column.label for column in table.columns], workspace.rows(table, table.rows), table.receipt


def column_of(workspace, cells, header="Value", **options):
    text = f"Name,{header}\n" + "".join(f'r{at},"{cell}"\n' for at, cell in enumerate(cells))
    table = add_table(workspace, "t.csv", text, **options)
    return [row[1] for row in workspace.rows(table, table.rows)], table.columns[1], table.receipt.notices


@pytest.mark.parametrize(
    ("codec", "words"),
    [
        ("cp1252", ["£ sterling", "5 €"]),
        ("cp1252", ["João", "Conceição"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("gbk", ["北京", "深圳"]),
        ("cp932", ["りんご", "東京"]),
        ("utf-16-be", ["Łódź", "Oslo"]),
        ("utf-16-le", ["Łódź", "Oslo"]),
        ("utf-32", ["Łódź", "Oslo"]),
    ],
)
def test_encodings(workspace, codec, words):
    text = "City;N\r\n" + "".join(f"{word};{at}\r\n" for at, word in enumerate(words))
    assert [row[0] for row in read(workspace, text.encode(codec))[1]] == words


@pytest.mark.parametrize("sign", ["£", "€", "¥"])
def test_a_currency_sign_alone_keeps_the_amounts_numbers(workspace, sign):
    text = f"Date,Description,Amount\r\n07/03/2024,Tea,{sign}4570.50\r\n09/03/2024,b,{sign}4254.99\r\n"
    _, rows, receipt = read(workspace, text.encode("cp1252"))
    assert ([float(row[2]) for row in rows], receipt.reading.encoding) == ([4570.5, 4254.99], "cp1252")


def test_a_central_european_file_gets_the_notice_and_takes_the_override(workspace):
    _, _, receipt = read(workspace, "City;N\r\nŁódź;1\r\nKraków;2\r\nGdańsk;3\r\n".encode("cp1250"))
    assert "cp1250" in receipt.notices[0]
    table = editing.read_again(workspace, "t", ReadOptions(encoding="cp1250"))
    assert workspace.rows(table, 3) == [["Łódź", 1], ["Kraków", 2], ["Gdańsk", 3]]


def test_a_letter_far_down_the_file_decides_its_encoding(workspace, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_BYTES", 1000)
    _, rows, receipt = read(workspace, ("City,N\n" + "Leeds,1\n" * 500 + "Zürich,2\n").encode("cp1252"))
    assert (rows[-1][0], "not UTF-8" in receipt.notices[0]) == ("Zürich", True)


@pytest.mark.parametrize("codec", ["utf-8", "cp932", "utf-16"])
@pytest.mark.parametrize("size", [1000, 1001, 1002])
def test_a_letter_cut_by_the_end_of_the_sample(workspace, monkeypatch, codec, size):
    monkeypatch.setattr(encoding, "CHUNK_BYTES", size)
    words = "東京でりんごとみかんを買いました" * 40
    assert read(workspace, f"Note,N\n{words},1\n{words},2\n".encode(codec))[1][1] == [words, 2]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "||", "~", ":", "¦", "^", " ", ", "])
def test_separators(workspace, separator):
    labels, rows, receipt = read(workspace, "Name@Qty@Price\nBolt@3@1.5\rNut@4@2.25\r\n".replace("@", separator))
    assert (labels, rows, receipt.notices) == (
        ["Name", "Qty", "Price"],
        [["Bolt", 3, D("1.5")], ["Nut", 4, D("2.25")]],
        [],
    )


@pytest.mark.parametrize(
    ("text", "labels", "rows"),
    [
        ("Report,,\n,,\nItem,A,B\nx,1,2\n,,\ny,3,4\n", ["Item", "A", "B"], [["x", 1, 2], ["y", 3, 4]]),
        ("Account,4711\nOpening,20\n\nItem,Sum\nx,1\ny,2\nz,3\n", ["Item", "Sum"], [["x", 1], ["y", 2], ["z", 3]]),
        (
            ",Q1,,Q2,\nItem,Plan,Real,Plan,Real\nx,1,2,5,4\n",
            ["Item", "Q1 Plan", "Q1 Real", "Q2 Plan", "Q2 Real"],
            [["x", 1, 2, 5, 4]],
        ),
        ("Item,Weight,Price\n,kg,EUR\nx,1,2\ny,3,4\n", ["Item", "Weight", "Price"], [["x", 1, 2], ["y", 3, 4]]),
        ("Staff list\nName,Team\nAda,Ops\nBo,Ops\n\nSource: HR\n", ["Name", "Team"], [["Ada", "Ops"], ["Bo", "Ops"]]),
        ("Item,N\nx,1\nPage 2\nItem,N\ny,2\n(2 rows)\n", ["Item", "N"], [["x", 1], ["y", 2]]),
        (",Item,N\n,x,1\n,y,2\n", ["Item", "N"], [["x", 1], ["y", 2]]),
        ("Amount\n1,50\n2,75\n", ["Amount"], [[D("1.5")], [D("2.75")]]),
        ("Name\nAda Lund\nBo Chen\n", ["Name"], [["Ada Lund"], ["Bo Chen"]]),
        (
            "Cash book\nItem;Net\nx;5 €\ny;6 €\n" + "z;7 €\n" * 20,
            ["Item", "Net"],
            [["x", 5], ["y", 6], *[["z", 7]] * 20],
        ),
        ("#,Item\n1,x\n2,y\n", ["#", "Item"], [[1, "x"], [2, "y"]]),
        ('A,B\n"say "hi" now",1\n"say \\"hi\\"",2\n', ["A", "B"], [['say "hi" now', 1], ['say "hi"', 2]]),
        (
            'Id,Who,Where\n1,Bo,"1 Main St\nTown, IL, US"\n2,Cy,x\n',
            ["Id", "Who", "Where"],
            [[1, "Bo", "1 Main St\nTown, IL, US"], [2, "Cy", "x"]],
        ),
    ],
)
def test_layouts(workspace, text, labels, rows):
    assert read(workspace, text)[:2] == (labels, rows)


@pytest.mark.parametrize(
    ("body", "kept", "adds_up"),
    [
        ("a,x,1\nb,y,2\nTOTAL,,3\n", 2, True),
        ("a,x,1\nb,y,2\nTotal,,9\n", 2, False),
        ("a,x,1\nb,y,2\n,,3\n", 2, True),
        ("a,x,1\nb,y,2\n,,7\n", 3, None),
        ("Total,,3\na,x,1\nb,y,2\n", 2, True),
        ("a,x,1\na,y,2\nSubtotal,,3\nb,x,5\nTotal b,,5\nGrand total,,8\nAverage,,2.7\n", 3, True),
        ("a,m,1\na,f,2\na,Total,3\nb,m,4\nb,f,5\nb,Total,9\n", 4, True),
        ("Total Gym,x,1\nb,y,2\nSum Ting,z,4\n", 3, None),
    ],
)
def test_totals(workspace, body, kept, adds_up):
    _, rows, receipt = read(workspace, "Group,Item,Amount\n" + body)
    assert (len(rows), receipt.adds_up) == (kept, adds_up)
    assert any("says 9 but the rows add up to 3" in notice for notice in receipt.notices) == (adds_up is False)


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1.234,50 €", "(120,00 €)", "7 €"], [D("1234.5"), -120, 7], "€"),
        (["CHF 1'234.50", "CHF -5.00"], [D("1234.5"), -5], "CHF"),
        (["₹1,23,456", "₹900"], [123456, 900], "₹"),
        (["12,5 %", "-3 %"], [D("12.5"), -3], "%"),
        (["$ -", "$5.10", "#DIV/0!", "NaN"], [0, D("5.1"), None, None], "$"),
        (["R$ 1.234,56", "-R$ 5,00", "R$ -"], [D("1234.56"), -5, 0], "R$"),
        (["R$ 1.234", "R$ 50"], [1234, 50], "R$"),
        (["1,996.08 DR", "5.00 Cr", "DR 2", "0.00"], [D("-1996.08"), 5, -2, 0], ""),
        (["£12.50", "£3.00CR"], [D("12.5"), -3], "£"),
        (["5.5 p", "6", ": c", "7 be", "8*", "-9 (r)", "[x]"], [D("5.5"), 6, None, 7, 8, -9, None], ""),
        (["30 s", "45 s"], ["30 s", "45 s"], ""),
        (["１，２３４", "－５６", "7"], [1234, -56, 7], ""),
        (["37:30", "8:15", "-0:45", "0"], [37.5, 8.25, -0.75, 0], "hours"),
        (["1h 30m", "45m", "1 day, 2:00:00"], [1.5, 0.75, 26], "hours"),
        (["09:30", "17:15"], ["09:30", "17:15"], ""),
        (["1.5e-3", "2E5", "nan"], [0.0015, 200000.0, None], ""),
        (["5.50-", "+.5"], [D("-5.5"), D("0.5")], ""),
        (["12 kg", "7.5 kg"], [12, D("7.5")], "kg"),
        (["+4915112345678", "+4420794609580"], ["+4915112345678", "+4420794609580"], ""),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"], ""),
    ],
)
def test_numbers(workspace, cells, values, unit):
    found, column, _ = column_of(workspace, cells)
    assert (found, column.unit) == (values, unit)


def test_money_adds_up_exactly(workspace):
    column_of(workspace, ["0.10"] * 1000)
    assert workspace.fetch("SELECT sum(value) FROM t") == [[D("100.00")]]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["$5", "€7"], "mixes"),
        (["1", "2", "3", "about 4"], "'about 4'"),
        (["13/01/2025", "01/14/2025"], "cannot be read as dates"),
    ],
)
def test_doubtful_columns_stay_text_with_a_notice(workspace, cells, said):
    found, _, notices = column_of(workspace, cells)
    assert found == cells
    assert said in notices[0]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["3. März 2025", "14. Okt. 2025"], dt.date(2025, 3, 3)),
        (["Monday, March 3rd, 2025", "Tue, Sept 9th, 2025"], dt.date(2025, 3, 3)),
        (["03-MAR-25", "14-OCT-25"], dt.date(2025, 3, 3)),
        (["2025年3月3日", "2025年10月14日"], dt.date(2025, 3, 3)),
        (["Mar 2025", "Oct 2025"], dt.date(2025, 3, 1)),
        (["2025-03-03T10:00:00.250Z", "2025-03-04T11:00:00Z"], dt.datetime(2025, 3, 3, 10, 0, 0, 250000)),
        (["2025-03-03 00:30:00 +0100", "2025-07-04 11:00:00 +0200"], dt.datetime(2025, 3, 2, 23, 30)),
        (["2025-03-03T00:30:00+01:00", "2025-03-04T11:00:00+01:00"], dt.datetime(2025, 3, 3, 0, 30)),
        (["0000-00-00", "2025-03-03"], None),
    ],
)
def test_dates(workspace, cells, first):
    found, column, _ = column_of(workspace, cells)
    assert column.temporal
    assert found[0] == first
    assert found[1] is not None


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("Due date", ["45673", "2025-01-17"], [dt.date(2025, 1, 16), dt.date(2025, 1, 17)]),
        ("created_at", ["45673.5", "45674"], [dt.datetime(2025, 1, 16, 12), dt.datetime(2025, 1, 17)]),
        ("Date", ["1736985600000", "1737072000000"], [dt.date(2025, 1, 16), dt.date(2025, 1, 17)]),
        ("Sales to date", ["45673", "45674"], [45673, 45674]),
        ("Duration", ["1:30:00", "0:15:00"], [1.5, 0.25]),
        ("Call length", ["1:30", "0:01:15"], [1.5, 1.25]),
        ("Departure", ["23:30:00", "25:15:00"], ["23:30:00", "25:15:00"]),
    ],
)
def test_the_header_says_what_a_figure_counts(workspace, header, cells, values):
    assert column_of(workspace, cells, header)[0] == values


def test_the_negative_side_and_the_unit_of_time_can_be_switched(workspace):
    assert column_of(workspace, ["5 DR", "6 CR"], negative="CR")[0] == [5, -6]
    assert column_of(workspace, ["31:30", "2:00"], elapsed="minutes")[1].unit == "minutes"


def test_one_column_settles_the_habits_of_another(workspace):
    _, rows, receipt = read(workspace, "From|To|Net|Gross\n03/04/2025|25/04/2025|1.500|1.785,50\n")
    assert (rows[0][0], rows[0][2], receipt.notices) == (dt.date(2025, 4, 3), 1500, [])


def test_every_guess_can_be_switched(workspace):
    table = add_table(workspace, "t.csv", "Day;Code;Amount\n03/04/2025;17;1.500\n05/11/2025;18;2.250\nTotal;;3.750\n")
    assert workspace.rows(table, 1) == [[dt.date(2025, 4, 3), 17, 1500]]
    assert len(table.receipt.notices) == 3
    options = ReadOptions(date_order="month_first", decimal_mark=".", types={"Code": "text"})
    assert workspace.rows(editing.read_again(workspace, "t", options), 1) == [[dt.date(2025, 3, 4), "17", D("1.5")]]
    assert editing.read_again(workspace, "t", ReadOptions(restore=[4])).rows == 3
    assert editing.read_again(workspace, "t", ReadOptions(header_row=0, restore=[4])).rows == 4
    assert len(editing.read_again(workspace, "t", ReadOptions(separator="|")).columns) == 1
    with pytest.raises(IntakeError, match="not a known text encoding"):
        editing.read_again(workspace, "t", ReadOptions(encoding="klingon"))
    assert len(workspace.tables["t"].columns) == 1


def test_a_forced_type_blanks_only_what_does_not_fit(workspace):
    found, _, notices = column_of(workspace, ["1,200", "2.5", "4,5 or 6"], types={"Value": "number"})
    assert found == [1200, D("2.5"), None]
    assert "'4,5 or 6'" in notices[0]


def test_a_line_with_too_many_cells_is_rejected_and_shown(workspace):
    _, rows, receipt = read(workspace, 'A,B\n"two\nlines",1\nx,2,3\n\ny,4\nz,5\n')
    assert [row[1] for row in rows] == [1, 4, 5]
    assert [(line.number, line.text) for line in receipt.rejected] == [(4, "x,2,3")]
    assert (receipt.lines, receipt.data_lines, receipt.set_aside_lines, receipt.rejected_lines) == (7, 4, 1, 1)


def test_records_survive_any_chunk_boundary(workspace, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_BYTES", 997)
    monkeypatch.setattr(delimited, "FOOTER_BYTES", 100)
    notes = [f'é "{at}",\nmore' if at % 3 else "plain" for at in range(2000)]
    body = "".join(f'{at},"{note.replace(chr(34), chr(34) * 2)}"\r\n' for at, note in enumerate(notes))
    _, rows, receipt = read(workspace, f"N,Note\r\n{body}2000.5,late\r\n")
    assert rows == [*([at, note] for at, note in enumerate(notes)), [D("2000.5"), "late"]]
    assert receipt.notices == []


@pytest.mark.parametrize("first", [1, 2020])
def test_a_first_row_that_counts_up_is_data_under_a_full_header(workspace, first):
    rows = "".join(f"{first + n},{first + n + 1},{first + n + 2}\n" for n in range(4))
    table = add_table(workspace, "t.csv", f"Low,Middle,High\n{rows}")
    assert ([column.label for column in table.columns], table.rows) == (["Low", "Middle", "High"], 4)
