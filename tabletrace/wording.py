"""Phrases that the page and the terminal share."""

from .settings import BUILTIN


def agent_name(agent: str) -> str:
    return agent.replace("_", " ").capitalize()


def model_name(model: str) -> str:
    return "Built-in reasoner, not an AI model" if model == BUILTIN else model


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
