"""The rows that a sentence takes in by their ends, as "1–3 nights", "7+" and "June to August" do."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from .evidence import Datum, Series
from .passages import Passage

NUMBER = r"(?<![\w.,$€£])(\d+)"
BETWEEN = re.compile(rf"{NUMBER}(?: ?[-–] ?| to | through | and )(\d+)\b(?![.,]\d|%)")
FROM = re.compile(rf"(?i){NUMBER}(?:\+|(?: \w+)? (?:or|and) (?:more|over|above|up|longer|higher|later))|at least (\d+)")
UP_TO = re.compile(
    rf"(?i){NUMBER}(?: \w+)? (?:or|and) (?:fewer|less|under|below|lower|earlier)|(?:at most|up to) (\d+)"
)
HOURS = re.compile(r"(?i)\b(\d\d?)(?::00)? ?([ap]m)?(?: ?[-–] ?| to | and )(\d\d?)(?::00 ?|:59| ?(?=[ap]m))([ap]m)?")
THROUGH = re.compile(r"(?i) ?[-–] ?| (?:to|through|until|and) ")


def place_of(datum: Datum) -> float | None:
    """The number that its row is named by."""
    names = [name for _, name in datum.labels - datum.series.shared]
    return float(names[0]) if len(names) == 1 and names[0].isdecimal() else None


def _hour(number: str, half: str) -> int:
    return int(number) % 12 + (12 if half.lower() == "pm" else 0) if half else int(number)


def spans_in(passage: Passage, series: Series) -> Iterator[list[Datum]]:
    wording, data = passage.wording, series.data
    ends = [(float(low), float(high)) for low, high in BETWEEN.findall(wording)]
    ends += [(float("".join(low)), math.inf) for low in FROM.findall(wording)]
    ends += [(-math.inf, float("".join(high))) for high in UP_TO.findall(wording)]
    for first, first_half, last, half in HOURS.findall(wording):
        # The hour at which it ends may be in it or not.
        ends += [(_hour(first, first_half or half), _hour(last, half) - less) for less in (0, 1)]
    for low, high in ends:
        yield [datum for datum in data if (place := place_of(datum)) is not None and low <= place <= high]
    for opening, closing in [pair for part in passage.parts for pair in pairwise(part.named)]:
        if THROUGH.fullmatch(passage.whole[opening.end : closing.start]):
            # "June to August" lies in whichever year is named, or else in the first.
            rows = [at for at, datum in enumerate(data) if datum.labels & closing.labels]
            stop = next((at for at in rows if not data[at].goes_against(passage.labels)), -1) + 1
            starts = [at for at, datum in enumerate(data[:stop]) if datum.labels & opening.labels]
            yield data[starts[-1] : stop] if starts else []
