"""Text whose figures know the cells that they come from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from pydantic import BaseModel


class Cell(BaseModel):
    result: str
    row: int | None = None
    """None for a fact about the whole result, such as its row count."""
    column: str = ""


class Figure(BaseModel):
    """A number in an answer, and where it comes from."""

    text: str
    start: int
    cells: list[Cell] = []
    working: str = ""
    """The arithmetic, where it is not simply one cell."""
    fault: str = ""
    doubt: str = ""
    """What is wrong with the query behind it, though the figure is traced."""


@dataclass(frozen=True)
class Prose:
    text: str
    figures: list[Figure] | None = None
    """None where they have yet to be traced."""

    @classmethod
    def joined(cls, parts: Sequence["Prose"], gap: str = " ") -> "Prose":
        text, figures = "", list[Figure]()
        for part in parts:
            text += gap if text else ""
            figures += [figure.model_copy(update={"start": figure.start + len(text)}) for figure in part.figures or []]
            text += part.text
        return cls(text, None if any(part.figures is None for part in parts) else figures)


@dataclass
class Pen:
    """Marks each figure as it is written, so that none has to be found in the text again."""

    _mark: str = field(default_factory=lambda: uuid4().hex)
    _figures: list[Figure] = field(default_factory=list)

    def figure(self, text: str, *cells: Cell, working: str = "") -> str:
        self._figures.append(Figure(text=text, start=0, cells=list(cells), working=working))
        return f"<{self._mark}:{len(self._figures) - 1}>"

    def prose(self, marked: str) -> Prose:
        text, figures = "", []
        for at, piece in enumerate(re.split(rf"<{self._mark}:(\d+)>", marked)):
            if at % 2:
                figures.append(self._figures[int(piece)].model_copy(update={"start": len(text)}))
            text += figures[-1].text if at % 2 else piece
        return Prose(text, figures)
