"""Closing a month and reopening it."""

import json
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING

from ccost import words
from ccost.close.books import Closed, closed_month, parse_month, stage_figures, standing_close
from ccost.doubts import doubts
from ccost.errors import CcostError
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period, today

if TYPE_CHECKING:
    from ccost.reconcile import Reconciliation


def close(
    ledger: Ledger, month: str | Period, *, force: bool = False, reason: str | None = None
) -> Closed:
    """Freeze a month's figures. A month that is closed already is left as it is."""
    span = parse_month(month)
    while not (closed := closed_month(ledger, span)):
        _freeze(ledger, span, force, reason)
    return closed


def reopen(ledger: Ledger, month: str | Period, reason: str | None = None) -> None:
    span = parse_month(month)
    if not (standing := standing_close(ledger, span)):
        raise CcostError(f"{span} is not closed. `ccost close` lists the months that are.")
    ledger.run("close/reopen", close_id=standing["close_id"], reason=reason)


def _freeze(ledger: Ledger, month: Period, force: bool, reason: str | None) -> None:
    from importlib.metadata import version

    from ccost.reconcile import reconcile
    from ccost.reports import report

    compared, spent = reconcile(ledger, month), report(ledger, "journey", month)
    bills = ledger.rows("close/bills", **vars(month))
    if not (bills or spent.rows):
        raise CcostError(f"The ledger has no calls or bills in {month}. See `ccost status`.")
    objections = _objections(ledger, month, compared, spent.total)
    if objections and not force:
        listed = "".join(f"\n- {words.text(objection)}" for objection in objections)
        raise CcostError(f"{month} was not closed:{listed}\nTo close it as it is, add --force.")
    record = {
        "report": {"rows": spent.rows, "total": spent.total, "notes": spent.notes},
        "reconciliation": {
            "status": compared.status,
            "rows": compared.rows,
            "total": compared.total,
            "findings": [asdict(finding) for finding in compared.findings],
        },
        "rates": ledger.rows("close/rates", **vars(month)),
        "bills": bills,
        "versions": {"ccost": version("ccost"), "catalogue": ledger.prices.catalogue_version},
    }
    stage_figures(ledger, month)
    with ledger.transaction():
        ledger.run(
            "close/insert",
            month=month.first,
            reason=reason,
            forced_past=objections,
            record=json.dumps(record, default=_text),
        )
        ledger.run("close/freeze")


def _objections(ledger: Ledger, month: Period, compared: "Reconciliation", total: Row) -> list[str]:
    objections = []
    settles = month.last + (ledger.config.close.settle_days + 1) * DAY
    if today() < settles:
        objections.append(f"Providers may still restate it. Load the bills again from {settles}.")
    [reach] = ledger.rows("close/reach")
    # A month may well start with a quiet weekend.
    if reach["first_day"] > month.first + 2 * DAY or reach["last_day"] < month.last:
        objections.append(
            f"It is incomplete: the ledger holds only {reach['first_day']} to {reach['last_day']}."
        )
    # A day's drift outranks its missing data, so the status alone would hide some.
    if partial := sorted(
        {
            day["provider"]
            for day in compared.days
            if day["status"] == "incomplete"
            or (day["status"] == "drift" and "uncovered" in day["causes"])
        }
    ):
        objections.append(
            f"It is incomplete: the logs or bills of {', '.join(partial)} miss some days. "
            f"See `ccost reconcile --period {month}`."
        )
    if unpriced := total["unpriced_calls"]:
        objections.append(f"It has {words.plural(unpriced, 'unpriced call')}. See `ccost prices`.")
    return objections + [found.message for found in doubts(ledger, month)]


def _text(value: object) -> str:
    if isinstance(value, Decimal):
        whole, _, fraction = f"{value:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".rstrip(".")
    return str(value)
