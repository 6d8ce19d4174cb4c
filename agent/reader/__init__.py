"""From a question's words to a query, with no model."""

from .cleaning_requests import cleaning_call, is_cleaning_command
from .deciding import MAX_OFFERS, gives_same_rows, read, read_in_turn
from .defaults import looked_up_from, main_amounts, main_dates, names_of_rows, yes_and_no
from .mentions import Mentions, mentions_in
from .sentences import sentence_for
from .worded import formula_for

__all__ = [
    "MAX_OFFERS",
    "Mentions",
    "cleaning_call",
    "formula_for",
    "gives_same_rows",
    "is_cleaning_command",
    "looked_up_from",
    "main_amounts",
    "main_dates",
    "mentions_in",
    "names_of_rows",
    "read",
    "read_in_turn",
    "sentence_for",
    "yes_and_no",
]
