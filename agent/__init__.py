"""Graphs, reasoners, prompts, events and answer checks. Data is touched only through tools and the catalog."""

from .builtin import suggest
from .checks.evidence import lineage
from .decisions import SINGLE_AGENT, SUPERVISOR, Call, Exchange
from .definitions import define, forget
from .events import (
    EVENT,
    Action,
    Answer,
    Cell,
    Event,
    Figure,
    Handoff,
    Mode,
    ModelCall,
    Observation,
    Question,
    Report,
    Revision,
    Status,
    Thought,
)
from .model import Model, ModelChoice, ModelError, Protocol
from .providers import OPENAI_URL, check_connection, connect, installed_models, pull_model, wrap
from .rerun import rerun, steps_in
from .runner import answer_question

__all__ = [
    "EVENT",
    "OPENAI_URL",
    "SINGLE_AGENT",
    "SUPERVISOR",
    "Action",
    "Answer",
    "Call",
    "Cell",
    "Event",
    "Exchange",
    "Figure",
    "Handoff",
    "Mode",
    "Model",
    "ModelCall",
    "ModelChoice",
    "ModelError",
    "Observation",
    "Protocol",
    "Question",
    "Report",
    "Revision",
    "Status",
    "Thought",
    "answer_question",
    "check_connection",
    "connect",
    "define",
    "forget",
    "installed_models",
    "lineage",
    "pull_model",
    "rerun",
    "steps_in",
    "suggest",
    "wrap",
]
