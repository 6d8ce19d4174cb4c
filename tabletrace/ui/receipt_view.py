"""A table's receipt, and the switches for reading its file another way."""

from typing import Any, get_args

import pandas as pd
import streamlit as st

from tabletrace.workspace import ColumnType, Guess, ReadOptions, Table, editing, kin_remark, line_account

from ..hosting import Session
from .text import literal, paragraph

ENCODINGS = [
    "utf-8",
    "utf-16",
    *(f"cp{page}" for page in range(1250, 1258)),
    "cp850",
    "mac-roman",
    "gb18030",
    "cp932",
    "cp950",
    "cp949",
]
NAMES = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space", ".": "Point"}
NAMES |= {"day_first": "Day first", "month_first": "Month first", "hours": "Hours", "minutes": "Minutes"}
GUESSES: dict[Guess, str] = {
    "several_tables": "Load the tables of this sheet separately",
    "merged_cells": "Read a merged label for each of its rows",
    "group_headings": "Give each row the heading above it",
    "first_line_fields": "Read a group's first row for all its rows",
    "single_quotes": "Take single quotes off cells",
    "row_index": "Leave out the row numbers of pandas",
}


def show_receipt(session: Session, table: Table) -> None:
    receipt = table.receipt
    paragraph(f"{receipt.file} {receipt.part}".strip() + f": {line_account(receipt)}")
    if receipt.adds_up:
        st.success("The rows add up to the file's own total.", icon=":material/check_circle:")
    elif receipt.adds_up is False:
        st.error("The rows do not add up to the file's own total.", icon=":material/error:")
    for notice in receipt.notices:
        st.info(literal(notice), icon=":material/info:")
    lines = [(line, "Rejected") for line in receipt.rejected] + [(line, "Set aside") for line in receipt.set_aside]
    if lines:
        rows = [{"Line": line.number, "Fate": fate, "Why": line.reason, "Text": line.text} for line, fate in lines]
        st.dataframe(pd.DataFrame(rows), hide_index=True)
    _combining(session, table)
    if receipt.reading.types or receipt.guesses or table.options.without:
        _switches(session, table)


def _combining(session: Session, table: Table) -> None:
    workspace = session.workspace
    kin = workspace.kin_of(table.name)
    if len(kin) < 2:
        return
    st.subheader("Tables with the same columns", anchor=False)
    paragraph(kin_remark(table, workspace.tables))
    others = [name for name in kin if not workspace.tables[name].parts and name not in table.parts]
    choices: list[tuple[str, list[str], bool | None]] = []
    if table.parts or table.kin.whole:
        choices.append(("Keep apart", [table.name], False))
    if table.kin.original or (table.kin.rivals and not table.kin.whole):
        choices.append(("Combine, counting every row", [table.name] if table.kin.original else others, True))
    if any(workspace.tables[name].options.combine is not None for name in kin):
        choices.append(("Detect again", kin, None))

    def choose(names: list[str], together: bool | None) -> None:
        session.in_background("Combining", lambda _: editing.combine(workspace, names, together))

    with st.container(horizontal=True):
        for label, names, together in choices:
            st.button(label, f"{label}-{table.name}", on_click=choose, args=(names, together), disabled=session.busy)


def _choice(label: str, choices: list[str], given: str | None, used: str | None, free: bool = False) -> str | None:
    detected = f"Detect ({NAMES.get(used, used)})" if used and not given else "Detect"
    options = ["", *dict.fromkeys([*choices, *filter(None, [given])])]
    picked = st.selectbox(
        label, options, options.index(given or ""), lambda o: NAMES.get(o, o or detected), accept_new_options=free
    )
    return picked or None


def _switches(session: Session, table: Table) -> None:
    given, used = table.options, table.receipt.reading
    st.subheader("Read it another way", anchor=False)
    with st.form(f"reading-{table.name}-{table.version}"):
        options: dict[str, Any] = {}
        with st.container(horizontal=True):
            if used.encoding:
                options["encoding"] = _choice("Encoding", ENCODINGS, given.encoding, used.encoding, free=True)
            if used.separator:
                options["separator"] = _choice("Separator", list(",;\t| "), given.separator, used.separator, free=True)
            if used.header_row is not None:
                hint = f"Detect ({used.header_row or 'none'})"
                options["header_row"] = st.number_input(
                    "Header line, 0 for none", 0, value=given.header_row, placeholder=hint
                )
            if used.types:
                orders = ["day_first", "month_first"]
                options["date_order"] = _choice("Date order", orders, given.date_order, used.date_order)
                options["decimal_mark"] = _choice("Decimal mark", [".", ","], given.decimal_mark, used.decimal_mark)
            if used.negative:
                options["negative"] = _choice("Negative amounts", ["DR", "CR"], given.negative, used.negative)
            if used.elapsed:
                options["elapsed"] = _choice("Elapsed times in", ["hours", "minutes"], given.elapsed, used.elapsed)
        options["without"] = [
            guess
            for guess in dict.fromkeys([*table.receipt.guesses, *given.without])
            if not st.checkbox(GUESSES[guess], guess not in given.without)
        ]
        types = pd.DataFrame({"Column": list(used.types), "Type": list(used.types.values())})
        if used.types:
            kinds = st.column_config.SelectboxColumn(options=get_args(ColumnType), required=True)
            types = st.data_editor(types, hide_index=True, disabled=["Column"], column_config={"Type": kinds})
        restorable = {
            line.number: f"Line {line.number}: {line.text[:80]}" for line in table.receipt.set_aside if line.restorable
        }
        restorable |= {number: f"Line {number}" for number in given.restore}
        if restorable:
            options["restore"] = st.multiselect(
                "Keep these lines as data", list(restorable), given.restore, restorable.__getitem__
            )
        if st.form_submit_button("Read again", type="primary", disabled=session.busy):
            # Another separator or header gives other columns, which the old types would not fit.
            shaping = ("encoding", "separator", "header_row", "without")
            if all(options.get(name) == getattr(given, name) for name in shaping):
                changed = {
                    label: kind
                    for label, kind in zip(types["Column"], types["Type"], strict=True)
                    if kind != used.types[label]
                }
                options["types"] = given.types | changed
            chosen = ReadOptions.checked(**options, rename=given.rename, combine=given.combine)
            session.in_background(
                "Reading", lambda progress: editing.read_again(session.workspace, table.name, chosen, progress)
            )
            st.rerun()
