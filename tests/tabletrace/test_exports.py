import datetime as dt
import errno
import io
import os
import re
import sys

import duckdb
import nbformat
import openpyxl
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from tabletrace import Conversation, TabletraceError
from tabletrace.control_codes import printable_sql
from tabletrace.exports import FORMATS, recipe
from tabletrace.samples import SAMPLES

from ..conftest import chat_over, sales_chat
from .test_cli import run

CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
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
    assert chat.ask("amount by Item <b>").status == "answered"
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


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.skipif(sys.platform == "win32", reason="There is no limit on file size to stand in for a full disk.")
@pytest.mark.parametrize("format", FORMATS)
def test_an_export_that_runs_out_of_room_leaves_what_was_there(shop, format, tmp_path):
    import resource

    shop.export(f"out.{format}", turns=shop.turns[2:3])
    before, limits = files_in(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    for name in ("out", "new"):
        with pytest.raises(TabletraceError, match="too large"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
            try:
                shop.export(f"{name}.{format}", turns=shop.turns[3:4])
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files_in(tmp_path) == before


def test_a_script_and_its_tables_change_together(shop, tmp_path, monkeypatch):
    for file in shop.export("out.sql"):
        file.write_text("old")
    before, written = files_in(tmp_path), []

    def fail_at_the_second(workspace, name, path):
        if written:
            raise OSError(errno.ENOSPC, "No space left")
        written.append(path.write_text("new"))

    monkeypatch.setattr(recipe, "to_parquet", fail_at_the_second)
    with pytest.raises(TabletraceError, match="no space left"):
        shop.export("out.sql")
    assert files_in(tmp_path) == before


@pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX links, modes and pipes.")
def test_an_export_keeps_a_link_a_mode_and_a_pipe(shop, tmp_path):
    (private := tmp_path / "private.md").touch(0o600)
    (tmp_path / "link.md").symlink_to(private)
    shop.export("link.md", turns=shop.turns[:1])
    assert (private.read_text()[:15], private.stat().st_mode & 0o777) == ("# total revenue", 0o600)
    os.mkfifo("pipe.md")
    with os.fdopen(os.open("pipe.md", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        shop.export("pipe.md", turns=shop.turns[:1])
        assert pipe.read() == private.read_bytes()


def test_control_codes_reach_no_text_export_and_the_script_still_agrees():
    cell = "bo\x1b]0;x\x07\x9blt"
    with Conversation("builtin") as chat:
        text = f"Item\x1b[2J,Amount\n{cell},1\n{cell},2\nnut,4\n"
        chat.load(io.BytesIO(text.encode()), name="t\x1b[1m.csv", encoding="utf-8")
        assert chat.ask("number of rows\x07").status == "answered"
        table, column = chat.tables[0], chat._workspace.table("").columns[0].name
        query = f"SELECT {column}, sum(amount) FROM {table} WHERE {column} = '{cell}' GROUP BY 1"
        assert chat.rerun(chat.ask("total amount"), 1, sql=query).table.values.tolist() == [[cell, 3]]
        assert_script_agrees(chat)
        for format in ("md", "sql", "html", "ipynb"):
            text = chat.export(f"out.{format}")[0].read_bytes().decode()
            if format == "ipynb":
                text = "".join(cell.source for cell in nbformat.reads(text, 4).cells)
            assert (format, CODES.findall(text), "bo\ufffd" in text) == (format, [], True)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 'it''s \\n é\x1bb\r\n\x9b', 'a\x00b'",
        "SELECT e'\\t\x1b', $$'\x07$$ LIKE'%\x07'",
        'SELECT "a\x1b" - "a\x07" FROM (SELECT 5 AS "a\x1b", 3 AS "a\x07")',
        "SELECT 1 -- it's \x1b\r+ 1 /* \x07 */",
    ],
)
def test_sql_means_the_same_with_its_control_codes_spelled_out(sql):
    assert CODES.findall(printable_sql(sql)) == []
    assert duckdb.sql(printable_sql(sql)).fetchall() == duckdb.sql(sql).fetchall()


def test_a_reports_headings_are_headings_and_result_names_stay_in_the_trace(tmp_path):
    with chat_over("builtin", shop="Item,Amount\nbolt,1\nnut,5\npin,3\nbolt,4\n") as chat:
        chat.ask("analyse the amounts", "plan")
        page, text = (chat.export(f"report.{format}")[0].read_text(encoding="utf-8") for format in ("html", "md"))
        book = openpyxl.load_workbook(chat.export("report.xlsx")[0])
    assert ("<h3>Data quality</h3>" in page, "\n### Data quality\n" in text) == (True, True)
    heading = "1. No one item leads by amount"
    assert [row[0].value for row in book["Answers"].iter_rows(2, 3)] == ["analyse the amounts", heading]
    outside = [page.partition("<details>")[0], text.partition("### Trace")[0], *book.sheetnames]
    assert re.findall(r"\br\d+\b", " ".join(outside)) == []


def test_a_fraction_shows_as_a_percentage():
    with chat_over("builtin", shop="Item,Sales,Profit\nbolt,8,2\nnut,10,1\npin,5,1\n") as chat:
        turn = chat.query("sum(profit) / sum(sales) as margin", by="item")
        cell = openpyxl.load_workbook(chat.export("report.xlsx")[0]).worksheets[1]["B2"]
    figure = turn.charts[0].figure()
    assert (cell.value, cell.number_format) == (0.25, "0.00%")
    assert (list(figure.data[0].text), figure.layout.yaxis.tickformat) == (["25%", "20%", "10%"], ",.2~%")
