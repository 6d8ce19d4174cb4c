"""Questions that call for one of the analyses: why, what drives, what comes next, and the like."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from tabletrace.query import GRAINS, Period, as_day, is_relative
from tabletrace.workspace import Column

from ..defaults import main_dates
from ..frame import Candidate, Misfit
from ..parsing import Built, Context, Rule
from ..phrase import Field, Phrase
from .building import Builder, names_rows

USEFUL = {"inquiry", "moved", "ahead", "top_percent", "retention"}
SILENT = {"inquiring"}
ALSO_NOUNS = ("review", "project", "estimate", "driver", "drivers", "factor")
"""Past the start of a question, these more likely name something in the data."""
OF_MEMBERS = ("cohorts", "concentration")


def _ahead(_: Context, __: Phrase, *rest: Phrase) -> Built:
    """ "Next month", "the next 3 months". Beside no other word for it, that asks for a forecast."""
    grain, count = rest[-1].meaning, rest[0].number or Decimal(1)
    if grain not in GRAINS or count % 1 or count < 1:
        return None
    ahead = Phrase("ahead", meaning=grain, number=count)
    return [ahead, Phrase("inquiry", cost=0.3, meaning="forecast", parts=(ahead,))]


def _top_percent(context: Context, word: Phrase, numeral: Phrase, *rest: Phrase) -> Built:
    if context.said(word) not in ("top", "biggest", "largest", "best") or not (rest or numeral.meaning == "%"):
        return None
    top = Phrase("top_percent", number=numeral.number)
    return [top, Phrase("inquiry", cost=0.1, meaning="concentration", parts=(top,))]


def _first_period(_: Context, *parts: Phrase) -> Built:
    """ "By first-purchase month", "by month of first order"."""
    grain = next(part for part in parts if part.kind == "grain")
    return Phrase("inquiry", cost=-0.2, meaning="cohorts", parts=(grain.but(kind="every"),))


RULES = [
    Rule("next !grain", _ahead),
    Rule("next !numeral !grain", _ahead),
    Rule("extreme !numeral", _top_percent),
    Rule("extreme !numeral !in_percent", _top_percent),
    Rule("by first_act grain", _first_period),
    Rule("by grain first_act", _first_period),
    Rule("by inquiry", lambda _, __, word: Phrase("inquiry", meaning="cohorts") if word.meaning == "cohorts" else None),
]


def inquiry_of(b: Builder) -> Candidate:
    frame = b.frame
    words = frame.take("inquiry")
    frame.phrases = [*frame.phrases, *(part for word in words for part in word.parts)]
    asked, moves = {word.meaning for word in words}, frame.take("moved")
    if any(
        b.context.said(word) in ALSO_NOUNS and word.start > 1 and frame.words[word.end :][:1] not in (["of"], ["for"])
        for word in words
    ) and not frame.peek("ahead"):
        b.chooser.guess()
    if asked <= {"why", "drivers"}:
        # "Why do customers churn" is about who does, and "what drove the drop" about two periods.
        about_time = bool(moves) or ("why" in asked and bool(frame.peek("when")))
        asked = {"change" if about_time else "drivers"}
    elif moves:
        raise Misfit
    if len(asked) > 1:
        raise Misfit
    analysis = asked.pop()
    arguments = {"analysis": analysis, **inquiry_parts(b, analysis)}
    if analysis == "drivers" and "show" not in arguments:
        arguments["show"] = _outcome(b)
    if direction := next((move.meaning for move in moves if move.meaning), ""):
        arguments["direction"] = direction
    if analysis == "concentration":
        frame.take("share", "much", "in_percent")
    if analysis == "cohorts":
        frame.take("retention")
    frame.take("much", "compare")
    if analysis == "cohorts" and "show" not in arguments:
        # The members are named, and the rows are what they did.
        b.table = Field.of(b.dates.column()).table
    return b.done(b.other_tables(b.rows()), tool="analyse", arguments=arguments)


def _outcome(b: Builder) -> list[str]:
    """ "What drives cancellations" asks about the rate of one label."""
    tests = [test for test in b.frame.peek("test") if test.table != "attached"]
    if len(tests) != 1:
        raise Misfit("Name the figure or the outcome to explain.")
    return [f"rate({b.frame.use(*tests)[0].formula})"]


def inquiry_parts(b: Builder, analysis: str) -> dict[str, Any]:
    """The arguments that the frame's figures, groups and periods give."""
    frame = b.frame
    nouns = [noun for group in frame.take("group") for noun in group.parts] + frame.take("label", "grain", "every")
    grains = [noun.meaning for noun in nouns if noun.kind in ("grain", "every")]
    keys = [noun for noun in nouns if noun.kind not in ("grain", "every")]
    figures, rows = frame.take("figure", "number", "flag"), frame.peek("rows")
    if analysis in OF_MEMBERS and not keys:
        dated = main_dates(b.workspace, b.table)
        keys = frame.use(*[noun for noun in rows if noun.table != b.table or figures or not dated][-1:])
    elif analysis != "drivers" and not figures and rows:
        b.as_rows(rows)
        figures = frame.use(rows[0])
    if analysis == "drivers" and figures[1:]:
        figures, keys = figures[-1:], [*keys, *figures[:-1]]
    by = [name for key in keys for name in ([key.formula] if key.kind == "number" else b.key(key))]
    if (figures[1:] and analysis != "review") or grains[1:] or not set(grains) <= set(GRAINS):
        raise Misfit
    if analysis == "drivers" and any(names_rows(b, b.context.column(key)) for key in keys if key.kind == "label"):
        raise Misfit
    if analysis in OF_MEMBERS and len(keys) > 1:
        raise Misfit
    arguments: dict[str, Any] = {
        "show": [b.shown(figure) for figure in figures],
        "by": by[-1:] if analysis in OF_MEMBERS else by,
        "grain": "".join(grains),
    }
    for ahead in frame.take("ahead") if analysis == "forecast" else []:
        if grains and grains != [ahead.meaning]:
            raise Misfit
        arguments |= {"grain": ahead.meaning, "n": int(ahead.number or 1)}
    for top in frame.take("top_percent") if analysis == "concentration" else []:
        arguments["percent"] = float(top.number or 0)
    arguments |= _periods(b, analysis)
    return {name: value for name, value in arguments.items() if value}


