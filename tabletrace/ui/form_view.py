"""The form: a query's parts, chosen from the real columns, values and periods, or typed as formulas."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from tabletrace.agent import Reading
from tabletrace.workspace import QueryError

from ..explore.choices import Field, Options
from ..explore.conditions import Condition, operators_for
from ..explore.draft import Draft
from ..explore.overview import main_table
from ..explore.parts import question_for
from ..explore.readings import changed_reading
from ..hosting import Session
from .dialogs import close_dialog, open_dialog
from .text import labelled, literal, paragraph

OR_A_FORMULA = "Choose, or type a formula"


def open_form(session: Session, reading: Reading | None = None) -> None:
    workspace = session.workspace
    with session.reporting():
        empty = Draft(workspace, main_table(workspace, list(workspace.tables)))
        open_dialog(_form, session, Draft.of(workspace, reading.query) if reading else empty, reading)


@st.dialog("Build a question", width="medium", on_dismiss=close_dialog)
def _form(session: Session, draft: Draft, earlier: Reading | None) -> None:
    try:
        _parts(draft)
        query = draft.checked()
        labelled("Reads as", question_for(session.workspace, changed_reading(earlier, query)))
    except QueryError as error:
        query = None
        if draft.show or draft.by:
            st.warning(literal(str(error)), icon=":material/edit:")
        else:
            paragraph(str(error), "tt-quiet")
    with st.container(horizontal=True, vertical_alignment="center"):
        run = st.button("Run", type="primary", icon=":material/play_arrow:", disabled=session.busy)
        st.caption("It becomes a new question. No model is called.")
    if run and query:
        close_dialog()
        session.start_reading(changed_reading(earlier, query))
        st.rerun()


def _parts(draft: Draft) -> None:
    if isinstance(draft.table, Draft):
        with st.expander("First: the query that this one builds on"):
            _parts(draft.table)
    elif len(tables := list(draft.workspace.tables)) > 1:
        table = st.selectbox("Rows of", tables, tables.index(draft.table), key=f"table-{draft.id}")
        if table != draft.table:
            draft.start_over(table)
            st.rerun()
    choices = draft.choices
    show = _several("Figures, or columns to list", "show", draft, choices.figures, draft.show)
    by = _several("By", "by", draft, choices.groups, draft.by)
    if (show, by) != (draft.show, draft.by):
        draft.choose(show, by)
    draft.conditions = [_condition(draft, condition) for condition in draft.conditions]
    key = f"add-{draft.id}"
    st.selectbox(
        "And where" if draft.conditions else "Where",
        draft.subjects,
        None,
        key=key,
        placeholder="Add a column, or type a formula",
        accept_new_options=True,
        on_change=_add_condition,
        args=(draft, key),
    )
    _ranking(draft)


def _several(label: str, part: str, draft: Draft, options: Options, formulas: tuple[str, ...]) -> tuple[str, ...]:
    key = f"{part}-{draft.id}"
    # The list stays as it was first drawn, or the widget would lose what is chosen.
    if key not in draft.lists:
        draft.lists[key] = draft.choices.with_current(options, formulas, draft.by)
    options = draft.lists[key]
    labels = {formula: name for name, formula in options.items()}
    st.session_state.setdefault(key, [labels.get(formula, formula) for formula in formulas])
    chosen = st.multiselect(
        label, options, key=key, placeholder=OR_A_FORMULA, accept_new_options=True, select_all=False, wrap=True
    )
    return tuple(options.get(name, name) for name in chosen)


def _add_condition(draft: Draft, key: str) -> None:
    if chosen := st.session_state[key]:
        draft.add_condition(chosen)
    st.session_state[key] = None


def _condition(draft: Draft, condition: Condition) -> Condition:
    subject, key = draft.subject_of(condition), condition.id
    operators = operators_for(subject.column) if subject else {}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key=f"condition-{key}"):
        if subject and (operator := condition.operator or next(iter(operators))) in operators:
            st.session_state.setdefault(f"operator-{key}", operator)
            operator = st.selectbox(
                literal(subject.label), operators, format_func=operators.__getitem__, key=f"operator-{key}", width=170
            )
            values = _values(draft, subject, replace(condition, operator=operator))
            changed = condition.changed(operator, values)
        else:
            st.session_state.setdefault(f"formula-{key}", condition.formula)
            changed = replace(condition, subject="", formula=st.text_input("Condition", key=f"formula-{key}"))
        st.button("Remove", f"remove-{key}", on_click=draft.remove_condition, args=(key,), type="tertiary")
    return changed


def _values(draft: Draft, subject: Field, condition: Condition) -> tuple[str, ...]:
    known = [] if condition.operator in ("contains", "starts_with") else draft.choices.values(subject)
    name, key = literal(subject.label), f"values-{condition.id}-{condition.operator}"
    if condition.boxes is None:
        st.session_state.setdefault(key, list(condition.values))
        chosen: Sequence[str] = st.multiselect(
            f"Values of {name}",
            known,
            key=key,
            placeholder="Choose, or type" if known else "Type a value",
            label_visibility="hidden",
            accept_new_options=True,
            select_all=False,
            wrap=True,
        )
        return tuple(chosen)
    values = []
    for at in range(condition.boxes):
        box, label = f"{key}-{at}", f"{'Last value' if at else 'Value'} of {name}"
        st.session_state.setdefault(box, condition.values[at] if at < len(condition.values) else None)
        if known:
            options = dict.fromkeys([*known, *filter(None, [st.session_state[box]])])
            value = st.selectbox(label, options, None, key=box, label_visibility="hidden", accept_new_options=True)
        else:
            value = st.text_input(label, None, key=box, label_visibility="hidden", placeholder="Type, then Enter")
        values.append(value or "")
    return tuple(values)


def _ranking(draft: Draft) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        orders = draft.orders
        # With other figures there are other ways to sort, so the box starts afresh from the draft.
        key = f"order-{draft.id}-{hash((draft.show, draft.by))}"
        if st.session_state.get(key) not in orders:
            st.session_state[key] = next(label for label, order in orders.items() if order == draft.order)
        draft.order = orders[st.selectbox("Order", orders, key=key)]
        st.session_state.setdefault(key := f"limit-{draft.id}", draft.limit or None)
        draft.limit = st.number_input("Limit", 1, value=None, key=key, placeholder="All", width=130) or 0
    if draft.limit and (draft.within or len(draft.by) > 1 or draft.lists_rows):
        draft.within = _several("The limit holds for each", "within", draft, draft.choices.groups, draft.within)
