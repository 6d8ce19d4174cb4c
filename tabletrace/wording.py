"""Phrases that the page, the terminal and the exports share."""

from tabletrace.agent import Mode

from .settings import BUILTIN

MODES: dict[Mode, str] = {"single": "Single agent", "supervisor": "Supervisor", "plan": "Plan", "code": "Python"}
OPINION = "The model's opinion of its first draft"
OUT_OF_DATE = "The data has changed since this answer."


def agent_name(agent: str) -> str:
    return agent.replace("_", " ").capitalize()


def model_name(model: str) -> str:
    return "Built-in reasoner, not an AI model" if model == BUILTIN else model


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
