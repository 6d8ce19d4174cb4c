"""The second part of a question, which may lean on the first: on its conditions, its rows or its winner."""

from dataclasses import replace

from tabletrace.workspace import Workspace

from ...reading import Unanswerable
from ..linker import Token
from ..parsed import Query
from .completion import Completion
from .phrases import Phrases


def second_part(
    workspace: Workspace, phrases: Phrases, first: Phrases, query: Query, clause: list[Token]
) -> list[Query]:
    points_back = any(token.tag in ("it", "them") for token in clause)
    # "How many had a claim, and what did they add up to" adds up the claims.
    if tested := [test.column for test in first.conditions.tests if test.column.role == "measure"]:
        bare = [replace(a, column=tested[0]) if not a.column and a.function != "count" else a for a in phrases.amounts]
        phrases = replace(phrases, amounts=bare)
    ranked = [query.rank_by, *(amount.column for amount in query.amounts)]
    # "Which meter used the most, and how many kWh" asks for the winner's figure.
    points_back = points_back or bool(
        first.ranks
        and phrases.amounts
        and not (phrases.conditions.tests or phrases.groups)
        and "together" not in phrases.marks
        and all(amount.column and amount.column in ranked and not amount.function for amount in phrases.amounts)
    )
    if first.ranks and (points_back or not phrases.asks_something) and not phrases.extremes:
        asked = [(a.function, a.column) for a in phrases.amounts] or [("", None)]
        given = [(a.function, a.column) for a in query.amounts] or [("", query.rank_by)]
        same = all(any(c in (None, column) and f in ("", function) for function, column in given) for f, c in asked)
        counts_same = asked == [("count", None)] and not phrases.amounts[0].table
        if (
            (same or counts_same)
            and not phrases.conditions.tests
            and not phrases.labels
            and phrases.subject in ("", first.subject, query.table)
            and "share" not in phrases.marks
        ):
            if "who" in phrases.marks and (verbs := [token.text for token in clause if token.tag == "verb"]):
                # In "and who supplies it", the verb is the whole question, and the winner is no answer to it.
                raise Unanswerable(
                    f"I found no column that says who {verbs[0]} it. Name the column that you want to see."
                )
            return []
        if "share" in phrases.marks and not phrases.share_tests and query.groups:
            query.share = True
            return []
        merged = replace(phrases, marks=phrases.marks | {"refers"}).after(
            replace(first, extremes=[], labels=[], limit=0)
        )
        return [replace(Completion(workspace, merged).query(), winner_of=query)]
    plain = [amount.column for amount in phrases.amounts if amount.column and not amount.function]
    is_listing = query.shown and not (query.analysis or query.rank_by or query.describe)
    if (
        is_listing
        and points_back
        and plain
        and len(plain) == len(phrases.amounts)
        and not phrases.marks & {"much", "together"}
        and not phrases.conditions.tests
    ):
        query.shown, query.distinct = [*query.shown, *plain], False
        return []
    if "each" in phrases.marks and first.labels and not (first.amounts or phrases.groups):
        return [Completion(workspace, replace(phrases, groups=first.labels)).query()]
    if not phrases.asks_something and "much" not in phrases.marks:
        if "share" in phrases.marks and first.conditions.tests:
            tests, whole = first.conditions.tests, replace(first.conditions, tests=[])
            return [Completion(workspace, replace(first, share_tests=tests, conditions=whole)).query()]
        return [Completion(workspace, phrases.after(first)).query()]
    refers = replace(phrases, marks=phrases.marks | {"refers"})
    if points_back or not phrases.asks_something:
        return [
            Completion(
                workspace, replace(refers, conditions=refers.after(replace(first, chart=None)).conditions)
            ).query()
        ]
    alone = Completion(workspace, phrases).query()
    if phrases.conditions.tests or not first.conditions.tests or "together" in phrases.marks:
        return [alone]
    # Nothing says whether the first part's conditions still hold, so both are given.
    return [Completion(workspace, refers.after(first)).query(), replace(alone, lead="whole")]
