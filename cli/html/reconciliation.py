"""The page of `ccost reconcile`."""

from collections import defaultdict
from datetime import date
from decimal import Decimal

from markupsafe import Markup

from ccost import words
from ccost.cli.html.charts import Bar, Series, columns_by_day
from ccost.cli.html.render import render
from ccost.cli.output import Grid
from ccost.reconcile import Reconciliation

_MEANINGS = {
    "price": "billed at another rate than ours",
    "unlogged": "usage on the bill that is not in the logs",
    "overlogged": "usage in the logs that is not on the bill",
    "timing": "usage billed on another day than it was logged",
    "uncovered": "days that only the logs or only the bills cover",
    "unpriced": "logged usage that has no rate",
    "rounding": "within the bill's own precision",
    "other_charges": "tax, credits and fees",
    "unexplained": "the data does not show why",
    "unattributed": "calls that name no conversation or job",
}


def reconciliation_page(result: Reconciliation, table: Grid, only: str = "") -> str:
    """`only` names the provider or model that the result is limited to."""
    has_dollars = result.total["billed_usd"] is not None
    alarms = {finding.kind for finding in result.findings}
    causes = sorted(result.total["causes"].items(), key=lambda cause: -abs(cause[1]))
    chart, left_out = _daily_chart(result, "usd" if has_dollars else "tokens")
    return render(
        "reconciliation.html",
        title=words.text(f"Logs against bills, {result.period}{f', {only}' if only else ''}"),
        verdict=_verdict(result),
        status=result.status,
        result=result,
        table=table,
        meanings=_MEANINGS,
        has_dollars=has_dollars,
        chart=chart,
        left_out=left_out,
        causes=[_cause_bar(name, usd, name in alarms) for name, usd in causes],
    )


def _verdict(result: Reconciliation) -> str:
    if result.status == "ok":
        # Tax, or calls in flight at midnight, leave a gap that is no fault.
        share = result.total["gap_share"]
        is_close = not share or abs(share) < 0.005
        return "The logs match the bills." if is_close else "The logs agree with the bills' usage."
    if result.status == "incomplete":
        rest = " The rest agrees." * bool(result.compared_through)
        return f"Data is missing, so the bills cannot be fully checked.{rest}"
    usd, count = result.total["gap_usd"], len(result.findings)
    findings = f"{words.plural(count, 'finding')} need{'s' * (count == 1)} attention."
    if not usd or abs(usd) < words.HALF_CENT:
        return findings
    more = "more" if usd > 0 else "less"
    return f"We were billed {words.usd(abs(usd))} {more} than we logged. {findings}"


def _cause_bar(name: str, usd: Decimal, is_alarm: bool) -> Bar:
    title = name.replace("_", " ").capitalize()
    return Bar(title, usd, words.gap(usd), _MEANINGS.get(name, ""), is_alarm)


def _daily_chart(result: Reconciliation, unit: str) -> tuple[Markup | None, list[str]]:
    """Also the providers that it leaves out, whose bills don't state `unit` by day."""
    rows = [row for row in result.days if row["day"] == row["last_day"]]
    monthly = {
        row["provider"]
        for row in result.days
        if row["day"] != row["last_day"] and row[f"logged_{unit}"]
    }
    daily = {row["provider"] for row in rows if row[f"billed_{unit}"] is not None} - monthly
    logged: dict[date, Decimal] = defaultdict(Decimal)
    billed: dict[date, Decimal] = defaultdict(Decimal)
    for row in rows:
        if row["provider"] in daily:
            logged[row["day"]] += row[f"logged_{unit}"] or 0
            billed[row["day"]] += row[f"billed_{unit}"] or 0
    both = {day: max(min(logged[day], billed[day]), Decimal(0)) for day in logged}
    layers = [
        Series("Bill only", "#d9480f", billed),
        Series("Log only", "#7048e8", {d: n for d, n in logged.items() if n > billed[d]}),
        Series("Both", "#9db8d9", both),
    ]
    chart = columns_by_day(layers, "$" * (unit == "usd"))
    return chart, sorted({row["provider"] for row in result.rows} - daily)
