"""The days that a query keeps are held against the periods that the question names."""

import datetime as dt
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from tabletrace.query import MONTH_NUMBERS, Period, as_day, period_named
from tabletrace.workspace import Column, QueryError, Result, Workspace, listed, quoted

from .cues import any_of
from .filters import Filter, on_kept_rows

YEAR = r"(?:19|20)\d\d"
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": 4}
NAMED = re.compile(
    rf"(?i)(?<![\w$.,/-])(?:(?P<code>{YEAR}-(?:Q[1-4]|[01]\d(?:-\d\d)?))"
    rf"|(?P<part>{'|'.join(MONTH_NUMBERS)}|Q[1-4]|H[12]|(?:{'|'.join(list(ORDINALS)[:4])}) (?:quarter|half))"
    rf"(?:(?: of|,|\.)? (?P<of>{YEAR}))?|(?P<year>{YEAR})|(?P<relative>(?:last|this|previous) (?:month|quarter|year)))"
    r"(?![\w/-]|[.,]\d)"
)
OPEN_ENDED = re.compile(
    r"(?i)\b(?:before|after|until|prior to|except|excluding|not in|outside|as of|by) (?:the )?(?:\w+ of )?$"
)
TIME_WORDS = any_of(
    "today yesterday ytd mtd qtd recent\\w* latest current\\w* now since until past weekends? weekdays? \\w+days?"
    " summer winter spring autumn fall holidays? christmas morning afternoon evening night overdue expired upcoming"
    " so~far to~date as~of partial incomplete complete full forecast\\w* year-over-year yoy new fy\\d* hours"
    " (?:last|this|previous|prior|next|first|final|same)~(?:\\w+~)?(?:day|week|month|quarter|year|half)s?"
)
# With these, the rows that are needed reach beyond the period or stop inside it.
OTHER_EXTENT = any_of(
    "since before after until till through from between up~to as~of by~the~end end~of start~of beginning early late mid"
    " prior previous compar\\w+ vs versus than gr[eo]w\\w* chang\\w+ increas\\w+ decreas\\w+ drop\\w* f[ae]ll r[io]se"
    " ytd to~date so~far fiscal fy weeks? weekends? weekdays? \\w+days? first last except excluding not outside why"
    " forecast\\w* predict\\w* trend\\w* summer winter spring autumn holidays? \\d\\d?(?:st|nd|rd|th)? and or"
)


@dataclass(frozen=True)
class Asked:
    words: str
    periods: tuple[Period, ...]
    """Any of these may be meant, as for a month with no year."""

    def holds(self, day: dt.date) -> bool:
        return any(as_day(period.start) <= day < as_day(period.end) for period in self.periods)


def speaks_of_time(text: str) -> bool:
    return bool(TIME_WORDS.search(text) or re.search(rf"\b{YEAR}s?\b|\d/\d", text) or _named(text))


def _named(text: str) -> list[re.Match[str]]:
    # "May" and "march" are verbs too.
    return [
        match
        for match in NAMED.finditer(text)
        if (match["part"] or "").lower() not in ("may", "mar", "march", "jan", "sep", "dec")
        or match["of"]
        or re.search(r"(?i)\b(?:in|for|of|during|since|to|and|vs) $", text[: match.start()])
    ]


def _asked(question: str, low: dt.date, high: dt.date) -> list[Asked]:
    matches, found = _named(question), []
    years = [int(match["of"] or match["year"]) for match in matches if match["of"] or match["year"]]
    for match in matches:
        part = re.sub(r"(\w+) ([qh])\w+", lambda m: f"{m[2]}{ORDINALS[m[1]]}", (match["part"] or "").lower())
        with suppress(QueryError):
            if match["relative"]:
                # From the end of the data or from today, and complete or not.
                grain = match["relative"].split()[1].lower()
                wordings = {match["relative"], f"previous {grain}" if "this" not in match[0].lower() else match[0]}
                periods = [period_named(words, low, end) for words in wordings for end in (high, dt.date.today())]
            elif part:
                each = [int(match["of"])] if match["of"] else years or range(low.year, high.year + 1)
                periods = [Period.parse(f"{part} {year}") for year in each]
            else:
                periods = [Period.parse(match[0])]
            if any(as_day(period.start) <= high and as_day(period.end) > low for period in periods):
                found.append(Asked(match[0], tuple(periods)))
    return found


