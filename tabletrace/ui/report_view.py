"""A report: its title and answer, then each finding beside its chart and table."""

import html

import streamlit as st

from tabletrace.agent import Answer, Section, charts_in, steps_in
from tabletrace.workspace import Workspace

from ..exports.contents import Grid, small_grid
from ..hosting import Session
from ..turn import Turn
from .answer_text import show_answer
from .chart_view import draw_chart, show_chart, show_heading
from .text import doubt_line, paragraph

CHART_HEIGHT = 300
STYLE = """<style>
.tt-report-title { font-size: 1.7rem; font-weight: 700; line-height: 1.2; }
.tt-finding { font-size: 1.1rem; font-weight: 700; padding-top: .9rem; margin-top: .6rem;
  border-top: 1px solid rgb(128 128 128 / .25); }
[class*="st-key-part-"] .tt-answer { font-size: 1rem; }
[class*="st-key-part-aside-"] .tt-answer { font-size: .88rem; opacity: .8; }
.tt-small-table { overflow-x: auto; }
.tt-small-table table { width: 100%; border-collapse: collapse; font-size: .85rem; }
.tt-small-table :is(th, td) { padding: .2rem .4rem; text-align: left; border-bottom: 1px solid rgb(128 128 128 / .25); }
.tt-small-table .number { text-align: right; font-variant-numeric: tabular-nums; }
.tt-small-table td.number { white-space: nowrap; }
.tt-small-table caption { caption-side: bottom; text-align: left; opacity: .7; }
@media (max-width: 900px) { [class*="st-key-part-"] [data-testid="stColumn"] { min-width: 100%; } }
</style>"""


def show_report(session: Session, turn: Turn, key: str, editable: bool) -> None:
    workspace, answer, charts = session.workspace_of(turn), turn.ending, charts_in(turn.events)
    steps = enumerate(steps_in(turn.events), 1)
    drawn_by = {
        seen.chart.result: (at, action, seen) for at, (action, seen) in steps if seen.chart and action.tool == "chart"
    }
    st.html(STYLE)
    paragraph(answer.title, "tt-report-title")
    _show_text(workspace, answer, answer.sections[0], key)
    if answer.warnings:
        doubt_line(answer.warnings)
    for at, section in enumerate(answer.sections[1:], 1):
        chart, grid, own = charts.get(section.chart), small_grid(workspace, section.table), f"{key}-{at}"
        with st.container(key=f"part-{'aside-' if section.is_aside else ''}{own}", gap="xsmall"):
            paragraph(section.heading, "tt-finding")
            words, beside = st.columns(2, gap="medium") if chart or grid else (st.container(), st.container())
            with words:
                _show_text(workspace, answer, section, own)
            if grid:
                (words if chart else beside).html(_table(grid))
            with beside:
                if chart and chart.result in drawn_by:
                    show_chart(session, turn, drawn_by[chart.result], own, editable and not turn.out_of_date)
                elif chart:
                    show_heading(chart)
                    draw_chart(chart, f"report-chart-{own}", height=CHART_HEIGHT, font=12)


def _show_text(workspace: Workspace, answer: Answer, section: Section, key: str) -> None:
    show_answer(workspace, answer.model_copy(update={"sections": [section.model_copy(update={"heading": ""})]}), key)


def _table(grid: Grid) -> str:
    def line(tag: str, texts: list[str]) -> str:
        kinds = ["number" if is_number else "" for is_number in grid.numeric]
        cells = (f'<{tag} class="{kind}">{html.escape(text)}</{tag}>' for kind, text in zip(kinds, texts, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    rows = line("th", grid.headers) + "".join(line("td", row) for row in grid.rows)
    return f'<div class="tt-small-table"><table><caption>{html.escape(grid.cut)}</caption>{rows}</table></div>'
