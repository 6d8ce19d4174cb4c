"""Reports as offices lay them out: several tables, headers of several rows, headings and remarks."""

import io

import pytest

from tabletrace import IntakeError
from tabletrace.workspace import ReadOptions, editing
from tabletrace.workspace.intake import delimited, encoding, limits


def load(workspace, text, **options):
    """A slash ends a line."""
    data = io.BytesIO(text.replace("/", "\n").encode())
    return editing.load(workspace, data, "t.csv", ReadOptions(**options))


def written(workspace, table):
    receipt = table.receipt
    assert receipt.lines == receipt.data_lines + receipt.header_lines + receipt.set_aside_lines + receipt.rejected_lines
    rows = [[column.label for column in table.columns], *workspace.rows(table, table.rows)]
    return "/".join(",".join("" if cell is None else str(cell) for cell in row) for row in rows)


SALES, COSTS = "Item,Qty,Net/Tea,1,50/Jam,2,70", "Cost,Sum/Rent,9/Fuel,8"


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        (f"{SALES}//{COSTS}", [SALES, COSTS]),
        (f"{COSTS}///Goods/{SALES}//Name,Team/Ada,Ops/Bo,Dev", [COSTS, SALES, "Name,Team/Ada,Ops/Bo,Dev"]),
        (f"{SALES}/Total,3,120/,,/Cost,Sum,/Rent,9,/Fuel,8,/Total,17,", [SALES, COSTS]),
        (f"{SALES}/Costs/{COSTS}", [SALES, COSTS]),
        (f"{SALES}/Who,Days,Pay/Ada,5,7/Bo,6,8", [SALES, "Who,Days,Pay/Ada,5,7/Bo,6,8"]),
        ("Land,2023,2024/A,1,5/B,2,7//City,2021,2022/C,3,9", ["Land,2023,2024/A,1,5/B,2,7", "City,2021,2022/C,3,9"]),
        (f"Budget/{COSTS}//Actual/Cost,Sum/Rent,7/Fuel,6", [COSTS, "Cost,Sum/Rent,7/Fuel,6"]),
        ("Item,Qty,Net,,Cost,Sum/Tea,1,50,,Rent,9/Jam,2,70,,Fuel,8/Oil,4,5,,,", [f"{SALES}/Oil,4,5", COSTS]),
        ("Cost,Sum,,,Item,Qty,Net/Rent,9,,,Tea,1,50/Fuel,8,,,Jam,2,70", [COSTS, SALES]),
        ("Item,Qty,,Who,Net/Tea,1,,Ada,50/Jam,2,,Bo,70", ["Item,Qty,Who,Net/Tea,1,Ada,50/Jam,2,Bo,70"]),
        (f"Account holder,Ada/Opening balance,20/Closing balance,30//{SALES}", [SALES]),
        (f"{SALES}//By region/North,12/South,18", [SALES, "Column 1,Column 2/North,12/South,18"]),
        (f"Item,Qty/Tea,4//{COSTS}", ["Item,Qty/Tea,4", COSTS]),
        (f"Who,Team/Ada,Ops/Bo,Dev/Cy,Dev//{SALES}", ["Who,Team/Ada,Ops/Bo,Dev/Cy,Dev", SALES]),
        (f"{SALES}//Prepared by,Ada/Date,2025-01-02", [SALES]),
        (f"{SALES}//Item,Qty,Net/Oil,4,5", [f"{SALES}/Oil,4,5"]),
        ("Who,Fee/Ada,1/Bo,2//Cy,pending/Di,4", ["Who,Fee/Ada,1/Bo,2/Cy,pending/Di,4"]),
    ],
)
def test_each_table_of_a_file_is_one(workspace, text, tables):
    assert [written(workspace, table) for table in load(workspace, text)] == tables


