"""Whether one query has the outline that the question calls for. For small models, whose slips are of this kind."""

from sqlglot import exp

from ...reader.hints import Hints


def shape_faults(tree: exp.Expr, hints: Hints) -> list[str]:
    if not isinstance(tree, exp.Select):
        return []
    tokens, faults = hints.linked.tokens, []
    used = {column.name.lower() for column in tree.find_all(exp.Column)}
    charts = hints.has("chart") or hints.has("spread")
    for token in tokens:
        named = [match.column for match in token.columns if match.score > token.columns[0].score - 0.15]
        firm = any(words == token.text for words, _ in hints.columns) and not token.soft and token.score > 0.7
        if firm and not tree.is_star and not used & {column.name for column in named} and named[0].role != "id":
            faults.append(f"The question names {named[0].name}, but the query does not use it.")
    ranks = bool(tree.args.get("limit")) or tree.find(exp.Max, exp.Min, exp.ArgMax, exp.ArgMin) is not None
    if hints.has("extreme") and not ranks:
        faults.append(
            "The question asks for the highest or lowest, so the query needs ORDER BY and LIMIT, or MAX or MIN."
        )
    if (
        tree.args.get("limit")
        and not hints.has("extreme")
        and not any(token.tag in ("number", "unknown") for token in tokens)
    ):
        faults.append("The question asks for every row, so the query must have no LIMIT.")
    directions = {token.meaning for token in tokens if token.tag == "extreme"}
    order = tree.args.get("order")
    if order and tree.args.get("limit") and directions in ({"high"}, {"top"}, {"low"}, {"high count"}, {"low count"}):
        descending = not min(directions).startswith("low")
        if bool(order.expressions[0].args.get("desc")) != descending:
            faults.append(f"The order is reversed. It must be {'DESC' if descending else 'ASC'}.")
    summarises = tree.find(exp.AggFunc) is not None
    counts = hints.has("count") and not any(column.role == "measure" for _, column in hints.columns)
    if (counts or hints.has("function", "sum")) and not (summarises or charts or ranks):
        faults.append("The question asks for a count or a total, but the query lists rows.")
    splits = hints.has("by") or hints.has("versus") or hints.has("extreme") or hints.has("grain") or hints.has("trend")
    labelled = any(column.role != "measure" for _, column in hints.columns) or hints.conditions.compared
    if tree.args.get("group") and not (splits or labelled or charts or hints.has("compare") or hints.has("distinct")):
        faults.append("The question asks for one figure, so the query must have no GROUP BY.")
    if hints.has("share") and not hints.has("growth") and not tree.find(exp.Div, exp.Avg):
        faults.append("The question asks for a percentage, but the query divides nothing.")
    return faults
