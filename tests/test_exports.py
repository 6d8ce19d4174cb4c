import datetime as dt

import duckdb
import nbformat
import openpyxl
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from tabletrace import Conversation, TabletraceError
from tabletrace.samples import SAMPLES

from .conftest import chat_over, sales_chat
from .test_cli import run

HOSTILE = [
    "=1+1",
    "![a](/leak.png)",
    "</script><img src=/leak.png>",
    "a\n; DROP TABLE t; --",
    '"""+x+"""',
    "| **b** www.example.com",
]
QUESTIONS = [
    "top 3 products by revenue",
    "revenue by month as a line chart",
    "correlation of quantity and revenue",
    "histogram of revenue",
]


def hostile_chat():
    rows = "".join('"{}",{}\n'.format(text.replace('"', '""'), at + 1) for at, text in enumerate(HOSTILE))
    chat = chat_over("builtin", t=f"Item <b>,Amount\n{rows}")
    assert chat.ask("amount by item").status == "answered"
    return chat


@pytest.fixture(scope="module")
def shop():
    with Conversation("builtin") as chat:
        for file in SAMPLES[1].files:
            chat.load(file)
        chat.ask("total revenue")
        chat.ask("drop outliers in revenue")
        assert [chat.ask(question).status for question in QUESTIONS] == ["answered"] * len(QUESTIONS)
        chat.ask("analyse revenue", "plan")
        yield chat


def assert_script_agrees(chat):
    script = chat.export("my report.sql")[0].read_text()
    with duckdb.connect() as plain:
        plain.execute(script)
        for result in [result for turn in chat.turns for result in turn.results]:
            got = plain.execute(f"FROM {result.name}").fetchall()
            assert len(got) == result.rows
            for row, expected in zip(got, result.preview, strict=False):
                assert list(row) == [pytest.approx(cell) if isinstance(cell, float) else cell for cell in expected]
    return script


def test_the_sql_script_gives_the_same_numbers_in_plain_duckdb(shop):
    script = assert_script_agrees(shop)
    assert "-- Dropped rows with" in script
    assert "This step is not SQL" in script
    assert "-- Out of date." in script


def test_the_notebook_runs(shop, tmp_path):
    shop.export("out.ipynb")
    notebook = NotebookClient(
        nbformat.read(tmp_path / "out.ipynb", 4), resources={"metadata": {"path": tmp_path}}
    ).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("application/vnd.plotly.v1+json" in data for data in shown) == sum(
        len(turn.charts) for turn in shop.turns
    )
    best, amount = shop.turns[2].results[-1].preview[0][0], shop.turns[2].results[-1].preview[0][-1]
    assert any(best in data.get("text/plain", "") and str(amount) in data["text/plain"] for data in shown)


def test_the_workbook_has_typed_cells_and_assumptions(shop):
    book = openpyxl.load_workbook(shop.export("out.xlsx", turns=[shop.turns[3]])[0])
    month, total = (cell.value for cell in book.worksheets[1][2])
    expected = shop.turns[3].results[-1].preview[0]
    assert (month, total) == (dt.datetime.combine(expected[0], dt.time()), float(expected[1]))
    assert any("Cleaning: Dropped rows" in str(cell.value) for cell in book["Assumptions"]["B"])


def test_text_stays_text_in_every_format():
    with hostile_chat() as chat:
        assert_script_agrees(chat)
        cells = [cell for sheet in openpyxl.load_workbook(chat.export("out.xlsx")[0]) for row in sheet for cell in row]
        assert {cell.data_type for cell in cells} == {"s", "n"}
        assert set(HOSTILE) <= {cell.value for cell in cells}
        page = chat.export("out.html")[0].read_text()
        assert "<img src=/leak" not in page
        notebook = nbformat.read(chat.export("out.ipynb")[0], 4)
        for text in [
            chat.export("out.md")[0].read_text(),
            *(c.source for c in notebook.cells if c.cell_type == "markdown"),
        ]:
            rendered = MarkdownIt("commonmark").enable("table").render(text)
            assert not any(tag in rendered for tag in ("<img", "<a ", "<b>", "<strong>b<", "</script"))
        for cell in notebook.cells:
            assert cell.cell_type == "markdown" or compile(cell.source, "cell", "exec")


def test_the_command_exports_a_saved_conversation(tmp_path):
    identity = run("ask", "-q", "revenue by region", "--save").stdout.split()[-1]
    assert identity in run("history", "REGION").stdout
    assert run("export", identity, "--format", "md", "-o", "out.txt", "--turn", 1).exit_code == 0
    assert "| West |" in (tmp_path / "out.txt").read_text()
    with sales_chat() as chat, pytest.raises(TabletraceError, match="not an export format"):
        chat.export("out.pdf")
