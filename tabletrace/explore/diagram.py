"""The agent's graph as SVG, with a slide's place in it lit. It holds none of the user's text."""

import math

from tabletrace.agent import SPECIALISTS, SUPERVISOR, Mode

from ..wording import agent_name
from .slides import ACT, ANSWER, OBSERVE, PLAN, QUESTION, THINK, Slide

Place = tuple[float, float]
WIDTH, HEIGHT, GAP = 132, 52, 7
LOOP = [(THINK, ACT), (ACT, OBSERVE), (OBSERVE, THINK)]
LABELS = {THINK: "Thought", ACT: "Action", OBSERVE: "Observation"}


def _loop_at(top: float) -> dict[str, Place]:
    return {THINK: (240, top), ACT: (360, top + 115), OBSERVE: (120, top + 115)}


def _graph(mode: Mode) -> tuple[dict[str, Place], list[tuple[str, str]]]:
    if mode == "supervisor":
        step = 330 / max(len(SPECIALISTS) - 1, 1)
        team = {name: (75 + step * at, 215.0) for at, name in enumerate(SPECIALISTS)}
        places = {QUESTION: (75, 30), SUPERVISOR: (240, 105), ANSWER: (405, 30), **team, **_loop_at(355)}
        orders = [edge for name in team for edge in ((SUPERVISOR, name), (name, SUPERVISOR))]
        return places, [(QUESTION, SUPERVISOR), (SUPERVISOR, ANSWER), *orders, *LOOP]
    if mode == "plan":
        places = {QUESTION: (75, 30), PLAN: (240, 125), ANSWER: (405, 30), **_loop_at(240)}
        return places, [(QUESTION, PLAN), (PLAN, ANSWER), (PLAN, THINK), (THINK, PLAN), *LOOP]
    return {QUESTION: (75, 30), ANSWER: (405, 30), **_loop_at(145)}, [(QUESTION, THINK), (THINK, ANSWER), *LOOP]


def diagram(mode: Mode, slide: Slide) -> str:
    places, edges = _graph(mode)
    shapes = [_arrow(places[start], places[end], 7 if (end, start) in edges else 0) for start, end in edges]
    if mode == "supervisor":
        shapes.append('<rect class="frame" x="30" y="285" width="420" height="230" rx="16"/>')
        whose = f"Inside the {agent_name(slide.agent).lower()}" if slide.agent else "Inside each specialist"
        shapes.append(f'<text class="caption" x="46" y="308">{whose}</text>')
        if slide.agent in places:
            x, y = places[slide.agent]
            shapes.append(f'<path class="frame" d="M{x} {y + HEIGHT / 2} V285"/>')
    for name, place in places.items():
        shapes.append(_node(name, place, "lit" if name == slide.node else "busy" if name == slide.agent else ""))
    height = max(y for _, y in places.values()) + HEIGHT
    about = f"The agent's graph, at {_label(slide.node)}"
    return f'<svg viewBox="0 0 480 {height}" role="img" aria-label="{about}">{"".join(shapes)}</svg>'


def _label(name: str) -> str:
    return LABELS.get(name, agent_name(name))


def _node(name: str, place: Place, state: str) -> str:
    (x, y), lines = place, _label(name).split()
    box = f'<rect x="{x - WIDTH / 2}" y="{y - HEIGHT / 2}" width="{WIDTH}" height="{HEIGHT}" rx="12"/>'
    words = [
        f'<text x="{x}" y="{y + 20 * (at - (len(lines) - 1) / 2)}">{line} </text>' for at, line in enumerate(lines)
    ]
    return f'<g class="node {state}">{box}{"".join(words)}</g>'


def _arrow(start: Place, end: Place, aside: float) -> str:
    """From the edge of one box to that of the other. `aside` parts it from the arrow that comes back."""
    length = math.dist(start, end)
    dx, dy = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    inside = min(WIDTH / 2 / max(abs(dx), 1e-9), HEIGHT / 2 / max(abs(dy), 1e-9)) + GAP + aside * abs(dx)
    tip, turn = length - inside, math.degrees(math.atan2(dy, dx))
    line = f"M{inside:.0f} {aside} H{tip:.0f} m-9 -5 l9 5 l-9 5"
    return f'<path class="edge" d="{line}" transform="translate({start[0]} {start[1]}) rotate({turn:.1f})"/>'
