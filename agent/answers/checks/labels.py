"""Whether each figure stands with its own row and its own column."""

import re
from collections import defaultdict

from .cues import FELL, FILLERS, ROSE, any_of, words_in
from .evidence import Datum, Series
from .passages import Mention, Passage, Traced

POINTS_FORWARD = re.compile(r"(?i)\)? ?(?:\w+ ){0,3}?(?:for|in|from|at|by|of|on|to|with|among|under)(?: the)? | ?\(| ")
UNNAMED_ROW = any_of(
    "next runner-up second others? rest elsewhere previous prior earlier before overall average versus vs against"
    " compared"
)
ASIDE = any_of("ahead~of than beat\\w* behind above below")
FUNCTIONS = {
    "sum": any_of("total sum overall combined"),
    "mean": any_of("averag\\w+ mean avg"),
    "median": any_of("median"),
}
CHANGES = ("change", "change_pct")


def check_labels(passage: Passage, text: str, series: list[Series]) -> None:
    """Gives each misplaced figure its fault. `text` is the answer without words that only look like claims."""
    cells = [item for item in passage.figures if item.is_cell and not item.fault]
    if passage.header:
        for item in cells:
            _check_table_cell(item)
    else:
        _check_rows(passage, cells)
    for item in cells:
        item.fault = item.fault or _wrong_column(item, series) or _wrong_function(item)
    for item in passage.figures:
        item.fault = item.fault or _wrong_direction(item, text[passage.start : passage.end])


def _misplaced(item: Traced, kind: str, mention: Mention) -> str:
    owner = next(name for own_kind, name in item.data[0].labels if own_kind == kind)
    said = item.passage.whole[mention.start : mention.end]
    return f"{item.numeral.text} is the figure for {owner.title()}, not for {said}."


def _check_table_cell(item: Traced) -> None:
    datum, passage = item.data[0], item.passage
    if datum.goes_against(passage.labels) and datum.column.role == "measure":
        kinds = {kind for kind, _ in datum.labels - passage.labels}
        named = [(m, kind) for part in passage.parts for m in part.named for kind, _ in m.labels if kind in kinds]
        item.fault = _misplaced(item, named[0][1], named[0][0])


def _check_rows(passage: Passage, cells: list[Traced]) -> None:
    """Figures and labels must pair up in one consistent way, for each kind of label and each column."""
    for kind in sorted({kind for kind, _ in passage.labels}):
        named = [mention for mention in passage.named if any(k == kind for k, _ in mention.labels)]
        columns = defaultdict(list)
        for item in cells:
            # A change lies between two periods, so it goes with either.
            is_change = item.data[0].when and (item.data[0].column.function in CHANGES or item.direction.sign)
            is_labelled = all(any(k == kind for k, _ in datum.labels) for datum in item.data)
            if is_labelled and not item.ends_a_range and not (is_change and any(_own(item, m, kind) for m in named)):
                columns[item.data[0].series].append(item)
        for items in columns.values():
            _pair_up(items, named, kind)


def _pair_up(items: list[Traced], named: list[Mention], kind: str) -> None:
    before = [next((m for m in reversed(named) if m.start < item.numeral.start), None) for item in items]
    after = [next((m for m in named if m.start >= item.numeral.end), None) for item in items]
    linked = [
        following
        if following and POINTS_FORWARD.fullmatch(item.passage.whole[item.numeral.end : following.start])
        else preceding or following
        for item, preceding, following in zip(items, before, after, strict=True)
    ]
    in_order = [mention for mention in named if mention.start < items[0].numeral.start]
    # With one figure, "North beat East with X" fits the label after it, but says the opposite.
    readings = [linked, before, after] if len(items) > 1 else [linked]
    readings += [list(order) for order in (named, in_order) if len(order) == len(items) > 1]
    fitting = [[_own(item, m, kind) for item, m in zip(items, reading, strict=True)] for reading in readings]
    best = next((fits for fits in fitting if all(fits)), fitting[0])
    for item, own, mention in zip(items, best, linked, strict=True):
        if own:
            item.data = own
        elif mention and not item.fault and not _is_of_another_row(item, items, mention, named, kind):
            item.fault = _misplaced(item, kind, mention)


