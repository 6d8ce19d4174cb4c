"""The receipt's switches change the reading."""

from types import SimpleNamespace

from streamlit.testing.v1 import AppTest

from ..conftest import add_table


def script(session, name):
    from tabletrace.ui.receipt_view import show_receipt

    show_receipt(session, session.workspace.tables[name])


def receipt_of(workspace, name):
    session = SimpleNamespace(workspace=workspace, busy=False, in_background=lambda _, work: work(lambda *_: None))
    return AppTest.from_function(script, args=(session, name), default_timeout=60).run()


def press(page, label):
    assert not next(button for button in page.button if button.label == label).click().run().exception


def test_a_guess_about_the_shape_and_the_negative_side(workspace):
    add_table(workspace, "t.csv", "Item,Net\nNorth,\nTea,1 DR\nJam,2 CR\nSouth,\nTea,4 CR\nJam,8 CR\n")
    page = receipt_of(workspace, "t")
    page.checkbox[0].uncheck()
    next(box for box in page.selectbox if box.label == "Negative amounts").set_value("CR")
    press(page, "Read again")
    assert workspace.fetch("SELECT count(*), sum(net) FROM t") == [[6, -13]]


def test_overlapping_tables_are_combined_and_parted(workspace):
    for name, fee in (("north", 1), ("south", 2)):
        add_table(workspace, f"{name}.csv", f"Day,Fee\n2025-01-13,{fee}\n")
    press(receipt_of(workspace, "south"), "Combine, counting every row")
    assert workspace.fetch(f"SELECT sum(fee) FROM {workspace.whole_of('north')}") == [[3]]
    press(receipt_of(workspace, "south"), "Keep apart")
    assert list(workspace.tables) == ["north", "south"]
