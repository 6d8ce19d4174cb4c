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
    Finding,
    Handoff,
    Mode,
    ModelCall,
    Observation,
    PlanState,
    Question,
    Report,
    Review,
    Revision,
    Status,
    Thought,
    steps_in,
)
from .model import Model, ModelChoice, ModelError, Protocol
from .plan import Plan, PlanStep
from .planning.progress import completed_part, events_by_step, plan_in
from .planning.report import HEADINGS
from .providers import OPENAI_URL, check_connection, connect, installed_models, pull_model, wrap
from .rerun import Rerun, moved_periods
from .runner import Request, answer_question
from .team import SPECIALISTS

__all__ = [
    "EVENT",
    "HEADINGS",
    "OPENAI_URL",
    "SINGLE_AGENT",
    "SPECIALISTS",
    "SUPERVISOR",
    "Action",
    "Answer",
    "Call",
    "Cell",
    "Event",
    "Exchange",
    "Figure",
    "Finding",
    "Handoff",
    "Mode",
    "Model",
    "ModelCall",
    "ModelChoice",
    "ModelError",
    "Observation",
    "Plan",
    "PlanState",
    "PlanStep",
    "Protocol",
    "Question",
    "Report",
    "Request",
    "Rerun",
    "Review",
    "Revision",
    "Status",
    "Thought",
    "answer_question",
    "check_connection",
    "completed_part",
    "connect",
    "define",
    "events_by_step",
    "forget",
    "installed_models",
    "lineage",
    "moved_periods",
    "plan_in",
    "pull_model",
    "steps_in",
    "suggest",
    "wrap",
]
