"""The page of `ccost report`: the breakdown that was asked for, and the same calls in charts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, cast

from ccost import words
from ccost.cli.html.charts import Bar, Series, columns_by_day
from ccost.cli.html.reconciliation import MEANINGS, gap_charts
from ccost.cli.html.render import is_about_a_moved_month, render, short_usd
from ccost.cli.output import Line
from ccost.cli.report_tables import report_tables
from ccost.context.audit import audit, has_layers
from ccost.doubts import doubts
from ccost.ledger import Ledger, Row
from ccost.periods import Period
from ccost.reconcile import Reconciliation, reconcile
from ccost.reports import Report, report
from ccost.reports.days import is_partial
from ccost.reports.result import missing_cost_notes

_MOST_BARS = 10
_SHORT_TABLE = 30


def report_page(ledger: Ledger, result: Report, amortize_cache: bool = False) -> str:
    same_calls = partial(
        report, ledger, period=result.period, where=result.where, amortize_cache=amortize_cache
    )
    journeys = same_calls("journey")
    steps = same_calls("step", top=_MOST_BARS, per_case=False)
    days = {row["day"]: row["total_usd"] for row in same_calls("day", per_case=False).rows}
    span = result.period or (Period(min(days), max(days)) if days else None)
    cases = [row | journeys.names(row) for row in journeys.rows if row["cases"]]
    has_outcomes = journeys.total["pending"] < journeys.total["cases"]
    named_steps = [row for row in steps.rows if row["step"] is not None]
    warnings = [*missing_cost_notes(result.total), *filter(is_about_a_moved_month, result.notes)]
    warnings += [found.message for found in doubts(ledger, span)] if span else []
    notes = [note for note in result.notes if note not in warnings]
    title, *blocks = report_tables(replace(result, notes=notes))
    losers = sorted(filter(_loses, cases), key=lambda row: row["saving_usd"])
    lens = list(_lenses(result))
    # A bill cannot be filtered as calls can.
    bills = reconcile(ledger, span) if span and days and not result.where else None
    bills = bills if bills and bills.total["billed_usd"] is not None else None
    return render(
        "report.html",
        title=cast(Line, title).text + (f" ({span})" if span and not result.period else ""),
        verdict=lens or list(_verdict(journeys.total, losers)),
        status="",
        total=journeys.total,
        warnings=warnings,
        bill=bills and _bill(bills),
        gap=bills and gap_charts(bills),
        losers=losers[:3],
        top_step=named_steps[0] if len(named_steps) > 1 else None,
        journeys=_journey_bars(cases[:_MOST_BARS]) if has_outcomes else [],
        has_more_journeys=len(cases) > _MOST_BARS,
        steps=[_step_bar(steps, row) for row in steps.rows] if named_steps else [],
        daily=columns_by_day([Series("Spend", "#3b6fb6", days)]),
        context=_context(ledger, result),
        heading=f"By {words.listed(result.by)}",
        blocks=blocks,
        is_table_first=(lens or result.by != ("journey",)) and len(result.rows) <= _SHORT_TABLE,
    )


def _verdict(total: Row, losers: list[Row]) -> Iterator[str]:
    if not total["calls"]:
        yield "No logged calls were found."
        return
    at_least = "at least " * bool(total["unpriced_calls"] or total["unknown_usage_calls"])
    spent = f"The logged calls cost {at_least}{words.usd(total['total_usd'])}"
    if total["resolved"]:
        spent += f" and resolved {words.percent(total['resolution_rate'])} of cases"
    yield f"{spent}."
    if sure := [words.text(row["journey"]) for row in losers if not row["few_cases"]]:
        who = f"The {sure[0]} journey costs" if len(sure) == 1 else f"{len(sure):,} journeys cost"
        yield f"{who} more than humans alone."


def _lenses(result: Report) -> Iterator[str]:
    total = result.total
    if result.compared_with:
        change = total["change_usd"]
        moved = f"{'rose' if change > 0 else 'fell'} by {words.usd(abs(change))}"
        yield f"Spend {moved if change else 'did not change'} against {result.compared_with}."
    if "what_if_usd" in total:
        change, missing = total["what_if_change_usd"], total["what_if_unpriced_calls"]
        effect = f"{'add' if change > 0 else 'save'} about {words.usd(abs(change))}"
        is_known = not (missing or total["unpriced_calls"])
        yield f"The model swap would {effect}." if is_known else "The model swap lacks some rates."
    if "charge_usd" in total:
        bill = words.usd(total["charge_usd"])
        yield f"The bill of {bill} is shared out by {words.listed(result.by)}."


def _bill(result: Reconciliation) -> str:
    """Whoever holds the invoice will ask why its total is another."""
    gap, causes = result.total["gap_usd"], result.total["causes"]
    text = f"The bills for these days come to {words.usd(result.total['billed_usd'])}"
    if is_partial(result.days):
        return f"{text}, but bills and logs do not cover the same usage."
    if not gap or abs(gap) < words.HALF_CENT:
        return f"{text}." if result.findings else f"{text}, as logged."
    more, pick = ("more", max) if gap > 0 else ("less", min)
    cause = MEANINGS[pick(causes, key=causes.__getitem__)]
    return f"{text}: {words.usd(abs(gap))} {more} than was logged. Main cause: {cause}."


def _loses(row: Row) -> bool:
    return (row.get("saving_usd") or 0) < 0


def _journey_bars(cases: list[Row]) -> list[Bar]:
    bars = [
        Bar(
            words.text(row["journey"]),
            row["cost_per_resolution_usd"],
            short_usd(row["cost_per_resolution_usd"]) if row["resolved"] else "none resolved",
            f"{row['resolved']:,} of {words.plural(row['cases'], 'case')} resolved"
            + ", too few to trust" * row["few_cases"],
            _loses(row),
        )
        for row in cases
    ]
    return sorted(bars, key=lambda bar: (bar.value is not None, -(bar.value or 0)))


def _step_bar(steps: Report, row: Row) -> Bar:
    name, usd = words.text(steps.names(row)["step"]), row["total_usd"]
    unpriced = f", {row['unpriced_calls']:,} unpriced" * bool(row["unpriced_calls"])
    return Bar(name, usd, words.usd(usd), words.plural(row["calls"], "call") + unpriced)


def _context(ledger: Ledger, result: Report) -> dict[str, Any] | None:
    """The audit knows only journeys and steps: under any other filter it would show other calls."""
    if result.where.keys() - {"journey", "step"} or not has_layers(ledger):
        return None
    found = audit(ledger, result.period, ["journey", *["step"] * ("step" in result.where)])
    lines = ("soft_tokens", "hard_tokens", "max_input_tokens")
    proposal = {line: getattr(found.proposed_budget, line, None) for line in lines}
    rows: list[Row] = [
        (row | proposal if found.proposed_budget else row)
        | {
            "name": " / ".join(words.text(row[name] or "(none)") for name in found.by),
            "tokens": sum(tokens or 0 for tokens in row["mean_tokens"].values()),
        }
        for row in found.rows
        if row["layered_calls"] and all(row[name] in result.where[name] for name in result.where)
    ][:_MOST_BARS]
    if not rows:
        return None
    longest = max(max(row["tokens"], row["max_input_tokens"] or 1) for row in rows)
    return {"audit": found, "rows": rows, "longest": longest, "is_whole": not result.where}
