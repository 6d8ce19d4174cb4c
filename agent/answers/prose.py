"""Text whose figures know their cells, and the one way in which an answer is put together from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from ..events import Answer, Cell, Figure, Section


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


def sectioned(parts: Sequence[tuple[str, Sequence[Answer]]]) -> Answer:
    """One answer from checked ones, under these headings. The first has none, and is the lead."""
    whole = Answer(status="answered", text="")
    for heading, answers in [(heading, answers) for heading, answers in parts if answers]:
        whole.text += f"\n\n{heading}\n" if heading else ""
        marker = "• " if heading and len(answers) > 1 else ""
        pieces = [Prose.joined([Prose(marker, []), Prose(a.text, a.figures)], "") for a in answers]
        body = Prose.joined([Prose(whole.text, whole.figures), Prose.joined(pieces, "\n" if heading else " ")], "")
        results = list(dict.fromkeys(name for answer in answers for name in answer.results))
        whole.sections.append(Section(heading=heading, start=len(whole.text), end=len(body.text), results=results))
        place = len(whole.text)
        whole.text, whole.figures = body.text, body.figures or []
        for answer in answers:
            place = whole.text.index(answer.text, place)
            whole.markup += [part.shifted(place) for part in answer.markup]
            place += len(answer.text)
            whole.warnings = list(dict.fromkeys(whole.warnings + answer.warnings))
            whole.notes = list(dict.fromkeys(whole.notes + answer.notes))
            whole.results = list(dict.fromkeys([*answer.results, *whole.results]))
    return whole
