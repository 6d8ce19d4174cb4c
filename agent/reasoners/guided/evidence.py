"""What speaks for a small model's query. Without any of it, the query is only offered."""

import re

from tabletrace.workspace import Result, Workspace

from ...reader import Mentions, gives_same_rows
from ...reading import Offer
from .replies import Reply

DOUBTFUL = -1.0
"""A token of the query with a lower log-probability. High ones prove little: the thought has already fixed them."""
ASKING = {"figure", "number", "count", "much", "share", "ranking", "per_each"}


def evidence_for(
    workspace: Workspace, reply: Reply, result: Result, question: str, mentions: Mentions, offers: list[Offer]
) -> str:
    """Why the query may be answered, or nothing."""
    # Where the reader passed over a word, the model may have done so too.
    whole = [offer for offer in offers if not offer.passes_over]
    if any(gives_same_rows(workspace, offer.readings, result) for offer in whole):
        return "it gives the same result as one of my own readings"
    hesitated = reply.least_likely is not None and reply.least_likely < DOUBTFUL
    # To differ from every reading that takes in all the words is evidence against it.
    if not whole and not hesitated and _accounts_for(result.sql, question, mentions):
        return "it accounts for every word of the question"
    return ""


def _accounts_for(sql: str, question: str, mentions: Mentions) -> bool:
    """A follow-up that names no figure is never accounted for by its own words."""
    words = set(re.findall(r"\w+", sql.lower()))
    asked, written = (set(map(int, re.findall(r"\d+", text))) for text in (re.sub(r",(?=\d{3})", "", question), sql))
    is_whole = not mentions.unplaced and not ASKING.isdisjoint(mentions.kinds)
    return is_whole and asked <= written and all(column.name in words for column in mentions.columns)
