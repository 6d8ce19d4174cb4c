"""Checks by program on every answer, whichever reasoner gave it."""

from .fit import fit_faults, unmet_conditions
from .shape import shape_faults
from .verdict import revision_for, verdict

__all__ = ["fit_faults", "revision_for", "shape_faults", "unmet_conditions", "verdict"]
