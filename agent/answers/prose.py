"""The one way in which an answer is put together from checked parts."""

from collections.abc import Sequence

from tabletrace.tools import Prose

from ..events import Answer, Section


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
