"""Requests for statistics, and for a look at what a table holds."""

from typing import Any

from tabletrace.query import Query

from ..defaults import yes_and_no
from ..frame import Candidate, Misfit
from ..phrase import Field, on_column
from .building import Builder

SUMMARIES = ("summary", "outliers", "skew")


def overview_of(b: Builder) -> Candidate:
    b.frame.take("overview", "analysis")
    named = [rows.table for rows in b.frame.take("rows", "record") if rows.table]
    return b.done(*(Query(table=name, show=("*",)) for name in named or list(b.tables)[:5]), tool="lookup")


def analysis_of(b: Builder) -> Candidate:
    frame = b.frame
    asked = list(dict.fromkeys(word.meaning for word in frame.peek("analysis")))
    if asked == ["better"]:
        return _two_groups(b)
    if asked == ["summary"] and not frame.peek("number", "figure", "group", "test", "when"):
        return overview_of(b)
    frame.take("analysis", "compare", "difference", "count", "distinct")
    groups = [noun for group in frame.take("group") for noun in group.parts]
    nouns = [
        part
        for p in frame.take("number", "label", "flag", "figure")
        for part in (p.parts[:1] if p.kind == "figure" and p.values == ("avg",) else (p,))
    ]
    numbers = [noun.formula for noun in (*nouns, *groups) if noun.kind == "number"]
    labels = [b.key(noun)[0] for noun in (*nouns, *groups) if noun.kind not in ("number", "figure")]
    labels += [
        str(test.field)
        for test in frame.peek("test")
        if test.meaning in ("and", "versus") and str(test.field) not in labels
    ]
    if any(noun.kind == "figure" for noun in nouns):
        raise Misfit
    analysis = next((name for name in asked if name != "t_test"), asked[0])
    arguments: dict[str, Any] = {"method": next((word.meaning for word in frame.take("method")), "")}
    if analysis in ("t_test", "anova", "correlation", "chi_square") and len(labels) == 2 and not numbers:
        arguments |= {"analysis": "chi_square", "columns": labels}
    elif analysis in ("t_test", "anova", "correlation") and len(numbers) == len(labels) == 1:
        arguments |= {
            "analysis": analysis if frame.says("anova", "t", "ttest") else _test_for(b, labels[0]),
            "columns": numbers,
            "group_by": labels[0],
        }
    elif (
        len(labels) > 1
        or (not numbers and analysis not in ("correlation", "summary"))
        or (analysis in ("correlation", "regression") and len(numbers) == 1)
        or analysis in ("t_test", "anova", "chi_square", "better")
    ):
        raise Misfit
    else:
        statistics = [analysis] if analysis in SUMMARIES[1:] else []
        arguments |= {
            "analysis": "summary" if analysis in SUMMARIES else analysis,
            "columns": numbers,
            "group_by": "".join(labels),
            "statistics": statistics,
        }
    return b.done(b.other_tables(b.rows()), tool="statistics", arguments=arguments)


def _two_groups(b: Builder) -> Candidate:
    """ "Is variant B better?" compares a column's two groups, on the outcome that is named or else on one offered."""
    b.frame.take("analysis", "than")
    tests = [test for test in b.frame.peek("test") if test.field and test.meaning == "="]
    sides = [test for test in tests if test.field == tests[0].field]
    column = b.context.column(sides[0]) if sides else None
    profile = b.workspace.profile(column) if column else None
    if not profile or profile.distinct != 2:
        raise Misfit
    b.frame.use(*sides)
    named = [noun.parts[0] if noun.parts else noun for noun in b.frame.take("number", "flag", "figure")]
    if not named:
        b.chooser.guess()
        tables = [b.tables[name] for name in (b.table, *b.context.children(b.table)) if name in b.tables]
        found = [(not yes_and_no(table, c), on_column("number", c)) for table in tables for c in table.measures]
        named = [b.chooser.pick([noun for _, noun in sorted(found, key=lambda pair: pair[0])])]
    if len(named) > 1 or not named[0].field:
        raise Misfit
    b.table = named[0].field.table
    arguments = {"analysis": "t_test", "columns": [str(named[0].field)], "group_by": str(sides[0].field)}
    return b.done(b.other_tables(b.rows()), tool="statistics", arguments=arguments)


def _test_for(b: Builder, label: str) -> str:
    named = [test.values for test in b.frame.phrases if test.kind == "test" and str(test.field) == label]
    field = next((Field(*label.split(".")) for _ in [0] if label.count(".") == 1 and "(" not in label), None)
    groups = len(named[0]) if named else b.workspace.tables[field.table].profiles[field.name].distinct if field else 3
    return "t_test" if groups == 2 else "anova"
