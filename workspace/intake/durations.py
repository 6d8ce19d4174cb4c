"""Elapsed times, such as 37:30 or 1h 30m, as numbers that add up."""

import re
from collections.abc import Collection

from ..names import name_words, text_literal
from .conversion import Conversion, Habits, TextColumn

CLOCK = r"(?:(\d+) days?,? )?(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?"
WORDED = (
    r"(?:(\d+) ?d(?:ays?)?,? ?)?(?:(\d+) ?h(?:ours?|rs?)?,? ?)?"
    r"(?:(\d+) ?m(?:ins?|inutes?)?,? ?)?(?:(\d+) ?s(?:ecs?|econds?)?)?"
)
ELAPSED = re.compile(rf"-?(?:{CLOCK}(?: ?h)?|(?=\d){WORDED})")
ELAPSED_WORDS = set(
    """duration elapsed hours hrs minutes mins seconds secs spent worked overtime length runtime downtime uptime wait
    waiting handle handling talk hold lap pace total logged billable dauer stunden arbeitszeit duree""".split()
)
CLOCK_WORDS = {"start", "end", "in", "out", "from", "to", "at", "opening", "closing", "arrival", "departure"}
SHORT_WORDS = {
    "minutes",
    "mins",
    "min",
    "mm",
    "lap",
    "pace",
    "call",
    "talk",
    "hold",
    "track",
    "song",
    "length",
    "video",
}
SECONDS_IN = {"hours": 3600, "minutes": 60}


def is_elapsed(shape: str) -> bool:
    return bool(ELAPSED.fullmatch(shape))


def elapsed_conversion(column: TextColumn, shapes: Collection[str], habits: Habits, forced: bool) -> Conversion | None:
    """None for times of day, and for lengths such as 5m."""
    words = set(name_words(column.label))
    named = forced or (bool(words & ELAPSED_WORDS) and not words & CLOCK_WORDS)
    spelt = any(re.search(r":.*h|day.*:|[hm][a-z]*,? ?[09]", shape) for shape in shapes)
    if not ((named and (forced or any(":" in s or "h" in s for s in shapes))) or spelt or _passes_a_day(column, words)):
        return None
    two_parts = [shape for shape in shapes if re.fullmatch(r"-?\d+:\d\d", shape)]
    short = bool(words & SHORT_WORDS) and not words & {"hours", "hrs", "hh"}
    unit = habits.elapsed or ("minutes" if short else "hours")

    def part(pattern: str, cell: str, group: int) -> str:
        return f"coalesce(TRY_CAST(regexp_extract({cell}, {text_literal(f'^-?{pattern}')}, {group}) AS DOUBLE), 0)"

    def seconds(pattern: str, cell: str) -> str:
        return " + ".join(f"{size} * {part(pattern, cell, at)}" for at, size in enumerate((86400, 3600, 60, 1), 1))

    def sql(cell: str) -> str:
        return (
            f"CASE WHEN starts_with({cell}, '-') THEN -1 ELSE 1 END * CASE"
            f" WHEN regexp_full_match({cell}, '-?\\d+:\\d\\d') THEN ({seconds(CLOCK, cell)}) / 3600"
            f" WHEN contains({cell}, ':') THEN ({seconds(CLOCK, cell)}) / {SECONDS_IN[unit]}"
            f" WHEN {cell} IS NOT NULL THEN ({seconds(WORDED, cell)}) / {SECONDS_IN[unit]} END"
        )

    reading = f", with 1:30 as one and a half {unit}" if two_parts else ""
    notice = f"{column.label}: elapsed times were read as {unit}{reading}."
    return Conversion("number", sql, unit, notices=[notice], elapsed=unit)


def _passes_a_day(column: TextColumn, words: set[str]) -> bool:
    """Timetables run past 24:00 too."""
    hour = "TRY_CAST(regexp_extract(value, '^(\\d+):[0-5]\\d', 1) AS BIGINT)"
    return not words & CLOCK_WORDS and (column.query(f"SELECT max({hour}) FROM cells")[0][0] or 0) > 24
