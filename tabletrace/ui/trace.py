"""A turn's steps as a timeline of panels. The same code draws a live turn and a saved one."""

from collections.abc import Callable

import streamlit as st

from tabletrace.agent import (
    SINGLE_AGENT,
    Action,
    Event,
    Finding,
    Handoff,
    ModelCall,
    Observation,
    Report,
    Revision,
    Thought,
    Writing,
)
from tabletrace.workspace import Workspace, clipped, counted

from ..explore.slides import written
from ..wording import agent_name, duration
from .editors import editable_sql
from .grids import show_relation
from .text import labelled, literal, paragraph

TOOL_ICONS = {
    "filter": "filter_alt",
    "aggregate": "functions",
    "statistics": "query_stats",
    "top": "leaderboard",
    "analyse": "troubleshoot",
    "chart": "bar_chart",
    "join": "join_inner",
    "lookup": "search",
    "sql": "code",
    "clean": "mop",
    "clean_copy": "mop",
    "python": "terminal",
    "result": "table",
}
AGENT_COLOURS = {"segment_analyst": "blue", "statistics_analyst": "green", "chart_designer": "orange"}
Edit = Callable[[int, Action, Observation], None]


def _badge(agent: str) -> str:
    return "" if agent == SINGLE_AGENT else f":{AGENT_COLOURS.get(agent, 'violet')}-badge[{agent_name(agent)}] "


def show_trace(
    workspace: Workspace, events: list[Event], key: str, live: bool, unfold: bool, edit: Edit | None, first: int = 1
) -> None:
    """`unfold` opens the step that matters most: the latest while live, otherwise the last that computed.

    `first` is the number of the first step.
    """
    actions = [at for at, event in enumerate(events) if isinstance(event, Action)]
    computing = [at for at in actions if getattr(events[at], "tool", "") != "chart"]
    opened = (actions if live or not computing else computing)[-1:] if unfold else []
    for at, event in enumerate(events):
        match event:
            case Action():
                before, after = events[at - 1], events[at + 1] if at + 1 < len(events) else None
                step = _Step(
                    actions.index(at) + first, event, after if isinstance(after, Observation) else None, f"{key}-{at}"
                )
                step.show(workspace, before.text if isinstance(before, Thought) else "", live, at in opened, edit)
            case Handoff():
                label = f"{_badge('supervisor')}Hands off to the {agent_name(event.to).lower()}"
                with st.expander(label, icon=":material/alt_route:", type="step"):
                    labelled("Task", event.task)
                    labelled("Reason", event.reason)
            case Report():
                with st.expander(f"{_badge(event.agent)}Reports back", icon=":material/reply:", type="step"):
                    labelled("Report", event.text)
            case Revision():
                with st.expander(
                    f"{_badge(event.agent)}Draft sent back by the checks", icon=":material/undo:", type="step"
                ):
                    labelled("Draft", event.draft)
                    labelled("Faults", "\n".join(event.faults))
            case ModelCall():
                tokens = counted(event.input_tokens + event.output_tokens, "token")
                tokens = f"about {tokens}" if event.tokens_estimated else tokens
                with st.expander(
                    f"Model call :gray[· {tokens} · {duration(event.seconds)}]",
                    icon=":material/neurology:",
                    type="step",
                ):
                    labelled("Reply", event.reply)
                    labelled("Sent", "")
                    show_sent(event, 240)
            case Thought() if at + 1 < len(events) and not isinstance(events[at + 1], Action):
                labelled(agent_name(event.agent), event.text)
            case Finding():
                labelled("Finding" if event.answer.status == "answered" else "Why it failed", event.answer.text)
    if live and not (events and isinstance(events[-1], Action)):
        st.status(":shimmer[Thinking]", type="step")


def show_writing(writing: Writing) -> None:
    """Plain text, since none of it is checked. The box is there even when empty, or the trace would be redrawn."""
    with st.container(key="writing", border=bool(writing.text), gap="xsmall"):
        if writing.text:
            labelled("Reasoning" if writing.is_reasoning else "Writing · not checked yet", "")
            paragraph(writing.text, "tt-quiet" if writing.is_reasoning else "")


def show_sent(call: ModelCall, height: int) -> None:
    st.code("\n\n".join(f"[{role}]\n{text}" for role, text in call.sent), None, wrap_lines=True, height=height)


class _Step:
    def __init__(self, number: int, action: Action, observation: Observation | None, key: str) -> None:
        self._number, self._action, self._observation, self._key = number, action, observation, key

    def show(self, workspace: Workspace, thought: str, live: bool, opened: bool, edit: Edit | None) -> None:
        action, observation = self._action, self._observation
        name = "SQL" if action.tool == "sql" else literal(agent_name(action.tool))
        label, icon = f"{_badge(action.agent)}**{self._number}. {name}**", TOOL_ICONS.get(action.tool, "build")
        if observation:
            gist = clipped(observation.summary.split(". ")[0].partition("\n")[0].rstrip("."), 70)
            label += f" · {literal(gist)} :gray[· {duration(observation.seconds)}]"
            icon = "error" if observation.failed else icon
        else:
            label += " :shimmer[running]" if live else " · stopped"
        with st.expander(label, opened, icon=f":material/{icon}:", type="step"), st.container(gap="xsmall"):
            if thought:
                labelled("Thought", thought)
            labelled("Action", "")
            st.code(written(action), "python", wrap_lines=True)
            if observation:
                self._show_observation(workspace, observation, edit)

    def _show_observation(self, workspace: Workspace, observation: Observation, edit: Edit | None) -> None:
        result = observation.result
        labelled(f"Observation · {result.name}" if result else "Observation", observation.summary)
        if observation.output:
            st.code(observation.output, None)
        if result and result.name != self._action.arguments.get("source"):
            show_relation(workspace, result, self._key, len(result.preview), visible=5)
            if observation.writeup:
                for number, scan in enumerate(observation.writeup.scans, 1):
                    with st.expander(f"Query {number} · {literal(scan.title)}", type="compact"):
                        st.code(scan.sql, "sql", wrap_lines=True)
            elif result.sql:
                labelled("SQL that fed the calculation" if result.computed else "SQL", "")
                st.code(result.sql, "sql", wrap_lines=True)
        if (
            edit
            and editable_sql(self._action, observation)
            and st.button("Edit SQL", f"edit-{self._key}", icon=":material/edit:", type="tertiary")
        ):
            edit(self._number, self._action, observation)