def _periods(b: Builder, analysis: str) -> dict[str, str]:
    whens = b.frame.peek("when")
    compares = analysis in ("change", "review")
    periods = [period for when in whens for period in when.parts]
    found: dict[str, str] = {}
    fits = all(when.meaning in ("=", "between", "versus", "and") and not when.number for when in whens)
    if whens and fits and len(periods) <= (2 if compares else 1):
        b.frame.use(*whens)
        column = b.context.column(whens[0]) or b.dates.column()
        texts = [_period_text(b, period, analysis, column) for period in periods]
        later_first = whens[-1].meaning != "between" if any(map(is_relative, texts)) else texts[0] > texts[-1]
        found = dict(zip(("period", "against"), texts if later_first else texts[::-1], strict=False))
    if compares and (yearly := [word for word in b.frame.peek("growth") if word.meaning == "year"]):
        b.frame.use(*yearly)
        found["against"] = "year before"
    if found or b.frame.peek("date"):
        found["date"] = str(Field.of(b.dates.column()))
    return found


def _period_text(b: Builder, period: Phrase, analysis: str, column: Column) -> str:
    """To a forecast, a month with no year is the next one, and not one that the data has."""
    text, profile = period.values[0], b.workspace.profile(column)
    if analysis != "forecast" or not text.startswith("-") or not column.temporal or not profile:
        return b.dates.text_of(period, column)
    this_year = f"{profile.high.year}{text}"
    return (
        this_year
        if Period.parse(this_year).end > as_day(profile.high) + timedelta(1)
        else f"{profile.high.year + 1}{text}"
    )