def test_a_second_table_is_found_far_down_a_large_file(workspace, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_BYTES", 30_000)
    monkeypatch.setattr(delimited, "FOOTER_BYTES", 100)
    first, second = load(workspace, "Item,Qty/" + "Tea,1/" * 12_000 + "/Who,Days,Pay/" + "Ada,2,3/" * 9000)
    assert (first.rows, second.rows, first.receipt.lines + second.receipt.lines) == (12_000, 9000, 21_003)


def test_tables_of_one_file_are_named_read_again_and_joined_again(workspace):
    load(workspace, f"Goods/{SALES}//Costs/{COSTS}", types={"Qty": "text"})
    assert written(workspace, editing.read_again(workspace, "costs", ReadOptions(types={"Sum": "text"}))) == COSTS
    assert editing.read_again(workspace, "goods", ReadOptions(header_row=2, without=["several_tables"])).rows > 2
    assert list(workspace.tables) == ["goods"]
    assert editing.read_again(workspace, "goods", ReadOptions()).receipt.guesses == ["several_tables"]
    assert list(workspace.tables) == ["goods", "costs"]


@pytest.mark.parametrize(
    ("text", "table"),
    [
        (f",Our sales,/{SALES}", SALES),
        (f",Harbour Ltd,/,July 2025,/{SALES}", SALES),
        (
            "Who,Trip,,Other,Sum/,Air,Rail,,/Ada,5,,,5/Bo,,7,,7/Cy,,,4,4",
            "Who,Trip Air,Trip Rail,Other,Sum/Ada,5,,,5/Bo,,7,,7/Cy,,,4,4",
        ),
        (f"```csv/{SALES}/```", SALES),
        ("Who,Fee/Ada,pending/Bo,5/Cy,7/Di,9", "Who,Fee/Ada,pending/Bo,5/Cy,7/Di,9"),
        (",A,,B,/Who,2023,2024,2023,2024/x,1,7,3,4/y,5,2,6,9", "Who,A 2023,A 2024,B 2023,B 2024/x,1,7,3,4/y,5,2,6,9"),
        ("Q1,Q2/How?,Why?/{a},{b}/Good,Cheap/Bad,Slow", "Q1,Q2/Good,Cheap/Bad,Slow"),
        ("Q1,Q2,Q3/Rate the a,Rate the b,Rate the c/I1,I2,I3/1,5,3/4,2,6/7,2,1", "Q1,Q2,Q3/1,5,3/4,2,6/7,2,1"),
        (f"Our sales,,Printed: today/{SALES}", SALES),
        ("Who,Trip,,Sum/,Air,Rail,/Ada,1,2,3/Bo,4,5,9", "Who,Trip Air,Trip Rail,Sum/Ada,1,2,3/Bo,4,5,9"),
        (
            "Who,Team,Town,Name,,Fee/,,,First,Last,/a,b,c,d,e,1/f,g,h,i,j,2",
            "Who,Team,Town,Name First,Name Last,Fee/a,b,c,d,e,1/f,g,h,i,j,2",
        ),
        (
            "Who,Net,,Tax,/,2023,2024,2023,2024/Ada,1,7,3,4/Bo,5,6,9,8",
            "Who,Net 2023,Net 2024,Tax 2023,Tax 2024/Ada,1,7,3,4/Bo,5,6,9,8",
        ),
        (
            ",A,,,,B,/,X,,Y,,X,/Who,p,q,p,q,p,q/Ada,1,7,3,4,9,2",
            "Who,A X p,A X q,A Y p,A Y q,B X p,B X q/Ada,1,7,3,4,9,2",
        ),
        ("ResponseId,Q1,Q2/Response ID,Was it fast?,Was it good?/a,1,7/b,3,4", "ResponseId,Q1,Q2/a,1,7/b,3,4"),
        (
            ",Jobs,Pay/Unit,000,$/Frequency,Year,Year/Series ID,A1K,A2K/2023,5,6/2024,7,9",
            "Period,Jobs,Pay/2023,5,6/2024,7,9",
        ),
        (
            "Title,Prices/CDID,D7G7/Unit,%/Release date,2025-01-15/Important notes,/2023,5/2024,7",
            "Period,Prices/2023,5/2024,7",
        ),
        (
            "Station,Oslo/Latitude,59/Units,mm/Date,Rain/2025-01-13,5/2025-01-14,7/2025-01-15,6/2025-01-16,2",
            "Date,Rain/2025-01-13,5/2025-01-14,7/2025-01-15,6/2025-01-16,2",
        ),
    ],
)
def test_headers(workspace, text, table):
    assert [written(workspace, found) for found in load(workspace, text)] == [table]


GROUPED = "Item,Net,Group/Tea,1,North/Jam,2,North/Tea,4,South/Jam,8,South"
NESTED = "Item,Net,Group,Subgroup/Tea,1,EU,North/Jam,2,EU,North/Tea,4,EU,South/Jam,8,US,West"


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("Item,Net/North,/Tea,1/Jam,2/South,/Tea,4/Jam,8", GROUPED),
        ("Item,Net/North/Tea,1/Jam,2/Subtotal,3//South/Tea,4/Jam,8/Subtotal,12/Total,15", GROUPED),
        ("North/Item,Net/Tea,1/Jam,2//South/Item,Net/Tea,4/Jam,8", GROUPED),
        ("Item,Net/EU/North/Tea,1/Jam,2/South/Tea,4/US/West/Jam,8", NESTED),
        (
            "Item,Net/EU/North/Tea,1/Jam,2/Total North,3/South/Tea,4/Total South,4/Total EU,7/US/"
            "West/Jam,8/Total West,8/Total US,8",
            NESTED,
        ),
        ("Item,Net/North/Tea,1/Jam,2/Total North,3/Oil,5/Total,8", "Item,Net,Group/Tea,1,North/Jam,2,North/Oil,5,"),
        ("Client,Item,Net/Ada,,/,Tea,1/Bo,,/,Jam,2/Cy,,/,Oil,4", "Client,Item,Net/Ada,Tea,1/Bo,Jam,2/Cy,Oil,4"),
        (
            "Day,Net/Ada/2025-01-13,1/2025-01-14,2/Bo/2025-01-15,4",
            "Day,Net,Group/2025-01-13,1,Ada/2025-01-14,2,Ada/2025-01-15,4,Bo",
        ),
        (
            "Item,Net/North,30/Tea,10/Jam,20/South,120/Tea,40/Jam,80/Grand Total,150",
            "Item,Net,Group/Tea,10,North/Jam,20,North/Tea,40,South/Jam,80,South",
        ),
        (
            "Order,Status,Sum,Qty/A1,paid,9,1/A1,,,2/A2,,5,3/A2,,,4/A3,due,6,5",
            "Order,Status,Sum,Qty/A1,paid,9,1/A1,paid,,2/A2,,5,3/A2,,,4/A3,due,6,5",
        ),
        (
            "Order,Who,Item,Qty/71,Ada,Tea,1/,,Jam,2/,,Oil,3/72,Bo,Tea,4",
            "Order,Who,Item,Qty/71,Ada,Tea,1/71,Ada,Jam,2/71,Ada,Oil,3/72,Bo,Tea,4",
        ),
        (
            "Zone,Land,Item,N/EU,DE,Tea,1/,,Jam,2/,FR,Tea,4/US,CA,Tea,8/,,Jam,9",
            "Zone,Land,Item,N/EU,DE,Tea,1/EU,DE,Jam,2/EU,FR,Tea,4/US,CA,Tea,8/US,CA,Jam,9",
        ),
        ("Item,Net/Food,9/  of which: tea,4/  of which: jam,2/Fuel,5/Total,14", "Item,Net/Food,9/Fuel,5"),
        ("Item,Net/Food,9/of which:,/Tea,4/Jam,5/Fuel,3", "Item,Net/Food,9/Fuel,3"),
        (
            "Item,Net/Fruit,/Fig,5/Pear,6/Veg,/Leek,7/Kale,8",
            "Item,Net,Group/Fig,5,Fruit/Pear,6,Fruit/Leek,7,Veg/Kale,8,Veg",
        ),
        ("Item,Net/In/Fees,9/Total In,9/Out/Rent,4/Total Out,4/Net Income,5", "Item,Net,Group/Fees,9,In/Rent,4,Out"),
        ("Who,Hours/Ada,8:30/Bo,17:45/Total,26:15", "Who,Hours/Ada,8.5/Bo,17.75"),
        ("Land,Rate/AT,5.5p/BE,6.1/CZ,7.2 e", "Land,Rate/AT,5.5/BE,6.1/CZ,7.2"),
        (
            "Qty,Sum,Status,Order/1,9,paid,A1/2,,,A1/3,5,due,A2",
            "Qty,Sum,Status,Order/1,9,paid,A1/2,,paid,A1/3,5,due,A2",
        ),
        ("Item,Net/Food,9/davon Tee,4/Fuel,3", "Item,Net/Food,9/Fuel,3"),
        ("Item,Net,,/Tea,1,,/Jam,2,,late/Oil,4,,/,,,check", "Item,Net,Remark/Tea,1,/Jam,2,late/Oil,4,"),
        ("Item,Net/Tea,1/Jam,2,late/Oil,4", "Item,Net,Remark/Tea,1,/Jam,2,late/Oil,4,"),
        ("'Item','Net'/'O''Neil; Ann',1/'Say \"hi\"',2/'D'Arcy',3", "Item,Net/O'Neil; Ann,1/Say \"hi\",2/D'Arcy,3"),
    ],
)
def test_rows(workspace, text, table):
    (found,) = load(workspace, text)
    assert written(workspace, found) == table
    assert found.receipt.notices
    assert found.receipt.adds_up is not False


