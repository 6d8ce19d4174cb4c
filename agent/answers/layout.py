"""A section of an answer as a tree of text, figures and markup, for each surface to render in its own way."""

from dataclasses import dataclass, field

from ..events import Answer, Markup, Section

HOLDS_NO_TEXT = ("ul", "ol", "li", "table", "tr", "blockquote")
BLOCKS = ("p", "h4", "pre", *HOLDS_NO_TEXT)


@dataclass(frozen=True)
class Element:
    tag: str
    inside: list["Element | str"] = field(default_factory=list)
    align: str = ""
    number: int = 1
    """What a numbered list starts at, or a figure's place in `Answer.figures`."""

    @property
    def is_block(self) -> bool:
        return self.tag in BLOCKS


def layout(answer: Answer, section: Section) -> list[Element | str]:
    """A figure is an element with the tag "figure"."""
    markup = [part for part in answer.markup if section.start <= part.start < section.end]
    elements = _stretch(answer, section.start, section.end, markup)
    if not any(isinstance(element, Element) and element.is_block for element in elements):
        return elements
    # In a report, text that the program wrote stands between a model's blocks.
    blocks: list[Element | str] = []
    loose: list[Element | str] = []
    for element in [*elements, None]:
        if element is not None and (isinstance(element, str) or not element.is_block):
            loose.append(element)
            continue
        if any(isinstance(part, Element) or part.strip("•\n ") for part in loose):
            blocks.append(Element("p", loose))
        blocks, loose = [*blocks, element] if element else blocks, []
    return blocks


def _stretch(answer: Answer, start: int, end: int, markup: list[Markup]) -> list[Element | str]:
    elements: list[Element | str] = []
    for part in markup:
        elements += _text(answer, start, part.start)
        inside = _stretch(answer, part.start, part.end, part.inside)
        if part.tag in HOLDS_NO_TEXT:
            # The bullets and bars of the plain text.
            inside = [inner for inner in inside if isinstance(inner, Element) and inner.tag != "figure"]
        elements.append(Element(part.tag, inside, part.align, part.number))
        start = part.end
    return elements + _text(answer, start, end)


def _text(answer: Answer, start: int, end: int) -> list[Element | str]:
    """A figure that is only partly bold comes in two pieces."""
    pieces: list[Element | str] = []
    for index, figure in enumerate(answer.figures):
        first, last = max(start, figure.start), min(end, figure.start + len(figure.text))
        if first < last:
            pieces += [answer.text[start:first], Element("figure", [answer.text[first:last]], number=index)]
            start = last
    return [piece for piece in (*pieces, answer.text[start:end]) if piece]
