"""Markdown, in which nothing from a file or a model is markup."""

import re
from pathlib import Path

from ..control_codes import printable
from ..turn import Turn
from .contents import Contents, Grid, cautions, remarks, trace
from .drafts import Drafts


def escaped(text: str) -> str:
    """One line. The joiner keeps a renderer from making a link of an address."""
    line = re.sub(r"[\\`*_\[\]<>|&~$#!]", r"\\\g<0>", printable(" ".join(text.split())))
    line = re.sub(r"^(\d*)([-+=.)])(?!\d)", r"\1\\\2", line)
    return re.sub(r":(?=//)|www(?=\.)|@(?=\w)", "\\g<0>\u2060", line)


def paragraphs(text: str) -> str:
    return "\n\n".join(escaped(line) for line in text.splitlines() if line.strip())


def _fenced(code: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall(r"`*", code)))
    return f"{fence}{language}\n{printable(code)}\n{fence}"


def _table(grid: Grid) -> str:
    rule = ["--:" if numeric else ":--" for numeric in grid.numeric]
    rows = [[*map(escaped, grid.headers)], rule, *([*map(escaped, row)] for row in grid.rows)]
    return f"{escaped(grid.title)}. {grid.cut}".strip() + "\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def answer_section(turn: Turn) -> str:
    warnings = [f"**{escaped(text)}**" for text in cautions(turn)]
    blocks = [f"## {escaped(turn.question)}"]
    for section, text in turn.ending.parts():
        if section.heading:
            blocks.append(f"### {escaped(section.heading)}")
        blocks.append(paragraphs(text))
    return "\n\n".join([*blocks, *warnings, *map(escaped, remarks(turn))])


def assumptions_section(contents: Contents) -> str:
    return "## Data and assumptions\n\n" + "\n".join(
        f"- {escaped(f'{subject}: {text}')}" for subject, text in contents.assumptions()
    )


def write(contents: Contents, path: Path, drafts: Drafts) -> list[Path]:
    parts = [f"# {escaped(contents.title)}"]
    for turn in contents.turns:
        parts += [answer_section(turn), *(_table(contents.grid(result)) for result in turn.results), "### Trace"]
        for entry in trace(turn):
            parts += [
                f"**{entry.heading}:** {escaped(entry.text)}",
                *[_fenced(entry.code, entry.language)] * bool(entry.code),
            ]
    drafts.write(path, "\n\n".join([*parts, assumptions_section(contents)]) + "\n")
    return []
