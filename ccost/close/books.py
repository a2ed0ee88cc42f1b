"""Reading closed months: the frozen figures, and the adjustments beside them."""

import json
from dataclasses import dataclass
from decimal import Decimal

from ccost import words
from ccost.bills.view import attach_bills
from ccost.errors import CcostError
from ccost.ledger import Ledger, Row
from ccost.periods import Period, parse_period
from ccost.usage import attach_usage

# In the order in which they are shown.
FIGURES = {
    "logged_usd": "logged",
    "billed_usd": "billed",
    "calls": "calls",
    "cases": "cases",
    "resolved": "resolved cases",
    "pending": "pending cases",
    "effective_usd": "effective cost",
    "retry_waste_usd": "retry waste",
    "case_effective_usd": "effective cost of cases",
    "case_total_usd": "total cost of cases",
    "unpriced_calls": "unpriced calls",
    "billed_tokens": "billed tokens",
    "input_tokens": "input tokens",
    "cache_read_tokens": "cache read tokens",
    "cache_write_tokens": "cache write tokens",
    "cache_write_1h_tokens": "1-hour cache write tokens",
    "output_tokens": "output tokens",
}


@dataclass(frozen=True)
class Closed:
    close: Row  # its row of `history`
    record: Row  # as frozen: report, reconciliation, rates, bills, versions. Money is text
    adjustments: list[Row]  # one for each figure that has moved since
    adjustment_details: list[Row]  # the same, by model, journey and step
    history: list[Row]  # every close of this month


def parse_month(text: str | Period) -> Period:
    month = parse_period(text)
    if month != Period.month_of(month.first):
        raise CcostError(f"{month} is not a whole month. Write one like 2026-11 or last-month.")
    return month


def history(ledger: Ledger) -> list[Row]:
    return [row | {"month": Period.month_of(row["month"])} for row in ledger.rows("close/closes")]


def standing_close(ledger: Ledger, month: Period) -> Row | None:
    return next((r for r in history(ledger) if r["month"] == month and not r["reopened_at"]), None)


def closed_month(ledger: Ledger, month: str | Period) -> Closed | None:
    """None if the month is open."""
    span = parse_month(month)
    if not (close := standing_close(ledger, span)):
        return None
    [stored] = ledger.rows("close/record", close_id=close["close_id"])
    stage_figures(ledger, span)
    earlier = [row for row in history(ledger) if row["month"] == span]
    return Closed(close, json.loads(stored["record"]), *_adjustments(ledger, close), earlier)


def closed_notes(ledger: Ledger, period: str | Period | None) -> list[str]:
    """What to say beside today's figures for `period` (None for all data) about closed months."""
    span = None if period is None else parse_period(period)
    closes = [
        row
        for row in history(ledger)
        if not row["reopened_at"]
        and (not span or (span.first <= row["month"].last and row["month"].first <= span.last))
    ]
    if closes:
        stage_figures(ledger, Period(closes[0]["month"].first, closes[-1]["month"].last))
    notes = []
    for close in closes:
        month, (moved, _) = close["month"], _adjustments(ledger, close)
        closed = f"{month} was closed on {close['closed_at']:%Y-%m-%d}"
        if moved:
            notes.append(
                f"{closed}, and these figures include adjustments since: {_summary(moved)}. "
                f"`ccost close {month}` shows the closed figures."
            )
        elif month == span:
            notes.append(f"{closed}, and has not moved since.")
    return notes


def stage_figures(ledger: Ledger, span: Period) -> None:
    attach_usage(ledger)
    attach_bills(ledger)
    resolved = ["resolved", *ledger.config.report.resolved_outcomes]
    ledger.run("close/figures", **vars(span), resolved=resolved)


def _adjustments(ledger: Ledger, close: Row) -> tuple[list[Row], list[Row]]:
    totals: list[Row] = []
    details: list[Row] = []
    rows = ledger.rows("close/adjustments", close_id=close["close_id"], **vars(close["month"]))
    for row in sorted(rows, key=lambda row: list(FIGURES).index(row["figure"])):
        if not row["figure"].endswith("_usd"):
            row |= {key: int(row[key]) for key in ("closed", "now", "change")}
        if row.pop("is_total"):
            totals.append({k: row[k] for k in ("figure", "closed", "now", "change", "causes")})
        else:
            details.append(row)
    return totals, details


def signed(change: Decimal | int) -> str:
    return words.signed_usd(change) if isinstance(change, Decimal) else f"{change:+,}"


def _summary(moved: list[Row]) -> str:
    changes = [
        f"{FIGURES[row['figure']]} {signed(row['change'])}"
        + (f" from {words.usd(row['closed'])}" if row["figure"].endswith("_usd") else "")
        for row in moved
        if row["change"]
    ]
    causes = ", ".join(sorted({cause for row in moved for cause in row["causes"]}))
    what = ", ".join(changes[:3]) or "the same totals, split another way"
    return f"{what} (changed {causes})" if causes else what