@pytest.mark.parametrize(
    "text",
    [
        "Who,Fee/Ada,/Bo,5/Cy,/Di,7/Ed,8",
        "Who,Town,Fee/Ada,York,1/Bo,,/Cy,Hull,2/Di,,/Ed,Bath,4",
        "Who,Item,Fee/Ada,Tea,1/,Jam,2/Bo,Oil,4/,Tea,5/Ada,Gin,6",
        "Who,Note,Fee/Ada,new,1/Ada,,2/Bo,new,4/Bo,,5/Cy,new,6",
        "Item,Qty/a,2/b,1/c,1/d,3/e,2/f,1",
        "Who,Quote/Ada,'Tis so/Bo,the girls'",
    ],
)
def test_a_plain_table_with_gaps_is_left_as_it_is(workspace, text):
    (found,) = load(workspace, text)
    assert (written(workspace, found), found.receipt.notices) == (text, [])


@pytest.mark.parametrize(
    ("text", "guess"),
    [
        ("Item,Net/North,/Tea,1/Jam,2/South,/Tea,4/Jam,8", "group_headings"),
        ("Zone,Item,N/EU,Tea,1/,Jam,2/US,Tea,4/,Jam,8", "first_line_fields"),
        ("'Item','Net'/'Tea',1", "single_quotes"),
    ],
)
def test_a_guess_about_the_shape_can_be_switched(workspace, text, guess):
    assert load(workspace, text)[0].receipt.guesses == [guess]
    assert written(workspace, editing.read_again(workspace, "t", ReadOptions(without=[guess]))) == text


def test_a_torn_cell_is_no_remark(workspace):
    (table,) = load(workspace, "Who,Fee,/Ada,1,/Bo,1,200,/Cy, Di,4,/Ed,5,/Flo,6,/Gil,7,")
    assert (table.rows, [line.number for line in table.receipt.rejected]) == (4, [3, 4])


def test_more_subtotals_than_can_be_tested_are_refused(workspace, monkeypatch):
    monkeypatch.setattr(limits, "TOTAL_ROWS", 600)
    with pytest.raises(IntakeError, match="limit of 600 totals"):
        load(workspace, "Group,Item,N/" + "a,x,1/a,y,2/Subtotal,,3/" * 1500)
