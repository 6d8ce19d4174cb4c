"""Markdown, in which nothing from a file is markup, and of a model's only its lists, emphasis and tables."""

import re
from itertools import groupby
from pathlib import Path
from textwrap import indent

from tabletrace.agent import Element, layout

from ..control_codes import printable
from ..turn import Turn
from .contents import Contents, Grid, cautions, remarks, trace
from .drafts import Drafts

EMPHASIS = {"strong": "**", "em": "*"}
RULES = {"right": "--:", "center": ":-:"}


def escaped(text: str) -> str:
    """One line. The joiner keeps a renderer from making a link of an address."""
    line = re.sub(r"[\\`*_\[\]<>|&~$#!]", r"\\\g<0>", printable(" ".join(text.split())))
    line = re.sub(r"^(\d*)([-+=.)])(?!\d)", r"\1\\\2", line)
    return re.sub(r":(?=//)|www(?=\.)|@(?=\w)", "\\g<0>\u2060", line)


def _fenced(code: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall(r"`*", code)))
    return f"{fence}{language}\n{printable(code)}\n{fence}"


def _table(grid: Grid) -> str:
    rule = ["--:" if numeric else ":--" for numeric in grid.numeric]
    rows = [[*map(escaped, grid.headers)], rule, *([*map(escaped, row)] for row in grid.rows)]
    return f"{escaped(grid.title)}. {grid.cut}".strip() + "\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _written(pieces: list[Element | str]) -> str:
    if any(isinstance(piece, Element) and piece.is_block for piece in pieces):
        return "\n\n".join(_block(piece) for piece in pieces if isinstance(piece, Element))
    return "\n\n".join(_inline(line) for line in _lines(pieces) if _plain(line).strip())


def _plain(pieces: list[Element | str]) -> str:
    return "".join(piece if isinstance(piece, str) else _plain(piece.inside) for piece in pieces)


def _lines(pieces: list[Element | str]) -> list[list[Element | str]]:
    lines: list[list[Element | str]] = [[]]
    for piece in pieces:
        first, *others = piece.split("\n") if isinstance(piece, str) else [piece]
        lines[-1].append(first)
        lines += [[other] for other in others]
    return lines


def _inline(pieces: list[Element | str]) -> str:
    """Text is escaped in whole runs, so that a figure cannot split an address or a list's number."""
    written = []
    for is_marked, run in groupby(pieces, lambda piece: isinstance(piece, Element) and piece.tag in EMPHASIS):
        if is_marked:
            written += [f"{EMPHASIS[e.tag]}{_inline(e.inside)}{EMPHASIS[e.tag]}" for e in run if isinstance(e, Element)]
        else:
            text = _plain(list(run))
            written += [" " if text[:1].isspace() else "", escaped(text), " " if text[-1:].isspace() else ""]
    return " ".join("".join(written).split())


def _block(block: Element) -> str:
    parts = [part for part in block.inside if isinstance(part, Element)]
    match block.tag:
        case "ul" | "ol":
            markers = ["- " if block.tag == "ul" else f"{block.number + at}. " for at in range(len(parts))]
            items = [
                indent(_written(item.inside), " " * len(m)).lstrip() for item, m in zip(parts, markers, strict=True)
            ]
            return "\n".join(map(str.__add__, markers, items))
        case "table":
            cells = [[cell for cell in row.inside if isinstance(cell, Element)] for row in parts]
            rows = [[_inline(cell.inside) for cell in row] for row in cells]
            rows.insert(1, [RULES.get(cell.align, ":--") for cell in cells[0]])
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
        case "h4":
            return f"#### {_inline(block.inside)}"
        case "pre":
            return _fenced(_plain(block.inside), "")
        case "blockquote":
            return indent(_written(block.inside), "> ", lambda _: True)
    return _written(block.inside)


def answer_section(turn: Turn) -> str:
    warnings = [f"**{escaped(text)}**" for text in cautions(turn)]
    blocks = [f"## {escaped(turn.question)}"]
    for section, _ in turn.ending.parts():
        if section.heading:
            blocks.append(f"### {escaped(section.heading)}")
        blocks.append(_written(layout(turn.ending, section)))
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
                *([_fenced(entry.code, entry.language)] if entry.code else []),
            ]
    drafts.write(path, "\n\n".join([*parts, assumptions_section(contents)]) + "\n")
    return []
