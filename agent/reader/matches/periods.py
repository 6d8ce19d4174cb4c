"""Periods in a question, as the texts that during() takes. Relative ones stay relative."""

import re
from dataclasses import dataclass

from tabletrace.query import MONTH_NUMBERS

from .words import read_number

PLACES = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_MONTH, _PLACE, _DAY = "|".join(MONTH_NUMBERS), "|".join(PLACES), r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?:(?: of| in| ,| -)? (?P<year>(?:19|20)\d\d))?"
_GRAIN = r"(?P<grain>day|week|month|quarter|year)"
PATTERNS = [
    re.compile(pattern + r"(?= |$)")
    for pattern in (
        r"(?P<iso>\d{4}-\d\d(?:-\d\d)?)",
        r"(?P<year>(?:19|20)\d\d)(?: -)? (?P<letter>[qh])(?P<index>[1-4])",
        rf"(?P<letter>[qh])(?P<index>[1-4]){_YEAR}",
        rf"(?P<place>{_PLACE}) (?P<letter>quarter|half)(?: of the year)?{_YEAR}",
        r"(?P<place>last|final) (?P<letter>quarter|half) (?:of|in) (?P<year>(?:19|20)\d\d)",
        rf"{_DAY}(?: of)? (?P<month>{_MONTH}){_YEAR}",
        rf"(?P<month>{_MONTH}) {_DAY}{_YEAR}",
        rf"(?P<month>{_MONTH}){_YEAR}",
        rf"(?P<relative>last|past|previous|latest|most recent) (?P<count>\w+) {_GRAIN}s",
        rf"(?P<relative>last|past|previous|prior|latest|most recent|this|current) {_GRAIN}",
        r"(?P<whole>ytd|mtd|qtd|(?:year|month|quarter)(?: -)? to(?: -)? date|today|yesterday)",
        r"(?:year |calendar )?(?P<year>(?:1[6-9]|20)\d\d)",
    )
]


@dataclass(frozen=True)
class Named:
    text: str
    """Without a year it starts with a dash, as -03 and -Q1 do."""
    grain: str
    length: int
    """In words."""


def periods_at(words: list[str]) -> list[Named]:
    text = " ".join(words[:7])
    found = [(match, _named(match.groupdict())) for pattern in PATTERNS if (match := pattern.match(text))]
    return [Named(*period, len(match[0].split())) for match, period in found if period]


def _named(parts: dict[str, str | None]) -> tuple[str, str] | None:
    year = parts.get("year") or ""
    if iso := parts.get("iso"):
        return iso, "day" if iso.count("-") == 2 else "month"
    if letter := parts.get("letter"):
        most = 4 if letter[0] == "q" else 2
        index = int(parts.get("index") or PLACES.get(parts.get("place") or "", most))
        return (f"{year}-{letter[0].upper()}{index}", "quarter" if most == 4 else "half") if index <= most else None
    if month := parts.get("month"):
        day = f"-{int(parts['day'] or 0):02}" if parts.get("day") else ""
        return f"{year}-{MONTH_NUMBERS[month]:02}{day}", "day" if day else "month"
    if whole := parts.get("whole"):
        return whole.replace(" -", ""), "day" if whole.endswith("day") else ""
    if relative := parts.get("relative"):
        count, grain = read_number(parts.get("count") or "1"), parts["grain"] or ""
        if not count or not 0 < count[0] < 1000 or count[0] % 1:
            return None
        which = "this" if relative in ("this", "current", "latest", "most recent") else "last"
        return (f"{which} {grain}", grain) if count[0] == 1 else (f"last {count[0]} {grain}s", "")
    return year, "year"
