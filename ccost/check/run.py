"""One check: reconciliation and every detector, over the window that ends on a day."""

from dataclasses import dataclass
from datetime import date

from ccost.bills.view import attach_bills
from ccost.check.budgets import budget_findings, standing
from ccost.check.memory import Tracked, track
from ccost.check.spikes import spike_findings
from ccost.check.stale import stale_findings
from ccost.doubts import doubts
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period, parse_day
from ccost.reconcile import reconcile
from ccost.usage import attach_usage

_ORDER = ("new", "grown", "known", "acknowledged")


@dataclass(frozen=True)
class Checked:
    status: str  # ok, drift or incomplete
    period: Period
    compared_through: dict[str, date]  # by provider
    findings: list[Tracked]  # new ones first, then the dearest
    acknowledged: list[Tracked]
    budgets: list[Row]
    notes: list[str]


def check(ledger: Ledger, as_of: str | date | None = None) -> Checked:
    """Judge the billing days up to `as_of`, by default yesterday. It writes nothing."""
    last = parse_day("yesterday" if as_of is None else as_of)
    window = Period(last - (ledger.config.check.lookback_days - 1) * DAY, last)
    attach_usage(ledger)
    attach_bills(ledger)
    ledger.run("check/daily", as_of=last)
    # A monthly bill is compared only whole, so it stretches the window back to its first day.
    [edge] = ledger.rows("check/monthly", day=window.first)
    first = window.first.replace(day=1) if edge["is_monthly"] else window.first
    compared = reconcile(ledger, Period(first, last))
    budgets = [standing(ledger, budget, last) for budget in ledger.config.budgets]
    doubted = doubts(ledger, window)
    found = [
        *compared.findings,
        *doubted,
        *stale_findings(ledger, last),
        *spike_findings(ledger, window),
        *(finding for budget in budgets for finding in budget_findings(budget)),
    ]
    if ledger.config.context_budget:
        from ccost.context.alarm import context_findings

        found += context_findings(ledger, window)
    tracked = track(ledger, found, window, compared.compared_through)
    tracked.sort(key=lambda finding: (_ORDER.index(finding.state), -abs(float(finding.usd or 0))))
    findings = [finding for finding in tracked if finding.state != "acknowledged"]
    notes = [note for note in compared.notes if all(note != d.message for d in doubted)]
    return Checked(
        status="drift" if findings else "ok" if compared.compared_through else "incomplete",
        period=window,
        compared_through=compared.compared_through,
        findings=findings,
        acknowledged=tracked[len(findings) :],
        budgets=budgets,
        notes=[
            # `compared_through` says what a nightly reader needs of these.
            *(note for note in notes if ": compared " not in note),
            *(
                f"No recent call counts towards the budget for {budget['name']}. Check its names."
                for budget in budgets
                if budget["matches_nothing"]
            ),
        ],
    )
