"""Phrases that the page and the terminal share."""

from tabletrace.workspace import Receipt, counted

from .settings import BUILTIN


def agent_name(agent: str) -> str:
    return agent.replace("_", " ").capitalize()


def model_name(model: str) -> str:
    return "Built-in reasoner, not an AI model" if model == BUILTIN else model


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def line_account(receipt: Receipt) -> str:
    parts = {
        "data": receipt.data_lines,
        "header": receipt.header_lines,
        "set aside": receipt.set_aside_lines,
        "rejected": receipt.rejected_lines,
    }
    fates = ", ".join(f"{count:,} {fate}" for fate, count in parts.items() if count)
    return f"{counted(receipt.rows, 'row')} from {counted(receipt.lines, 'line')}: {fates}."
