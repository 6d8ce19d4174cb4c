from decimal import Decimal as D

import pytest

from tabletrace.query import computed_column
from tabletrace.workspace import STORED_ROWS, Cleaning, QueryError, ReadOptions, editing, quality

from ..conftest import add_table, call

TEXT = "Region,Amount,Code\nNord,10.50,1\nNORD,12.00,2\nSud,,n/k\nNord,10.50,1\nSud,11.00,4\nSud,900.00,5\n"
AMOUNTS = [D("10.5"), 12, None, D("10.5"), 11, 900]


@pytest.fixture
def table(workspace):
    return add_table(workspace, "t.csv", TEXT)


def cells(workspace, name):
    return [row[0] for row in workspace.fetch(f"SELECT {name} FROM t")]


@pytest.mark.parametrize(
    ("step", "column", "values", "changed"),
    [
        ({"operation": "remove_duplicates"}, "amount", [D("10.5"), 12, None, 11, 900], 1),
        ({"operation": "remove_duplicates", "columns": ["Region"]}, "region", ["Nord", "NORD", "Sud"], 3),
        ({"operation": "drop_blanks", "columns": ["amount"]}, "amount", [D("10.5"), 12, D("10.5"), 11, 900], 1),
        (
            {"operation": "fill_blanks", "columns": ["amount"], "value": "median"},
            "amount",
            [D("10.5"), 12, 11, D("10.5"), 11, 900],
            1,
        ),
        (
            {"operation": "fill_blanks", "columns": ["amount"], "value": "0"},
            "amount",
            [D("10.5"), 12, 0, D("10.5"), 11, 900],
            1,
        ),
        (
            {"operation": "fill_blanks", "columns": ["amount"], "value": "previous"},
            "amount",
            [D("10.5"), 12, 12, D("10.5"), 11, 900],
            1,
        ),
        (
            {"operation": "merge_labels", "columns": ["region"]},
            "region",
            ["Nord", "Nord", "Sud", "Nord", "Sud", "Sud"],
            1,
        ),
        ({"operation": "change_type", "columns": ["code"], "value": "number"}, "code", [1, 2, None, 1, 4, 5], 6),
        ({"operation": "drop_outliers", "columns": ["amount"]}, "amount", AMOUNTS[:-1], 1),
        ({"operation": "cap_outliers", "columns": ["amount"]}, "amount", [*AMOUNTS[:-1], D("14.25")], 1),
        (
            {"operation": "add_column", "name": "Twice", "value": '"Amount" * 2'},
            "twice",
            [21, 24, None, 21, 22, 1800],
            6,
        ),
    ],
)
def test_a_step_does_what_its_preview_said_and_can_be_undone(workspace, table, step, column, values, changed):
    preview = editing.preview_cleaning(workspace, "t", Cleaning(**step), computed_column)
    assert cells(workspace, "amount") == AMOUNTS
    assert editing.clean(workspace, "t", Cleaning(**step), computed_column) == preview
    assert (cells(workspace, column), preview.rows_changed) == (values, changed)
    editing.undo(workspace, "t", 0, computed_column)
    assert cells(workspace, "amount") == AMOUNTS
    assert workspace.tables["t"].columns == table.columns


def test_unpivot(workspace):
    add_table(workspace, "t.csv", "Who,Jan,Feb\nAda,$1,$2\nBo,$3,\n")
    editing.clean(
        workspace,
        "t",
        Cleaning(operation="unpivot", columns=["Jan", "Feb"], name="Month", value="Pay"),
        computed_column,
    )
    assert workspace.fetch("FROM t") == [["Ada", "Jan", 1], ["Ada", "Feb", 2], ["Bo", "Jan", 3], ["Bo", "Feb", None]]
    assert workspace.tables["t"].column("pay").unit == "$"


def test_any_one_step_can_be_undone_unless_a_later_one_needs_it(workspace, table):
    step = editing.clean(workspace, "t", Cleaning(operation="remove_duplicates"), computed_column)
    assert [(total.label, total.before, total.after) for total in step.totals] == [("Amount", "944", "933.50")]
    editing.clean(workspace, "t", Cleaning(operation="add_column", name="x", value="amount + 1"), computed_column)
    editing.clean(workspace, "t", Cleaning(operation="drop_blanks", columns=["x"]), computed_column)
    editing.undo(workspace, "t", 0, computed_column)
    assert len(cells(workspace, "x")) == 5
    with pytest.raises(QueryError, match="A later step needs this one"):
        editing.undo(workspace, "t", 0, computed_column)
    assert len(workspace.tables["t"].steps) == 2


def test_a_formula_is_under_the_guard(workspace, table):
    with pytest.raises(QueryError, match="not allowed"):
        editing.clean(
            workspace,
            "t",
            Cleaning(operation="add_column", name="x", value="current_setting('threads')"),
            computed_column,
        )


def test_an_earlier_result_keeps_its_rows_and_is_known_to_be_old(workspace):
    add_table(workspace, "t.csv", "k,n\n" + "a,1\n" * (STORED_ROWS + 5))
    result = call(workspace, "filter", where="k = 'a'").result
    editing.clean(workspace, "t", Cleaning(operation="remove_duplicates"), computed_column)
    assert workspace.fetch(f"SELECT count(*) FROM {result.name}") == [[STORED_ROWS + 5]]
    assert not workspace.is_current(result)


def test_findings(workspace, table):
    found = quality.findings(workspace, table)
    assert [finding.remedy.operation for finding in found] == ["remove_duplicates", "merge_labels", "cap_outliers"]
    assert quality.distribution(workspace, table, table.column("amount")) == [4, *[0] * 10, 1]
    assert quality.similar_labels(["Germany", "Germnay", "Store 11", "Store 12", "Product A", "Product B"]) == [
        ["Germany", "Germnay"]
    ]


def test_relationships_come_from_names_and_values_and_can_be_edited(workspace, samples):
    assert {(str(link), link.cardinality) for link in samples.relationships} == {
        ("orders.customer_id = customers.customer_id", "many-to-one"),
        ("order_items.order_id = orders.order_id", "many-to-one"),
        ("order_items.product_id = products.product_id", "many-to-one"),
    }
    add_table(workspace, "people.csv", "id,age\n1,30\n2,40\n")
    add_table(workspace, "pets.csv", "id,keeper\n1,2\n2,2\n")
    assert workspace.relationships == []
    link = editing.link(workspace, "pets", "keeper", "people", "id")
    assert (workspace.relationships, link.cardinality) == ([link], "many-to-one")
    editing.remove(workspace, "people")
    assert workspace.relationships == []


def test_a_removed_relationship_stays_removed(workspace):
    add_table(workspace, "customers.csv", "customer_id,name\n1,Ann\n2,Bo\n3,Cy\n")
    add_table(workspace, "orders.csv", "order_id,customer_id,amount\n1,1,5\n2,1,6\n3,2,7\n")
    editing.unlink(workspace, workspace.relationships[0])
    editing.clean(workspace, "orders", Cleaning(operation="remove_duplicates"), computed_column)
    editing.read_again(workspace, "customers", ReadOptions())
    assert workspace.relationships == []
    editing.link(workspace, "orders", "customer_id", "customers", "customer_id")
    editing.clean(workspace, "customers", Cleaning(operation="remove_duplicates"), computed_column)
    assert list(map(str, workspace.relationships)) == ["orders.customer_id = customers.customer_id"]
