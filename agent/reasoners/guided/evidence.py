"""What speaks for a small model's query. Without any of it, the query is only offered."""

import re
from dataclasses import dataclass

from tabletrace.workspace import Result, Workspace

from ...reader import Mentions, gives_same_rows
from ...reading import Offer
from .replies import Reply

SURE_ENOUGH = -1.0


@dataclass(frozen=True)
class Evidence:
    agrees_with: Offer | None
    """The reader's own candidate that gives the same rows."""
    uses_all_named: bool
    """The query has every column and number that the question surely names."""
    places_every_word: bool
    is_confident: bool

    @property
    def reason(self) -> str:
        """Why the query may be answered, or nothing."""
        if self.agrees_with:
            return "it gives the same result as one of my own readings"
        if self.uses_all_named and self.places_every_word:
            return "it accounts for every word of the question"
        if self.uses_all_named and self.is_confident:
            return "it uses all that the question names, and the model was sure of each token"
        return ""


def evidence_for(
    workspace: Workspace, reply: Reply, result: Result, question: str, mentions: Mentions, offers: list[Offer]
) -> Evidence:
    words = set(re.findall(r"\w+", result.sql.lower()))
    numbers = re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", question))
    written = {int(number) for number in re.findall(r"\d+", result.sql)}
    return Evidence(
        agrees_with=next((offer for offer in offers if gives_same_rows(workspace, offer.readings, result)), None),
        uses_all_named=all(column.name in words for column in mentions.columns)
        and all(int(number) in written for number in numbers),
        places_every_word=not mentions.unplaced,
        is_confident=reply.least_likely is not None and reply.least_likely > SURE_ENOUGH,
    )