def _is_of_another_row(item: Traced, items: list[Traced], mention: Mention, named: list[Mention], kind: str) -> bool:
    """Whether the sentence can mean the figure for its true row, although another's name is nearer."""
    whole, numeral = item.passage.whole, item.numeral
    between = whole[min(mention.end, numeral.end) : max(mention.start, numeral.start)]
    is_tight = bool(re.fullmatch(r"(?i):? \(?|,? (?:with|at|for|in|from)(?: the)? ", between))
    has_its_own = any(_own(other, mention, kind) for other in items if other is not item)
    if not any(_own(item, other, kind) for other in named):
        # "West leads. It made X, against Y for East", or "West made X, and the runner-up Y".
        is_carried = any(_own(item, m, kind) for part in item.passage.around[:1] for m in part.named)
        is_opening = numeral.start < named[0].start and not is_tight
        return has_its_own or (is_carried and is_opening) or (not is_tight and bool(UNNAMED_ROW.search(between)))
    # "West leads, ahead of East, with X".
    is_subject = bool(_own(item, named[0], kind)) and named[0].start < numeral.start
    is_aside = ASIDE.search(whole[named[0].end : numeral.start]) and item is items[0] and between != " ("
    return has_its_own or (is_subject and bool(is_aside or not is_tight))


def _own(item: Traced, mention: Mention | None, kind: str) -> list[Datum]:
    return [d for d in item.data if mention and any(label in d.labels for label in mention.labels if label[0] == kind)]


def _wrong_column(item: Traced, series: list[Series]) -> str:
    """Only where the figure stands right by the name of another column of its result."""
    if item.passage.header:
        said = item.passage.header.text
    elif beside := re.match(r" (?:in|of) (\w+)(?![\w ]*\d)", item.after) or re.search(
        r"(\w+) (?:was|were|is|are|of|totall?ed|reached|came to) $", item.before
    ):
        said = beside[1]
    else:
        return ""
    words, own = words_in(said) - FILLERS, item.data[0]
    is_own = any(datum.series.words & item.passage.words or not datum.series.words for datum in item.data)
    if is_own or not words or item.numeral.unit == "%" or own.column.function in ("formula", "test"):
        return ""
    is_other = any(other.result is own.result and other.words == words for other in series)
    return f"{item.numeral.text} is the {own.column.label.lower()}, not the {said.lower()}." if is_other else ""


def _wrong_function(item: Traced) -> str:
    functions, column = {datum.column.function for datum in item.data}, item.data[0].column
    if not functions <= FUNCTIONS.keys() or len(item.passage.figures) > 1 or item.numeral.unit == "%":
        return ""
    words = item.passage.header.text if item.passage.header else item.passage.text
    for header in column.sources:
        words = re.sub(re.escape(header).replace("_", "[_ ]"), "", words, flags=re.IGNORECASE)
    # "Above the average" and "of the total" speak of another figure.
    words = re.sub(r"(?i)\b(?:above|below|than|of|in)[ -](?:the )?(?:\w+ )?(?:average|mean|median|total)\b", "", words)
    said = {function for function, pattern in FUNCTIONS.items() if pattern.search(words)}
    is_in_header = any(pattern.search(" ".join(column.sources).replace("_", " ")) for pattern in FUNCTIONS.values())
    if (said - {"sum"} or re.search(r"(?i)\btotal\b", words)) and not said & functions and not is_in_header:
        return f"{item.numeral.text} is the {column.label.lower()}, not the {min(said)}."
    return ""


def _wrong_direction(item: Traced, sentence: str) -> str:
    if item.direction.against_other or item.numeral.value < 0:
        return ""
    datum = item.data[0] if item.is_cell else None
    is_signed = datum and (
        datum.column.function in CHANGES or datum.series.words & {"change", "growth", "yoy", "mom", "delta"}
    )
    change = datum.value if datum and is_signed else item.change
    said = item.direction.sign
    if not said and len(item.passage.figures) == 1:
        said = bool(ROSE.search(sentence)) - bool(FELL.search(sentence))
    if change * said < 0:
        return f"{item.numeral.text} is {'a rise, not a fall' if change > 0 else 'a fall, not a rise'}."
    return ""
