"""What `reconcile` and `check` report."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault, however many days it spans."""

    kind: str
    provider: str | None = None
    model: str | None = None
    step: str | None = None
    since: date | None = None  # the first bad day
    usd: Decimal | None = None
    message: str  # what happened, and what to do next
    fix: str | None = None  # TOML to paste into ccost.toml
    details: dict[str, Any] = field(default_factory=dict)  # the evidence, for scripts
