"""A table's receipt, and the switches for reading its file another way."""

from typing import Any, get_args

import pandas as pd
import streamlit as st

from tabletrace.workspace import ColumnType, ReadOptions, Table, editing, line_account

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
NAMES |= {"day_first": "Day first", "month_first": "Month first"}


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
    if receipt.reading.types:
        _switches(session, table)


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
            options["date_order"] = _choice(
                "Date order", ["day_first", "month_first"], given.date_order, used.date_order
            )
            options["decimal_mark"] = _choice("Decimal mark", [".", ","], given.decimal_mark, used.decimal_mark)
        types = st.data_editor(
            pd.DataFrame({"Column": list(used.types), "Type": list(used.types.values())}),
            hide_index=True,
            disabled=["Column"],
            column_config={"Type": st.column_config.SelectboxColumn(options=get_args(ColumnType), required=True)},
        )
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
            if all(options.get(name) == getattr(given, name) for name in ("encoding", "separator", "header_row")):
                changed = {
                    label: kind
                    for label, kind in zip(types["Column"], types["Type"], strict=True)
                    if kind != used.types[label]
                }
                options["types"] = given.types | changed
            chosen = ReadOptions.checked(**options, rename=table.options.rename)
            session.in_background(
                "Reading", lambda progress: editing.read_again(session.workspace, table.name, chosen, progress)
            )
            st.rerun()
