"""A reconciliation's `days`, summed for its charts."""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from ccost.ledger import Row


class Days(NamedTuple):
    logged: dict[date, Decimal]  # what a bill covers
    billed: dict[date, Decimal]
    with_unbilled: dict[date, Decimal]  # the larger of those plus the logs that no bill covers
    left_out: list[str]  # providers whose bills don't state the unit by day


def by_day(days: list[Row], unit: str) -> Days:
    """`unit` is usd or tokens."""
    rows = [row for row in days if row["day"] == row["last_day"]]
    monthly = {
        row["provider"] for row in days if row["day"] != row["last_day"] and row[f"logged_{unit}"]
    }
    daily = {row["provider"] for row in rows if row[f"billed_{unit}"] is not None} - monthly
    logged: dict[date, Decimal] = defaultdict(Decimal)
    billed: dict[date, Decimal] = defaultdict(Decimal)
    unbilled: dict[date, Decimal] = defaultdict(Decimal)
    for row in rows:
        if row["provider"] in daily:
            side = unbilled if row[f"billed_{unit}"] is None else logged
            side[row["day"]] += row[f"logged_{unit}"] or 0
            billed[row["day"]] += row[f"billed_{unit}"] or 0
    tops = {day: max(logged[day], billed[day]) + n for day, n in unbilled.items() if n}
    return Days(logged, billed, tops, sorted({row["provider"] for row in days} - daily))


def is_partial(days: list[Row]) -> bool:
    """Whether the logged and billed dollars are for different usage, so cannot be set together."""
    return any(
        row["status"] == "incomplete"
        or "uncovered" in row["causes"]
        or (row["logged_usd"] and row["billed_usd"] is None)
        for row in days
    )
