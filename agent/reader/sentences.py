"""A reading as a short sentence, to offer it."""

from tabletrace.query import Query, preview
from tabletrace.workspace import QueryError, Workspace, listed, spoken

from ..reading import Reading

MAX_SPELT_OUT = 70
TESTS = {"t_test": "t-test", "chi_square": "chi-square test", "anova": "ANOVA", "normality": "normality test"}


INQUIRIES = {
    "change": "explain the change in",
    "drivers": "what drives",
    "review": "review",
    "cohorts": "cohorts of",
    "concentration": "concentration of",
    "forecast": "forecast",
    "unusual": "anything unusual in",
}


def sentence_for(workspace: Workspace, reading: Reading, spell_out: bool = False) -> str:
    """`spell_out` names the column of each condition."""
    sentence = (
        _of_tool(workspace, reading)
        if reading.tool and reading.query.only_filters
        else _of_query(workspace, reading.query, reading.noun, spell_out)
    )
    return spoken(sentence[0].upper() + sentence[1:])


def _of_query(workspace: Workspace, query: Query, noun: str = "", spell_out: bool = False) -> str:
    compiled = preview(workspace, query)
    shape, words = compiled.shape, compiled.words
    keys = [words.of(key) for key in shape.keys if key not in shape.within]
    shown = [words.of(part.formula) for part in shape.show]
    shown = [
        part.alias if part.alias and len(text) > MAX_SPELT_OUT else text
        for part, text in zip(shape.show, shown, strict=True)
    ]
    shown = [text.replace("number of rows", f"number of {noun}") if noun else text for text in shown]
    shown = shown[:1] if shown and shown[0].startswith("share of") else shown
    rows = noun or spoken(compiled.scope.base.name) if len(workspace.tables) > 1 or noun else "rows"
    conditions = listed([words.condition(test) for test in compiled.asked])
    tail = [
        f"where {conditions}" if spell_out and conditions else words.setting(compiled.asked),
        *(f"whose {words.condition(test)}" for test in shape.having),
    ]
    tail += [f"for each {listed([words.of(key) for key in shape.within])}"] if shape.within else []
    if isinstance(query.table, Query):
        return f"{listed(shown)}, over {_of_query(workspace, query.table)}"
    if shape.limit and shape.order:
        end = f"{'highest' if shape.order[0].descending else 'lowest'} {words.of(shape.order[0].formula)}"
        asked = [text for text in shown[:3] if query.show != ("*",) and not end.endswith(text)]
        of_rows = f"{listed(asked)} of the " if asked else ""
        of_rows += f"{shape.limit} single {rows}" if shape.limit > 1 else "single row"
        subject = (f"{shape.limit} " if shape.limit > 1 else "") + listed(keys) if shape.is_grouped else of_rows
        head = f"the {subject} with the {end}"
    elif shape.is_grouped:
        head = (
            f"{listed(shown[:3])} by {listed(keys)}" if keys and shown else listed(shown[:3]) or f"each {listed(keys)}"
        )
    else:
        head = f"list the {rows}" if query.show == ("*",) else f"list {listed(shown[:4])}"
    if query.order and not shape.limit and (shape.by or not shape.is_grouped):
        tail.append(
            f"from the {'highest' if shape.order[0].descending else 'lowest'} {words.of(shape.order[0].formula)}"
        )
    return " ".join(filter(None, [head, *tail]))


def _of_tool(workspace: Workspace, reading: Reading) -> str:
    arguments, compiled = reading.arguments, preview(workspace, reading.query)

    def name(formula: str) -> str:
        try:
            return preview(workspace, reading.query.but(show=formula, where="")).columns[-1].label
        except QueryError:
            return formula

    setting = compiled.words.setting(compiled.asked)
    if reading.tool == "lookup":
        return f"what is in {reading.query.table}"
    if reading.tool == "analyse":
        figures = listed([name(formula).lower() for formula in arguments.get("show", [])]) or "the main figures"
        parts = [INQUIRIES[arguments["analysis"]], figures]
        parts += [f"by {listed([name(key) for key in arguments['by']])}"] if arguments.get("by") else []
        parts += [
            f"{word} {arguments[key]}" for word, key in (("in", "period"), ("against", "against")) if key in arguments
        ]
        parts += [f"going by {name(arguments['date'])}"] if "date" in arguments else []
        return " ".join([*parts, setting]).strip()
    if reading.tool == "statistics":
        what = TESTS.get(arguments["analysis"], "".join(arguments.get("statistics") or []) or arguments["analysis"])
        by = f" by {name(arguments['group_by'])}" if arguments.get("group_by") else ""
        columns = listed([name(column) for column in arguments["columns"]]) or "all columns"
        return f"{what} of {columns}{by} {setting}".strip()
    first, *others = [name(arguments[channel]) for channel in ("y", "x", "color", "facet") if arguments.get(channel)]
    if not arguments.get("y") and arguments["kind"] != "histogram":
        first, others = "number of rows", [first, *others]
    kind = arguments["kind"] if arguments["kind"] in ("histogram", "heatmap") else f"{arguments['kind']} chart"
    return f"{kind} of {first}{f' by {listed(others)}' if others else ''} {setting}".strip()
