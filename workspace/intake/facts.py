"""Lines that state a fact about a file, such as "Prepared by, Ann", and are no row of a table."""

import re
from collections.abc import Sequence

from .sheet import Record

FACT = re.compile(
    r"(?i).*:|(account|iban|bic|sort code|(opening|closing|available|start|end)\w*|balance|period|date|from|to"
    r"|as [ao][ft]|currency|report|title|subject|author|owner|version|status|contact|client|customer|company|project"
    r"|filters?|prepared|approved|reviewed|generated|exported|printed|created|(last )?(updated|modified)|run|source"
    r"|notes?|description|purpose|konto\w*|zeitraum|datum|von|bis|\w*saldo|währung|station|latitude|longitude"
    r"|elevation|units?|preunit|series|data type|frequency|collection|no\. obs|cdid|(next )?release|important notes"
    r"|scale|seasonal\w*|multiplier|unique identifier|publication|type|code|mnemonic)\b(\D{3,25}|[ .]?(id|no|#)?\.?)"
)


def is_fact(record: Record) -> bool:
    return bool(FACT.fullmatch(next(filter(None, record.cells), "")))


def are_facts(records: Sequence[Record]) -> bool:
    """A header such as "Date, Amount" looks like a fact, so it takes more than the first line."""
    found = sum(map(is_fact, records))
    return found > 0 and found >= len(records) / 2 and (len(records) == 1 or any(map(is_fact, records[1:])))
