"""Graphs, reasoners, prompts, events and answer checks. Data is touched only through tools and the catalog."""

from .answers.checks.evidence import lineage
from .answers.layout import Element, layout
from .definitions import define, forget
from .earlier import exchange_of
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
    Section,
    Status,
    Thought,
    steps_in,
)
from .graphs.planning.outline import with_doubts
from .graphs.planning.progress import completed_part, events_by_step, plan_in
from .graphs.planning.report import charts_in
from .graphs.rerun import Rerun, moved_periods
from .graphs.team import SPECIALISTS
from .models.choice import OPENAI_URL, SERVICES, ModelChoice, Protocol
from .models.model import Model, ModelError
from .models.providers import check_connection, connect, installed_models, pull_model, served_models, wrap
from .models.writing import Writing, current_watcher
from .plan import Plan, PlanStep
from .reading import Reading
from .reasoners.suggestions import suggest
from .run import SINGLE_AGENT, SUPERVISOR, Call, Exchange
from .runner import Request, answer_question

__all__ = [
    "EVENT",
    "OPENAI_URL",
    "SERVICES",
    "SINGLE_AGENT",
    "SPECIALISTS",
    "SUPERVISOR",
    "Action",
    "Answer",
    "Call",
    "Cell",
    "Element",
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
    "Reading",
    "Report",
    "Request",
    "Rerun",
    "Review",
    "Revision",
    "Section",
    "Status",
    "Thought",
    "Writing",
    "answer_question",
    "charts_in",
    "check_connection",
    "completed_part",
    "connect",
    "current_watcher",
    "define",
    "events_by_step",
    "exchange_of",
    "forget",
    "installed_models",
    "layout",
    "lineage",
    "moved_periods",
    "plan_in",
    "pull_model",
    "served_models",
    "steps_in",
    "suggest",
    "with_doubts",
    "wrap",
]
