"""A model's Markdown in the plain answer and the exports, and the chart that goes with it."""

import re

import nbformat
import pytest
from markdown_it import MarkdownIt

from ..conftest import chat_over
from ..scripted import ToolModel, use

SHOPS = "shop,units,revenue\n*Star* | Co,9,120\nElm,2,450\nAsh,5,300\nElm,1,50\n"
TOTALS = use("sql", query="SELECT shop, sum(units) AS units, sum(revenue) AS revenue FROM shops GROUP BY 1")
DRAFT = """**Elm** leads with **500** in revenue.

| Shop | Revenue |
|---|--:|
| Elm | 500 |
| *Star* | Co | 120 |

- Ash made *300*.
- <b>Raw</b> ![x](/x.png) [y](/y)"""
PLAIN = """Elm leads with 500 in revenue.

Shop        | Revenue
Elm         |     500
*Star* | Co |     120

- Ash made 300.
- <b>Raw</b> ![x](/x.png) [y](/y)"""


def chat_answering(text):
    return chat_over(ToolModel(replies=[TOTALS, text]), shops=SHOPS)


def test_the_answer_reads_as_plain_text_with_every_figure_in_its_place():
    with chat_answering(DRAFT) as chat:
        turn = chat.ask("how do the shops compare?")
    assert (turn.answer, turn.warnings) == (PLAIN, [])
    assert [turn.answer[figure.start :][:3] for figure in turn.ending.figures] == ["500", "500", "120", "300"]


def as_html(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        text = "\n\n".join(cell.source for cell in nbformat.reads(text, 4).cells if cell.cell_type == "markdown")
    return text if path.suffix == ".html" else MarkdownIt("commonmark").enable("table").render(text)


def texts_in(tag, page):
    return [re.sub(r"<[^>]*>", "", inside).strip() for inside in re.findall(rf"(?s)<{tag}\b[^>]*>(.*?)</{tag}>", page)]


@pytest.mark.parametrize("name", ["out.html", "out.md", "out.ipynb"])
def test_an_export_renders_bold_lists_and_tables_and_nothing_else(name):
    with chat_answering(DRAFT) as chat:
        chat.ask("how do the shops compare?")
        page = as_html(chat.export(name)[0])
    assert {"Elm", "500"} <= set(texts_in("strong", page))
    assert texts_in("td", page)[:4] == ["Elm", "500", "*Star* | Co", "120"]
    assert texts_in("li", page)[:2] == ["Ash made 300.", "&lt;b&gt;Raw&lt;/b&gt; ![x](/x.png) [y](/y)"]
    assert not any(tag in page for tag in ('src="/x.png"', 'href="/y"', "<b>Raw", "<em>Star"))


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Elm leads with 500 in revenue, from 3 units.", "revenue"),
        ("Ash sold 5 units, for 300 in revenue.", "units"),
        ("Elm brings in 54% of revenue.", "revenue"),
        ("The shops made 920 in all.", "revenue"),
    ],
)
def test_the_unasked_chart_shows_the_figure_that_the_answer_is_about(text, column):
    with chat_answering(text) as chat:
        assert [chart.source_columns for chart in chat.ask("how do the shops compare?").charts] == [["shop", column]]
