"""Who a visitor is, and where their work is kept."""

import time
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Literal

from tabletrace.agent import ModelChoice

from ..settings import Settings


@dataclass(frozen=True)
class Person:
    kind: Literal["owner", "member", "guest"]
    """The machine's own user; someone whom a login or a proxy names; or a browser with no identity."""
    identity: str = ""

    def home(self, settings: Settings) -> Path | None:
        """Each member has a folder of their own, so another's id is simply not found. A guest's work is not saved."""
        if self.kind == "member":
            return settings.tabletrace_home / "people" / sha256(self.identity.encode()).hexdigest()[:32]
        return settings.tabletrace_home if self.kind == "owner" else None


OWNER = Person("owner")


@dataclass
class Preferences:
    """What one person's tabs share. It is held in memory only."""

    keys: dict[str, str] = field(default_factory=dict, repr=False)
    """Typed keys, by the address that each was typed for."""
    model: ModelChoice | None = None
    has_picked: bool = False
    last_used: float = field(default_factory=time.monotonic)
