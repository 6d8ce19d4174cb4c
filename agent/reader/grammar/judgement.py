"""Which end of a figure is the good one, going by its name."""

import re

from ..linker.vocabulary import canonical
from ..linker.words import key_of

UNWANTED = """cost delay wait time duration error defect churn no cancel late fail return refund damage complaint
    loss lost absence absent downtime overdue bounce reject fault incident risk debt abandon
    breach escalation attrition"""
LOWER_IS_BETTER = set(map(canonical, UNWANTED.split()))
WANTED = """convert conversion win pass success complete resolve retain retention deliver pay hire approve renew attend
    open click accept active close sell"""
HIGHER_IS_BETTER = set(map(canonical, WANTED.split()))
# These turn an unwanted thing into a wanted one: "without damage", "error free", "cost savings", "return on equity".
TURNED = re.compile(
    r"\b(?:(?:without|non|zero) (\w+)|(\w+) (?:free|saved|savings?|avoided|reduction)"
    r"|(?:on|within) (time)|(return) on)\b"
)


def better_end(name: str) -> str:
    """ "lowest", "highest", or nothing where the name does not tell."""
    text = " ".join(key_of(name.replace("_", " ")))
    turned = {canonical(word) for groups in TURNED.findall(text) for word in groups if word}
    words = set(map(canonical, text.split()))
    if (words - turned) & LOWER_IS_BETTER:
        return "lowest"
    return "highest" if turned & LOWER_IS_BETTER or (words - turned) & HIGHER_IS_BETTER else ""