def period_faults(workspace: Workspace, question: str, results: list[Result], filters: list[Filter]) -> list[str]:
    tables = [workspace.tables[n] for n in {n for result in results for n in result.versions} & workspace.tables.keys()]
    # A header such as Mar 2019 names a column, and a label such as Spring 2018 a row.
    for text in [text for t in tables for c in t.columns for text in (c.label, *t.profiles[c.name].values[:300])]:
        question = question.replace(text, " ") if text in question and NAMED.search(text) else question
    dates = [(c, t.profiles[c.name]) for t in tables for c in t.columns if c.temporal and t.profiles[c.name].low]
    if faults := _other_years(workspace, question, results, filters):
        return faults
    if not dates or not _named(question):
        return []
    low, high = min(as_day(p.low) for _, p in dates), max(as_day(p.high) for _, p in dates)
    sql = " ".join(result.sql for result in results).lower()
    asked = _asked(question, low, high)
    times = [column for table in tables for column in table.columns if column.temporal or column.role == "time"]
    is_listed = any(column.temporal for result in results[-1:] for column in result.columns)
    if not is_listed and not any(re.search(rf"\b{re.escape(column.name)}\b", sql) for column in times):
        # A period that takes in all of the data needs no filter.
        unused = [a for a in asked if not (a.holds(low) and a.holds(high)) and a.words.lower() not in sql]
        return [f"The question asks for {period.words}, but no step used that." for period in unused]
    return _other_days(workspace, question, asked, results, filters)


def _other_years(workspace: Workspace, question: str, results: list[Result], filters: list[Filter]) -> list[str]:
    """For a column that holds the year as a number."""
    timed = [found for found in filters if any(c.temporal or c.role == "time" for c in found.columns)]
    own = [found for found in timed if len(found.columns) == 1 and "year" in found.columns[0].name]
    asked = [int(year) for match in _named(question) if (year := match["of"] or match["year"])]
    is_one_query = len(results) == 1 and len({id(found.test.parent_select) for found in timed}) == 1
    if not (own and is_one_query and len(asked) == 1 and own[0].columns[0].numeric) or OTHER_EXTENT.search(question):
        return []
    origin = own[0].columns[0].origin
    kept = sorted(filter(None, on_kept_rows(workspace, own, quoted(origin[1])) or [])) if origin else []
    if kept and kept[0] > 1000 and asked[0] not in kept:
        return [f"The question asks for {asked[0]}, but the query keeps {listed([str(year) for year in kept])}."]
    return []


def _other_days(
    workspace: Workspace, question: str, asked: list[Asked], results: list[Result], filters: list[Filter]
) -> list[str]:
    together = defaultdict(list)
    for found in filters:
        if len(found.columns) == 1 and found.columns[0].temporal:
            together[found.result.name, id(found.test.parent_select), found.columns[0].origin].append(found)
    kept = [(group[0].columns[0], _days(workspace, group)) for group in together.values()]
    if not kept or not all(days for _, days in kept) or _sees_other_days(results, filters):
        return []
    is_exact = len(asked) == 1 and len(kept) == 1 and not OTHER_EXTENT.search(question.replace(asked[0].words, ""))
    # The rows that are needed may lie wholly outside the period.
    if re.search(r"(?i)forecast|predict", question):
        return []
    for period in [period for period in asked if not OPEN_ENDED.search(question.partition(period.words)[0])]:
        column, days = kept[0]
        is_missed = not any(period.holds(day) for _, own in kept for day in own)
        is_ranged = bool(re.search(r"(?i)\b(?:by|per|each|monthly|daily|weekly)\b", question))
        if is_missed or (is_exact and not _is_just(workspace, period, column, days, is_ranged)):
            return [f"The question asks for {period.words}, but the query keeps {min(days)} to {max(days)}."]
    return []


def _sees_other_days(results: list[Result], filters: list[Filter]) -> bool:
    """Whether some result is split by time with no filter on it, and so may hold the period that was asked for."""
    dated = {found.result.name for found in filters if found.columns[0].temporal}
    for result in results:
        dated |= {result.name} if dated & {*result.inputs, result.follows} else set()
    return any(r.name not in dated and any(c.role == "time" and not c.function for c in r.columns) for r in results)


def _days(workspace: Workspace, filters: list[Filter]) -> set[dt.date]:
    origin = filters[0].columns[0].origin
    days = on_kept_rows(workspace, filters, f"CAST({quoted(origin[1])} AS DATE)") if origin else None
    return set(filter(None, days or []))


def _is_just(workspace: Workspace, asked: Asked, column: Column, days: set[dt.date], may_be_wider: bool) -> bool:
    """Whether the days kept are all of the period's, and no others."""
    assert column.origin
    table, name = map(quoted, column.origin)
    every = [row[0] for row in workspace.fetch(f"SELECT DISTINCT CAST({name} AS DATE) FROM {table}") if row[0]]
    touched = Asked("", tuple(p for p in asked.periods if any(Asked("", (p,)).holds(day) for day in days)))
    inside = set(filter(touched.holds, every))
    return inside <= days and (may_be_wider or all(map(touched.holds, days)))
