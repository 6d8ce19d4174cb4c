"""A plan: an editor before it runs, and a checklist from then on."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from tabletrace.agent import Plan, PlanStep, events_by_step, steps_in, with_doubts

from ..hosting import Session
from ..turn import Turn
from .text import labelled, literal
from .trace import Edit, show_trace

ICONS = {"pending": "radio_button_unchecked", "running": "pending", "done": "check_circle", "failed": "cancel"}


def is_draft(turn: Turn) -> bool:
    return turn.plan is not None and turn.status == "needs_clarification"


def show_editor(session: Session, turn: Turn) -> None:
    plan = turn.plan
    assert plan is not None

    def change(edit: Callable[[Plan], Plan]) -> None:
        """With no model, a step in the user's own words is read at once."""
        session.edit_plan(
            turn, lambda plan: edit(plan) if session.model else with_doubts(session.workspace, edit(plan))
        )

    def reword(step: PlanStep, key: str) -> None:
        change(lambda plan: plan.edit(step.id, st.session_state[key]))

    def add() -> None:
        if objective := st.session_state[f"add-{turn.id}"].strip():
            change(lambda plan: plan.add(objective))
        st.session_state[f"add-{turn.id}"] = ""

    with st.container(border=True):
        st.markdown(f"**{literal(plan.title)}** :gray[· plan {plan.id}]")
        for place, step in enumerate(plan.steps, 1):
            key = f"{turn.id}-{step.id}-{hash(step.objective)}"
            with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
                st.text_input(
                    f"Step {place}: {step.phase}", step.objective, key=key, on_change=reword, args=(step, key)
                )
                for label, icon, operation, off in (
                    ("Up", "arrow_upward", partial(Plan.move, id=step.id, position=place - 1), place == 1),
                    (
                        "Down",
                        "arrow_downward",
                        partial(Plan.move, id=step.id, position=place + 1),
                        place == len(plan.steps),
                    ),
                    ("Drop", "delete", partial(Plan.drop, id=step.id), len(plan.steps) == 1),
                ):
                    st.button(
                        label,
                        f"{label}-{key}",
                        on_click=change,
                        args=(operation,),
                        icon=f":material/{icon}:",
                        type="tertiary",
                        disabled=off,
                    )
            if step.doubt:
                st.warning(literal(f"This step is unclear. {step.doubt}"), icon=":material/help:")
        st.text_input(
            "Add a step", key=f"add-{turn.id}", on_change=add, placeholder="A question in plain words, then Enter"
        )
        st.button(
            "Run the plan",
            f"run-{turn.id}",
            on_click=session.start_plan,
            args=(turn,),
            type="primary",
            icon=":material/play_arrow:",
            disabled=session.busy,
        )


def show_checklist(session: Session, turn: Turn, key: str, live: bool, edit: Edit | None) -> None:
    events = list(turn.events)
    plan, by_step = turn.plan, events_by_step(events)
    assert plan is not None
    numbers = {id(action): number for number, (action, _) in enumerate(steps_in(events), 1)}
    st.progress(sum(step.status == "done" for step in plan.steps) / len(plan.steps), plan.progress)
    for place, step in enumerate(plan.steps, 1):
        running, own = live and step.status == "running", by_step.get(step.id, [])
        label = f"**{place}. {literal(step.title)}**" + (" :red-badge[Failed]" if step.status == "failed" else "")
        icon = ICONS["pending" if step.status == "running" and not live else step.status]
        with st.expander(
            label, running, key=f"step-{key}-{step.id}-{running}", icon=f":material/{icon}:", on_change="rerun"
        ) as panel:
            if panel.open or running:
                labelled("Objective", step.objective)
                first = next((numbers[id(event)] for event in own if id(event) in numbers), 1)
                show_trace(session.workspace, own, f"{key}-{step.id}", running, running, edit, first)
    show_trace(session.workspace, by_step[None], key, live and not plan.open_steps, False, None)
