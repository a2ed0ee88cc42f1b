"""A scope's cost, from the same ingest and report as the command line."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from ccost.config import Config
from ccost.errors import CcostError
from ccost.ingest import ingest
from ccost.ledger import temporary_ledger
from ccost.reports import report


@dataclass(frozen=True)
class Summary:
    total_usd: Decimal
    effective_usd: Decimal
    by_step: dict[str | None, Decimal]  # total_usd, with None for calls that have no step
    calls: int
    unpriced_calls: int
    unknown_usage_calls: int


def summarise(lines: bytes, config: Config | str | Path | None) -> Summary:
    with temporary_ledger(config) as ledger:
        path = ledger.path.with_name("scope.jsonl")
        path.write_bytes(lines)
        for loaded in ingest(ledger, [path]):
            if problem := loaded.error or (loaded.rejected and loaded.problems[0][1]):
                raise CcostError(f"a call in this scope cannot be priced: {problem}")
        result = report(ledger, by=["step"])
    total = result.total
    return Summary(
        total["total_usd"],
        total["effective_usd"],
        {row["step"]: row["total_usd"] for row in result.rows},
        total["calls"],
        total["unpriced_calls"],
        total["unknown_usage_calls"],
    )
