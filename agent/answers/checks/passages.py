"""Cut an answer into sentences and table cells, and find the rows and columns that each is about."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ...events import Cell as CellAddress
from ...events import Figure, Markup
from .cues import Direction, direction_of, words_in
from .evidence import Datum, Evidence, Label
from .numerals import Numeral

SENTENCE = re.compile(r"(?:\b(?:vs|approx|ca|e\.g|i\.e|Mrs?|Dr|St|Inc|Mio|Mrd)\.|[^.!?;\n]|[.!?](?=\S))+[.!?]?")
# As labels, these count only with a capital or before their column's name.
EVERYDAY_WORDS = set(
    """high low medium other others no yes none new open all total average standard normal good may top first second
    small large one same unknown""".split()
) | {name.lower() for name in calendar.month_abbr}


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    labels: set[Label]


@dataclass(eq=False)
class Traced:
    numeral: Numeral
    passage: "Passage"
    data: list[Datum] = field(default_factory=list)
    """Every cell that has this value, the likeliest first, or the operands of `working`."""
    working: str = ""
    value: float | None = None
    """Unrounded, once it is traced."""
    change: float = 0
    """For a difference between two periods: positive where the later is higher."""
    is_difference: bool = False
    fact_of: str | None = None
    fault: str = ""

    @property
    def is_cell(self) -> bool:
        return bool(self.data) and not self.working

    @property
    def before(self) -> str:
        return self.passage.whole[self.passage.start : self.numeral.start]

    @property
    def after(self) -> str:
        return self.passage.whole[self.numeral.end : self.passage.end]

    @property
    def ends_a_range(self) -> bool:
        """As both figures of "$5–$8" do."""
        is_first = re.match(r"[-–][$€£]?\d|\+", self.after)
        return bool(is_first or re.search(r"\d[%KkM]?[-–]$", self.before))

    @cached_property
    def direction(self) -> Direction:
        return direction_of(self.before[-80:], self.numeral.text, self.after)

    def figure(self) -> Figure:
        cells = [datum.cell for datum in (self.data if self.working else self.data[:1])]
        cells = cells or ([CellAddress(result=self.fact_of)] if self.fact_of else [])
        return Figure(
            text=self.numeral.text, start=self.numeral.start, cells=cells, working=self.working, fault=self.fault
        )


@dataclass(eq=False)
class Passage:
    whole: str
    start: int
    end: int
    named: list[Mention]
    header: "Passage | None" = None
    """For a cell of a table."""
    around: list["Passage"] = field(default_factory=list)
    """The other cells of its row; or the sentence before, and the line that leads its list in."""
    is_header: bool = False
    figures: list[Traced] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]

    @property
    def parts(self) -> list["Passage"]:
        """What is read as one with it."""
        return [self, self.header, *self.around] if self.header else [self]

    @cached_property
    def wording(self) -> str:
        return " ".join(part.text for part in self.parts[:3])

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.wording)

    @cached_property
    def labels(self) -> set[Label]:
        return {label for part in self.parts for mention in part.named for label in mention.labels}

    @cached_property
    def carried(self) -> set[Label]:
        """Its labels, and of other kinds, those that the text before it named."""
        kinds = {kind for kind, _ in self.labels}
        return self.labels | {label for part in self.around for label in part.labels if label[0] not in kinds}


def passages_of(text: str, markup: list[Markup], evidence: Evidence) -> list[Passage]:
    named, passages, position = mentions(text, evidence), list[Passage](), 0

    def passage(start: int, end: int) -> Passage:
        return Passage(text, start, end, [mention for mention in named if start <= mention.start < end])

    for table in [*_tables(markup), None]:
        sentences, lead_in = list[Passage](), list[Passage]()
        for match in SENTENCE.finditer(text, position, table.start if table else len(text)):
            if not re.fullmatch(r"\s*\d+\.|\s*", match[0]) or text[match.start() - 1 : match.start()] not in "\n":
                is_new_paragraph = text.endswith("\n\n", 0, match.start()) and not re.match(r"[-•] ", match[0])
                lead_in = [] if is_new_paragraph else lead_in
                sentences.append(sentence := passage(*match.span()))
                sentence.around = [*sentences[-2:-1], *lead_in]
                lead_in = [sentence] if match[0].rstrip().endswith(":") else lead_in
        passages += sentences
        if table:
            headers, *rows = [[passage(cell.start, cell.end) for cell in row.inside] for row in table.inside]
            for header in headers:
                header.is_header = True
            for row in rows:
                for cell, header in zip(row, headers, strict=True):
                    cell.header, cell.around = header, [other for other in row if other is not cell]
            passages += [*headers, *(cell for row in rows for cell in row)]
            position = table.end
    return passages


def _tables(markup: list[Markup]) -> Iterator[Markup]:
    for part in markup:
        yield from [part] if part.tag == "table" else _tables(part.inside)


def comparable(text: str) -> str:
    """Lower case with plain dashes, and every character in its place."""
    lowered = "".join(lower if len(lower := char.lower()) == 1 else char for char in text).replace("–", "-")
    # "One-year contracts" are those of One year.
    return re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", lowered)


def mentions(text: str, evidence: Evidence) -> list[Mention]:
    """Where the text names rows: the longest spellings first, without overlap."""
    lowered, found = comparable(text), list[Mention]()
    headers = {column.label.lower() for table in evidence.tables for column in table.columns}
    for spelling in sorted((s for s in evidence.spellings if s and comparable(s) in lowered), key=len, reverse=True):
        labels = evidence.spellings[spelling]
        plural = "s?" if len(spelling) > 3 and spelling[-1].isalpha() else ""
        for match in re.finditer(rf"(?<![\w'’$.,]){re.escape(comparable(spelling))}{plural}(?![\w%]|[.,]\d)", lowered):
            start, end = match.span()
            if len(spelling) == 1 and "/" in text[max(0, start - 1) : end + 1]:
                # The Y of a header such as Paid (Y/N).
                continue
            is_everyday = len(spelling) <= 2 or spelling in EVERYDAY_WORDS or spelling in headers
            next_word = words_in(" ".join(text[end : end + 30].split()[:1]))
            is_label = not text[start:end].islower() or any(next_word & words_in(kind) for kind, _ in labels)
            if (is_label or not is_everyday) and not any(other.start < end and start < other.end for other in found):
                found.append(Mention(start, end, labels))
    return sorted(found, key=lambda mention: mention.start)
