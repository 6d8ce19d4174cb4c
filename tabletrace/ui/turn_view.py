"""One turn: the answer first, then the trace next to the chart and the result."""

from functools import partial

import streamlit as st

from tabletrace.agent import steps_in
from tabletrace.workspace import counted

from ..explore.readings import reading_of
from ..hosting import Session
from ..turn import Turn
from ..wording import MODES, OPINION, OUT_OF_DATE, duration, model_name
from .answer_text import show_answer
from .chart_view import show_chart
from .editors import edit_step
from .form_view import open_form
from .plan_view import is_draft, show_checklist, show_editor
from .present_view import open_presentation
from .reading_view import show_reading
from .report_view import show_report
from .result_view import show_result
from .sharing import show_export, show_pin
from .text import doubt_line, literal, paragraph
from .trace import show_trace

STATUS_BADGES = {
    "declined": ":gray-badge[:material/block: Not answered]",
    "needs_clarification": ":blue-badge[:material/help: One question first]",
    "step_limit": ":orange-badge[:material/hourglass_bottom: Did not finish]",
    "stopped": ":gray-badge[:material/stop_circle: Stopped]",
    "failed": ":red-badge[:material/error: Failed]",
}


def turn_key(turn: Turn) -> str:
    """A turn that is run again keeps its id, but its widgets must start afresh."""
    return f"{turn.id}-{id(turn):x}"


def show_question(turn: Turn) -> None:
    with st.chat_message("user", avatar=":material/person:"):
        paragraph(turn.question, "tt-question")


def usage_line(turn: Turn) -> str:
    usage, mode = turn.usage, f"{MODES[turn.asked.mode]} mode"
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    is_rough = any(event.type == "model_call" and event.tokens_estimated for event in turn.events)
    calls = [counted(usage.calls, "model call"), f"about {tokens}" if is_rough else tokens]
    return " · ".join([model_name(turn.asked.model), mode, *(calls if usage.calls else []), duration(usage.seconds)])


def show_turn(session: Session, turn: Turn, live: bool = False, latest: bool = False) -> None:
    if is_draft(turn):
        show_editor(session, turn)
        show_trace(session.workspace, list(turn.events), turn_key(turn), False, False, None)
        return
    if not live:
        show_ending(session, turn, latest, editable=True)
    if len(turn.events) <= (0 if live else 2) and not turn.plan:
        return
    if turn.plan and not live and turn.ending.title:
        # The report has the charts, so its trace is folded under it.
        with st.expander(
            f"Trace · {turn.plan.progress}", key=f"trace-{turn_key(turn)}", icon=":material/account_tree:"
        ):
            show_checklist(
                session, turn, turn_key(turn), False, None if session.busy else partial(edit_step, session, turn)
            )
        return
    trace, outcome = st.container(key=f"sides-{turn_key(turn)}").columns([5, 6], gap="medium")
    editable = not live and not session.busy
    with trace:
        st.caption(f"**Plan** · {literal(turn.plan.title)}" if turn.plan else "**Trace**")
        edit = partial(edit_step, session, turn) if editable else None
        if turn.plan:
            show_checklist(session, turn, turn_key(turn), live, edit)
        else:
            show_trace(session.workspace, list(turn.events), turn_key(turn), live, latest, edit)
    with outcome:
        show_outcome(session, turn, editable, tables=not turn.plan)


def show_ending(session: Session, turn: Turn, latest: bool, editable: bool = False) -> None:
    answer, key = turn.ending, turn_key(turn)
    with st.container(border=True, gap="xsmall"):
        if answer.status != "answered":
            st.markdown(STATUS_BADGES[answer.status])
        if turn.out_of_date:
            _out_of_date(session, turn)
        if answer.title:
            show_report(session, turn, key, editable and not session.busy)
        else:
            show_answer(session.workspace_of(turn), answer, key)
        if answer.warnings and not answer.title:
            doubt_line(answer.warnings)
        show_reading(session, turn, key, editable)
        facts = [f"Note: {note}" for note in answer.notes]
        facts += [f"{OPINION}: {turn.review}"] if turn.review else []
        if facts:
            paragraph("\n".join(facts), "tt-quiet")
        if editable and (answer.status != "answered" or (latest and answer.options)):
            _next_questions(session, turn, latest)
        with st.container(horizontal=True, vertical_alignment="center"):
            paragraph(usage_line(turn), "tt-quiet")
            with st.container(horizontal=True, width="content", wrap=False):
                st.button(
                    "Present",
                    f"present-{key}",
                    icon=":material/co_present:",
                    type="tertiary",
                    on_click=open_presentation,
                    args=(session, turn),
                )
                if turn in session.chat.turns and answer.results:
                    show_pin(session, turn, key)
                    show_export(session, [turn], "Export", key)


def _out_of_date(session: Session, turn: Turn) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":orange-badge[:material/history: Out of date] {OUT_OF_DATE}")
        if turn in session.chat.turns and st.button("Refresh", key=f"refresh-{turn_key(turn)}", disabled=session.busy):
            with session.reporting():
                session.chat.rerun(turn)
            st.rerun()


def _next_questions(session: Session, turn: Turn, latest: bool) -> None:
    answer = turn.ending
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for at, option in enumerate(answer.options if latest else []):
            st.button(
                literal(option), f"option-{turn_key(turn)}-{at}", on_click=session.start, args=(option,), wrap=True
            )
        if answer.status != "answered" and not turn.plan and session.workspace.tables:
            st.button(
                "Build it in the form",
                f"build-{turn_key(turn)}",
                icon=":material/edit:",
                on_click=open_form,
                args=(session, reading_of(turn)),
            )
        if turn.plan and turn.plan.open_steps:
            st.button(
                "Resume",
                f"resume-{turn_key(turn)}",
                icon=":material/play_arrow:",
                on_click=session.start_plan,
                args=(turn,),
            )
        elif answer.status in ("failed", "stopped"):
            st.button(
                "Try again",
                f"retry-{turn_key(turn)}",
                icon=":material/refresh:",
                on_click=session.try_again,
                args=(turn,),
            )
        if answer.status == "failed" or (answer.status == "declined" and not turn.usage.calls):
            st.page_link("pages/models.py", label="Models", icon=":material/neurology:")


def show_outcome(session: Session, turn: Turn, editable: bool, tables: bool = True) -> None:
    key, editable = turn_key(turn), editable and not turn.out_of_date
    if turn.ending.title:
        return
    for number, (action, observation) in enumerate(steps_in(turn.events), 1):
        if observation.chart:
            show_chart(session, turn, (number, action, observation), f"{key}-{number}", editable)
    for result in turn.results[-3:] if tables else []:
        show_result(session, turn, result, f"{key}-{result.name}", editable)
