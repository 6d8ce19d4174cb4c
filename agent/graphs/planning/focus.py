"""What a goal is about: its table, figures, labels and dates, from its own words and otherwise from the catalog."""

import re
from dataclasses import dataclass

from tabletrace.query import Period
from tabletrace.workspace import Column, Workspace, is_additive

from ...reader import Mentions, looked_up_from, main_amounts, main_dates, mentions_in, names_of_rows, yes_and_no

ANALYSIS_WORDS = re.compile(
    r"(?i)(analy|explor|investigat|examin|review|study|understand|explain|assess|evaluat|insight|pattern|perform|dr[io]v"
    r"|key|main|interest|notab|importan|anomal|unusual|quality|clean|full|recommend|finding|leader|go|happen|do|write"
    r"|deep|dive|f[ae]ll|drop|everything|picture|story|behind)"
)
GRAINS = {"day": 62, "week": 200, "month": 1900}


@dataclass(frozen=True)
class Amount:
    formula: str
    label: str
    column: Column | None = None


@dataclass(frozen=True)
class Focus:
    table: str
    where: str
    amounts: list[Amount]
    """The first is the main one. A count of rows where there is nothing to add up."""
    labels: list[Column]
    """What to split by, the likeliest first."""
    date: Column | None
    grain: str
    mentions: Mentions

    @property
    def label(self) -> Column:
        return self.labels[0]

    @property
    def unplaced(self) -> list[str]:
        return [word for word in dict.fromkeys(self.mentions.unplaced) if not ANALYSIS_WORDS.match(word)]

    @property
    def period(self) -> str:
        """What to group by for a course over time."""
        assert self.date is not None
        return f"period({name_of(self.date)}, '{self.grain}')" if self.date.temporal else name_of(self.date)


def name_of(column: Column) -> str:
    return ".".join(column.origin or (column.name,))


def _amount(workspace: Workspace, column: Column) -> Amount:
    flag = yes_and_no(workspace.tables[name_of(column).partition(".")[0]], column)
    return Amount(f"rate({flag[0]})" if flag else f"overall({name_of(column)})", column.label, column)


def focus_of(workspace: Workspace, goal: str) -> Focus:
    found = mentions_in(workspace, goal)
    table = workspace.tables[found.table]
    flags = [c for c in found.columns if yes_and_no(workspace.tables[name_of(c).partition(".")[0]], c)]
    named = [column for column in found.columns if column.role == "measure" or column in flags]
    usual = sorted(main_amounts(table) or table.measures, key=lambda column: not is_additive(column))[:1]
    quantities = [c for c in table.measures if is_additive(c) and re.search("(?i)quantity|qty|units", c.label)]
    amounts = [Amount(formula, "the figure") for formula in found.formulas]
    columns = {column.origin: column for column in [*(named or ([] if amounts else usual)), *quantities]}
    amounts += [_amount(workspace, column) for column in columns.values()]
    dates = [column for column in found.columns if column.role == "time"] or main_dates(workspace, table.name)
    date = next((column for column in dates if (profile := workspace.profile(column)) and profile.distinct > 1), None)
    # Filters count against a step's rounds, which leaves room for only one split.
    labels = _labels(workspace, found, flags)[: 1 if found.where else 2]
    main = amounts[:2] or [Amount("count(*)", "number of rows")]
    return Focus(table.name, found.where, main, labels, date, _grain(workspace, date, found), found)


def _labels(workspace: Workspace, found: Mentions, flags: list[Column]) -> list[Column]:
    named = [column for column in found.columns if column.role in ("category", "text", "id")]
    named += [c for name in found.tables if name != found.table for c in names_of_rows(workspace.tables[name])[:1]]
    near = [
        column
        for role in ("category", "text")
        for table in looked_up_from(workspace, found.table)
        for column in sorted(table.columns, key=lambda column: table.profiles[column.name].distinct < 3)
        if column.role == role and table.profiles[column.name].distinct > 1
    ]
    named, near = (
        [c for c in columns if f"{name_of(c)} =" not in found.where and c not in flags] for columns in (named, near)
    )
    table = workspace.tables[found.table]
    own = [column for column in near[1:] if column.role == "category" and column in table.columns]
    return named[:1] or near[:1] + own[:1] or (names_of_rows(table) or table.columns)[:1]


def named_period(focus_where: str) -> Period | None:
    match = re.search(r"during\([\w.]+, '(\d{4}[^']*)'\)", focus_where)
    return Period.parse(match[1]) if match else None


def _grain(workspace: Workspace, date: Column | None, found: Mentions) -> str:
    profile = workspace.profile(date) if date else None
    if not (date and profile and date.temporal):
        return "none"
    days = period.days if (period := named_period(found.where)) else (profile.high - profile.low).days
    fitting = date.period or next((grain for grain, most in GRAINS.items() if days < most), "year")
    return found.grain if found.grain in (*GRAINS, "quarter", "year") else fitting
