"""The specialists, and which tools each one owns."""

from dataclasses import dataclass
from typing import Any

from tabletrace.tools import Tool

SHARED_TOOLS = ("lookup", "sql")


@dataclass(frozen=True)
class Specialist:
    skill: str
    owns: tuple[str, ...]


SPECIALISTS = {
    "segment_analyst": Specialist(
        "filters, totals, groups, joins and cleaning", ("filter", "aggregate", "join", "clean")
    ),
    "statistics_analyst": Specialist(
        "statistics, tests, top performers, and analyses of why and what next", ("statistics", "top", "analyse")
    ),
    "chart_designer": Specialist("charts", ("chart",)),
}


def tools_of(specialist: str, tools: dict[str, Tool[Any]]) -> dict[str, Tool[Any]]:
    names = SPECIALISTS[specialist].owns + SHARED_TOOLS
    return {name: tool for name, tool in tools.items() if name in names or tool.owner == specialist}


def owner_of(tool: str) -> str:
    return next((name for name, specialist in SPECIALISTS.items() if tool in specialist.owns), "segment_analyst")
