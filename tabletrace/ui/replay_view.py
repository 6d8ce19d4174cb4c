"""Give a conversation next month's file: check the mapping, replay, and read what changed."""

import streamlit as st

from ..hosting import Session
from ..replay.matching import Match
from ..replay.repeating import ReplayRecord
from .text import labelled, literal, paragraph
from .visit import enter_session

ABSENT = "(not in this file)"


def show_replay(session: Session) -> None:
    st.subheader("Repeat this on a newer file", anchor=False)
    key = f"replay-{st.session_state.setdefault('replays', 0)}"

    def propose() -> None:
        st.session_state.replays += 1
        session.propose(st.session_state[key])

    label = "The cleaning and queries run again with no model, in a new conversation. This one stays as it is."
    st.file_uploader(label, accept_multiple_files=True, key=key, on_change=propose, disabled=session.busy)
    if session.matches:
        with st.form("mapping"):
            chosen = [_mapping(match) for match in session.matches]
            if st.form_submit_button("Replay", type="primary", icon=":material/replay:", disabled=session.busy):
                _start(session, chosen)
    elif session.replayed:
        _show_changes(session, session.replayed)


def _mapping(match: Match) -> list[tuple[str, str]]:
    paragraph(f"{match.name} {match.part}".strip() + f" takes the place of {match.table}.")
    proposed, options = {old: new for new, old in match.rename.items()}, [ABSENT, *match.added]
    picks = [
        (
            st.selectbox(
                f"{literal(old)} is now called",
                options,
                options.index(proposed.get(old, ABSENT)),
                key=f"map-{match.name}-{match.table}-{old}",
            ),
            old,
        )
        for old in match.missing
    ]
    return [(new, old) for new, old in picks if new != ABSENT]


def _start(session: Session, chosen: list[list[tuple[str, str]]]) -> None:
    if any(len(dict(pairs)) < len(pairs) for pairs in chosen):
        st.error("One column of the new file can stand for only one old column.", icon=":material/error:")
        return
    for match, pairs in zip(session.matches, chosen, strict=True):
        match.rename = dict(pairs)
    session.start_replay()
    st.rerun()


def _show_changes(session: Session, replay: ReplayRecord) -> None:
    labelled("What changed in the data", "\n".join(replay.changes))
    for misfit in replay.misfits:
        st.warning(literal(misfit), icon=":material/warning:")
    for turn in replay.turns:
        with st.container(border=True, gap="xsmall"):
            paragraph(turn.question, "tt-question")
            paragraph(turn.answer)
            for warning in [warning for warning in turn.warnings if warning not in replay.misfits]:
                st.warning(literal(warning), icon=":material/warning:")
            if turn.fits:
                paragraph("\n".join(turn.changes) or "No figure changed.", "tt-quiet")
            else:
                st.markdown(":red-badge[:material/error: No longer fits]")
    if replay.conversation != session.id:
        st.button("Open the new conversation", type="primary", on_click=enter_session, args=(replay.conversation,))
