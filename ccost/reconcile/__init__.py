"""Logged against billed, with a cause for every dollar between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ccost.bills.view import attach_bills
from ccost.doubts import doubts
from ccost.errors import CcostError, unknown
from ccost.findings import Finding
from ccost.frames import Tabular
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period, parse_period, today
from ccost.rates.names import provider_name
from ccost.reconcile import alarms, summary
from ccost.reconcile.cells import ZERO
from ccost.reconcile.compare import Comparison, compare
from ccost.reconcile.diagnose import diagnose
from ccost.reconcile.evidence import Evidence, gather
from ccost.reconcile.faults import find_faults
from ccost.usage import attach_usage


@dataclass(frozen=True)
class Reconciliation(Tabular):
    period: Period
    status: str  # ok, drift or incomplete
    rows: list[Row]  # one per provider and model, and per account where both sides name it
    total: Row
    days: list[Row]  # the same per `day`; a monthly bill's row runs to `last_day`
    findings: list[Finding]
    notes: list[str]
    compared_through: dict[str, date]  # by provider; empty if nothing could be compared


def reconcile(
    ledger: Ledger,
    period: Period | str | None = None,
    *,
    provider: str | None = None,
    model: str | None = None,
) -> Reconciliation:
    """Compare a period: by default, the latest month that has both logs and a bill."""
    attach_usage(ledger)
    attach_bills(ledger)
    extents, coverage = ledger.rows("reconcile/extents"), ledger.rows("reconcile/coverage")
    period = _latest_month(ledger, extents, coverage) if period is None else parse_period(period)
    everyone = gather(ledger, period, extents, coverage)
    steps = [row for evidence in everyone for row in evidence.steps if row["day"] in period]
    has_scopes = any(row["has_scope"] for row in extents)
    loose = alarms.unattributed(ledger.config.reconcile, steps) if has_scopes else []

    rows, days, findings = [], [], []
    notes: list[str] = []
    through: dict[str, date] = {}
    for evidence, wanted in _chosen(everyone, provider, model):
        comparison = compare(evidence)
        found = diagnose(comparison, find_faults(comparison)) + alarms.unpriced(comparison)
        found += [finding for finding in loose if finding.provider == evidence.provider]
        own_rows, own_days = summary.summarise(comparison, found)
        if wanted:
            own_rows, own_days = (_about(wanted, comparison, r) for r in (own_rows, own_days))
            is_total = any(row["model"] is None for row in own_rows)
            found = [f for f in found if _concerns(f, wanted) or (is_total and not f.model)]
        rows += own_rows
        days += own_days
        findings += [finding for finding in found if finding not in findings]
        notes += summary.notes(comparison, own_rows) if own_rows else []
        if comparison.days:
            through[evidence.provider] = max(
                comparison.days[-1], through.get(evidence.provider, date.min)
            )
    providers = {row["provider"] for row in rows}
    notes += [d.message for d in doubts(ledger, period) if d.provider in {None, *providers}]
    if not rows:
        notes.append(f"There are no calls and no charges in {period}. See `ccost status`.")
    elif steps and not has_scopes:
        notes.append("No call names a conversation_id or a job. Log one to see who spends what.")
    findings.sort(key=lambda finding: -abs(finding.usd or ZERO))
    total = summary.total(rows)
    status = "drift" if findings else total["status"] if rows or through else "incomplete"
    return Reconciliation(
        period, status, rows, total | {"status": status}, days, findings, notes, through
    )


def _latest_month(ledger: Ledger, extents: list[Row], coverage: list[Row]) -> Period:
    logged: dict[str, set[date]] = {}
    for row in extents:
        logged.setdefault(row["provider"], set()).update(
            row[end].date() for end in ("first_ts", "last_ts")
        )
    both = [
        row["day"]
        for row in coverage
        if (days := logged.get(row["provider"])) and min(days) <= row["day"] <= max(days)
    ]
    either = [*(max(days) for days in logged.values()), *(row["day"] for row in coverage)]
    return Period.month_of(max(both or either or [today() - DAY]))


def _chosen(
    everyone: list[Evidence], provider: str | None, model: str | None
) -> Sequence[tuple[Evidence, str | None]]:
    """The providers asked for, each with the model's name as it knows it."""
    if provider and everyone:
        names = sorted({evidence.provider for evidence in everyone})
        everyone = [e for e in everyone if e.provider == provider_name(provider)]
        if not everyone:
            raise CcostError(f"--provider: {unknown('provider', provider, names)}")
    if not (model and everyone):
        return [(evidence, None) for evidence in everyone]
    chosen, known = [], set()
    for evidence in everyone:
        models = {row["model"] for row in evidence.extents + evidence.lines if row["model"]}
        known |= models
        if (name := evidence.ledger.prices.identify(evidence.provider, model).name) in models:
            chosen.append((evidence, name))
    if not chosen:
        raise CcostError(f"--model: {unknown('model', model, sorted(known))}")
    return chosen


def _about(model: str, comparison: Comparison, rows: list[Row]) -> list[Row]:
    """A model's rows, and the provider's own where the bill doesn't split it by model."""
    is_in_total = any(
        log["model"] == model and log["token_type"] != "fees"
        for cell in comparison.cells
        if not cell.model
        for log in cell.logs
    )
    return [row for row in rows if row["model"] == model or (is_in_total and not row["model"])]


def _concerns(finding: Finding, model: str) -> bool:
    return finding.kind == "timing" or model in (finding.model, *finding.details.get("models", []))
