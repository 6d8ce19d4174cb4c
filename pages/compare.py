"""One question, two ways, side by side."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from tabletrace.agent import Answer, ModelChoice, ModelError, installed_models, steps_in
from tabletrace.hosting import Session
from tabletrace.models import label_of
from tabletrace.settings import load_settings
from tabletrace.ui.frame import enter_page, needs_data, show_status
from tabletrace.ui.text import literal
from tabletrace.ui.trace import show_trace
from tabletrace.ui.turn_view import show_ending, show_outcome, show_question, turn_key
from tabletrace.wording import MODES, duration, model_name


def models_on_offer(session: Session) -> dict[str, ModelChoice | None]:
    settings = load_settings()
    models = [session.model, None, settings.choice(None)]
    if session.model and session.model.provider == "ollama":
        with suppress(ModelError):
            models += [replace(session.model, name=name) for name in installed_models(session.model.base_url)]
    return {model_name(label_of(model)): model for model in models}


def show_sides(session: Session) -> None:
    if not (turns := list(session.comparison.turns)):
        return
    show_question(turns[0])
    if session.comparison.out_of_date:
        st.markdown(":orange-badge[:material/history: Out of date] The data has changed since this comparison.")
    for column, turn in zip(st.columns(2, gap="medium"), turns, strict=False):
        live = not isinstance(turn.events[-1], Answer)
        with column:
            st.markdown(f"**{MODES[turn.asked.mode]}** · {literal(model_name(turn.asked.model))}")
            if not live:
                with st.container(horizontal=True):
                    st.metric("Steps", len(steps_in(turn.events)))
                    st.metric("Model calls", turn.usage.calls)
                    st.metric("Time", duration(turn.usage.seconds))
                show_ending(session, turn, latest=False)
            show_trace(session.workspace_of(turn), list(turn.events), turn_key(turn), live, unfold=False, edit=None)
            show_outcome(session, turn, editable=False)


@st.fragment(run_every=0.3)
def follow(session: Session) -> None:
    if session.task is None:
        st.rerun()
    if any(not isinstance(turn.events[-1], Answer) for turn in session.comparison.turns):
        st.button("Stop", icon=":material/stop_circle:", on_click=session.comparison.stop)
    elif task := session.task:
        st.caption(f"{task.doing}…")
    show_sides(session)


current = enter_page("compare")
st.title("Compare", anchor=False)
st.caption("Each side works on its own copy of the data, so nothing here changes the conversation.")
active = needs_data(current)
offered = models_on_offer(active)
# The form opens as it was sent, so that it agrees with the results below it.
compared = [turn.asked for turn in active.comparison.turns]
latest = compared or [turn.asked for turn in active.chat.turns if not turn.asked.reading][-1:]
with st.form("compare", border=False):
    question = st.text_input("Question", latest[0].text if latest else "", key=f"compared-{active.id}")
    sides = []
    for index, side in enumerate(st.columns(2, gap="medium")):
        asked = compared[index] if index < len(compared) else None
        mode_at = list(MODES).index(asked.mode) if asked else index
        model_at = list(offered).index(name) if asked and (name := model_name(asked.model)) in offered else 0
        mode = side.selectbox("Mode", list(MODES), mode_at, MODES.__getitem__, key=f"mode-{index}")
        sides.append((mode, offered[side.selectbox("Model", offered, model_at, key=f"model-{index}")]))
    if (
        st.form_submit_button("Run both", type="primary", icon=":material/play_arrow:", disabled=active.busy)
        and question.strip()
    ):
        active.compare(question, sides)
if active.task:
    follow(active)
else:
    show_status(active)
    show_sides(active)
