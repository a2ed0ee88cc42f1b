"""The page of `ccost reconcile`, and the charts that it lends to the report's."""

from collections.abc import Iterator
from decimal import Decimal
from math import isclose
from typing import Any

from ccost import words
from ccost.cli.html.charts import Bar, Series, columns_by_day
from ccost.cli.html.render import is_about_a_moved_month, render
from ccost.cli.output import Grid
from ccost.reconcile import Reconciliation
from ccost.reports.days import by_day, is_partial

MEANINGS = {
    "price": "usage billed at another rate than ours",
    "unlogged": "billed usage that is not in the logs",
    "overlogged": "logged usage that is not on the bill",
    "timing": "usage billed on another day than it was logged",
    "uncovered": "days that only the logs or only the bills cover",
    "unpriced": "logged usage that has no rate",
    "rounding": "amounts within the bill's own precision",
    "other_charges": "tax, credits and fees",
    "unexplained": "a difference that the data does not explain",
    "unattributed": "calls that name no conversation or job",
}


def reconciliation_page(result: Reconciliation, table: Grid, only: str = "") -> str:
    """`only` names the provider or model that the result is limited to."""
    warnings = list(filter(is_about_a_moved_month, result.notes))
    return render(
        "reconciliation.html",
        title=words.text(f"Logs against bills, {result.period}{f', {only}' if only else ''}"),
        verdict=_verdict(result),
        status=result.status,
        result=result,
        warnings=warnings,
        notes=[note for note in result.notes if note not in warnings],
        table=table,
        meanings=MEANINGS,
        gap=gap_charts(result),
    )


def _verdict(result: Reconciliation) -> Iterator[str]:
    usd, share = result.total["gap_usd"], result.total["gap_share"]
    if result.status == "ok":
        # Tax, or calls in flight at midnight, leave a gap that is no fault.
        is_close = not share or abs(share) < 0.005
        yield "The logs match the bills." if is_close else "The logs agree with the bills' usage."
    elif result.status == "incomplete":
        yield "Data is missing, so the bills cannot be fully checked."
        if result.compared_through:
            yield "The rest agrees."
    # A bill that has not come yet is no saving.
    elif usd and abs(usd) >= words.HALF_CENT and not is_partial(result.days):
        more = "more" if usd > 0 else "less"
        yield f"We were billed {words.usd(abs(usd))} {more} than we logged."
    if kinds := [MEANINGS.get(finding.kind, finding.kind) for finding in result.findings]:
        others = f", and {words.plural(len(kinds) - 1, 'other finding')}" * (len(kinds) > 1)
        yield f"To look into: {kinds[0]}{others}."


def gap_charts(result: Reconciliation) -> dict[str, Any]:
    has_dollars = result.total["billed_usd"] is not None
    logged, billed, with_unbilled, left_out = by_day(
        result.days, "usd" if has_dollars else "tokens"
    )
    # Rounding would leave a stray line of colour on top of a column.
    apart = [day for day in logged if not isclose(logged[day], billed[day], rel_tol=0.002)]
    over = {day: billed[day] for day in apart if billed[day] > logged[day]}
    under = {day: logged[day] for day in apart if billed[day] < logged[day]}
    both = {day: max(min(logged[day], billed[day]), Decimal(0)) for day in logged}
    layers = [
        Series("Logged, with no bill", "#d3d8df", with_unbilled),
        Series("Net credit", "#2f9e83", {day: usd for day, usd in billed.items() if usd < 0}),
        Series("Billed above the logs", "#d9480f", over),
        Series("Logged above the bill", "#7048e8", under),
        Series("Logged and billed", "#9db8d9", both),
    ]
    alarms = {finding.kind for finding in result.findings}
    causes = sorted(result.total["causes"].items(), key=lambda cause: -abs(cause[1]))
    causes = causes if causes and abs(causes[0][1]) >= words.HALF_CENT else []
    return {
        "has_dollars": has_dollars,
        "daily": columns_by_day(layers, "$" * has_dollars),
        "legend": [layer for layer in layers[::-1] if any(layer.values.values())],
        "left_out": left_out,
        "is_partial": has_dollars and is_partial(result.days),
        "causes": [_cause_bar(name, usd, name in alarms) for name, usd in causes],
    }


def _cause_bar(name: str, usd: Decimal, is_alarm: bool) -> Bar:
    title = name.replace("_", " ").capitalize()
    return Bar(title, usd, words.gap(usd), MEANINGS.get(name, ""), is_alarm)
