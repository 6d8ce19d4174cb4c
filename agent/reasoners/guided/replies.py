"""Read a small model's reply: its thought, its action, and how sure it was."""

import re
from dataclasses import dataclass

from langchain.messages import AIMessage

from ...models.model import was_cut_off
from .repair import sql_in

REFUSAL = re.compile(r"(?m)^\W*(?:SQL: )?(DECLINE|ASK)\b\W*(.*)")
ACTION = re.compile(r"(?im)^\W*(?:SQL|Action|DECLINE|ASK)\b|```|\bSQL:|^\s*(?:SELECT|WITH|PIVOT)\b")


@dataclass(frozen=True)
class Reply:
    thought: str
    sql: str = ""
    refusal: str = ""
    asks: bool = False
    least_likely: float | None = None
    """The lowest log-probability of any token of the action, where the server gives them."""


def read_reply(message: AIMessage) -> Reply:
    text = message.text
    start = action.start() if (action := ACTION.search(text)) else 0
    thought = " ".join(re.sub(r"(?i)^\W*thought\W*", "", text[:start]).split())
    if refusal := REFUSAL.search(text):
        return Reply(thought, refusal=refusal[2].strip() or "The data cannot answer that.", asks=refusal[1] == "ASK")
    return Reply(thought, "" if was_cut_off(message) else sql_in(text[start:]), least_likely=_lowest(message, start))


def _lowest(message: AIMessage, start: int) -> float | None:
    tokens, at, found = message.response_metadata.get("logprobs"), 0, []
    for token in tokens if isinstance(tokens, list) else []:
        found += [token["logprob"]] if at >= start else []
        at += len(token["token"])
    return min(found, default=None)
