"""Cells summed into rows, and what a reader must know about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from ccost import words
from ccost.findings import Finding
from ccost.ledger import Row
from ccost.periods import DAY, Period
from ccost.rates.terms import FEES
from ccost.reconcile.cells import ZERO, Cell
from ccost.reconcile.compare import Comparison

CAUSES = (
    *("price", "unlogged", "overlogged", "timing", "uncovered", "unpriced", "rounding"),
    *("other_charges", "unexplained"),
)
_FROM_STEPS = ("unattributed_usd", "calls", "unpriced_calls", "unknown_usage_calls")
_SUMS = ("logged_tokens", "billed_tokens", "logged_usd", "billed_usd", "gap_usd", *_FROM_STEPS)


def summarise(comparison: Comparison, findings: list[Finding]) -> tuple[list[Row], list[Row]]:
    """A row for each model, and one for each model and day (or month)."""
    evidence = comparison.evidence
    models: dict[str | None, dict[Period, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    homes = {}
    for cell in comparison.cells:
        if cell.lines or cell.logs or cell.shown_tokens or any(p.lines for p in cell.parts):
            models[cell.model][cell.span].append(cell)
            for log in cell.logs if cell.token_type != "fees" else []:
                homes[log["model"], log["day"]] = cell.model, cell.span
    steps = defaultdict(list)
    for row in evidence.steps:
        if (day := row["day"]) in evidence.period:
            model, span = homes.get((row["model"], day), (row["model"], Period(day, day)))
            models[model].setdefault(span, [])
            steps[model, span].append(row)
    rows, days = [], []
    for model in sorted(models, key=lambda name: (name is None, name)):
        spans = models[model]
        names = {"provider": evidence.provider, "account": evidence.account, "model": model}
        has_usd = any(cell.billed_usd is not None for cells in spans.values() for cell in cells)
        has_logs = evidence.has_logs(evidence.period) or any(steps[model, s] for s in spans)
        own = []
        for span in sorted(spans, key=lambda span: (span.first, span.last)):
            figures = _figures(spans[span], steps[model, span], has_usd, has_logs)
            if not spans[span] and span.first not in comparison.days:
                figures["status"] = "incomplete"  # calls of unknown usage, and no bill
            if any(_marks(f, names, span, spans[span], steps[model, span]) for f in findings):
                figures["status"] = "drift"
            own.append(names | {"day": span.first, "last_day": span.last} | _with_share(figures))
        rows.append(names | total(own))
        days += own
    return rows, days


def total(rows: list[Row]) -> Row:
    statuses = {row["status"] for row in rows} or {"ok"}
    figures = {
        "status": min(statuses, key=("drift", "incomplete", "ok").index),
        **{key: _known_sum(row[key] for row in rows) for key in _SUMS},
        "causes": _summed(row["causes"] for row in rows),
    }
    return _with_share(figures)


def _with_share(row: Row) -> Row:
    """The gap as a share of the bill: in dollars, or in tokens if it has none."""
    unit = "tokens" if row["billed_usd"] is None else "usd"
    logged, billed = row[f"logged_{unit}"], row[f"billed_{unit}"]
    gap = row["gap_usd"] if unit == "usd" or None in (logged, billed) else billed - logged
    is_known = gap is not None and billed
    return row | {"gap_share": round(Decimal(gap) / billed, 12) if is_known else None}


def _known_sum(values: Iterable[Any]) -> Any:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _summed(causes: Iterable[dict[str, Decimal]]) -> dict[str, Decimal]:
    sums = dict.fromkeys(CAUSES, ZERO)
    for some in causes:
        for name, usd in some.items():
            sums[name] += usd
    return {name: usd for name, usd in sums.items() if usd}


def _figures(cells: list[Cell], steps: list[Row], has_usd: bool, has_logs: bool) -> Row:
    """`has_usd` and `has_logs` say whether each side states anything for the whole row."""
    logged = sum((cell.shown_usd for cell in cells), ZERO)
    billed = _known_sum(cell.billed_usd for cell in cells)
    causes: list[dict[str, Decimal]] = []
    is_incomplete = False
    for cell in cells:
        if cell.billed_usd is None:
            causes.append({"uncovered": -cell.shown_usd})
            is_incomplete |= has_usd or not cell.is_compared
        else:
            causes += [one.causes for one in (cell, *cell.parts)]
            causes.append({"timing": cell.logged_usd - cell.shown_usd})
            is_incomplete |= abs(cell.causes.get("uncovered", ZERO)) > cell.rounding
        is_incomplete |= any(part.gap and not part.is_compared for part in cell.parts)
    has_gap = has_usd and has_logs
    return {
        "status": "incomplete" if is_incomplete else "ok",
        "logged_tokens": sum(cell.shown_tokens for cell in cells) if has_logs else None,
        "billed_tokens": _known_sum(part.billed_tokens for cell in cells for part in cell.parts),
        "logged_usd": logged if has_logs else None,
        "billed_usd": billed,
        "gap_usd": (billed or 0) - logged if has_gap else None,
        "unattributed_usd": sum((row["unattributed_usd"] for row in steps), ZERO),
        **{key: sum(row[key] for row in steps) for key in _FROM_STEPS[1:]},
        "causes": _summed(causes) if has_gap else {},
    }


def _marks(found: Finding, names: Row, span: Period, cells: list[Cell], steps: list[Row]) -> bool:
    """Whether a finding shows in this model's day."""
    is_ours = found.provider == names["provider"]
    is_ours &= found.details.get("account", names["account"]) == names["account"]
    if not (is_ours and found.since and found.since <= span.last):
        return False
    if span.first > found.details["last_day"]:
        return False
    if found.kind in ("unattributed", "unpriced"):
        key = "unattributed_usd" if found.kind == "unattributed" else "unpriced_calls"
        return any(row["model"] == found.model and row[key] for row in steps)
    if found.kind == "timing":
        return any(cell.shown_usd != cell.logged_usd for cell in cells)
    models = found.details.get("models") or [found.model]
    return any(
        one.model in models and (one.causes.get(found.kind) or (found.usd is None and one.left))
        for cell in cells
        for one in (cell, *cell.parts)
    )


def notes(comparison: Comparison, rows: list[Row]) -> Iterator[str]:
    evidence, period = comparison.evidence, comparison.evidence.period
    name = words.text(" ".join(filter(None, [evidence.provider, evidence.account])))
    cells = [cell for cell in comparison.cells if cell.token_type != "aside"]
    if compared := [c for c in cells if c.is_compared and c.token_type != "fees"]:
        has = {"tokens": any(c.parts for c in compared), "dollars": any(c.lines for c in compared)}
        grain = ["month" if any(c.span.first < c.span.last for c in compared) else "day"]
        grain += ["model"] * all(cell.model for cell in compared)
        grain += ["token type"] * all(cell.token_type for cell in compared)
        what = " and ".join(measure for measure in has if has[measure]) or "dollars"
        days = "" if comparison.days == period.days() else f", on {_runs(comparison.days)}"
        yield f"{name}: compared {what} by {', '.join(grain)}{days if comparison.days else ''}."
    months = {
        Period.month_of(row["day"])
        for row in evidence.coverage
        if row["is_monthly"] and row["day"] in period
    }
    for month in sorted(months, key=str):
        if month.first not in period or month.last not in period:
            yield f"{name}: the bill for {month} is monthly. Compare it with --period {month}."
    unbilled = [c.span for c in cells if c.logs and c.billed_usd is None and not c.parts]
    if unbilled := [span for span in unbilled if span not in comparison.partial]:
        days = _runs(day for span in unbilled for day in span.days())
        yield f"{name}: no bill covers calls on {days}. Load one with `ccost ingest`."
    undollared = [c.span for c in cells if c.parts and c.billed_usd is None and c.logs]
    if undollared and any(cell.billed_usd is not None for cell in cells):
        days = _runs(day for span in undollared for day in span.days())
        yield f"{name}: the bill has tokens but no dollars on {days}. Load the cost export."
    billed = {one.span for cell in cells for one in (cell, *cell.parts) if one.lines}
    if unlogged := [span for span in billed if not evidence.has_logs(span)]:
        days = _runs(day for span in unlogged for day in span.days())
        yield f"{name}: the logs don't reach the bill's {days}. Load them with `ccost ingest`."
    for span in comparison.partial:
        yield f"{name}: the logs or the bill hold only part of {span}. Load the rest of it."
    aside = [cell.lines[0] for cell in comparison.cells if cell.token_type == "aside"]
    if fees := sum(line["usd"] for line in aside if line["unit"] in FEES):
        yield (
            f"{name}: {words.usd(fees)} of per-use fees counts as other_charges, since no logged "
            "call reports any. Log the provider's whole usage block to compare them."
        )
    if unknown := sum(row["unknown_usage_calls"] for row in rows):
        yield f"{name}: logged dollars leave out {words.plural(unknown, 'call')} of unknown usage."


def _runs(days: Iterable[date]) -> str:
    runs: list[Period] = []
    for day in sorted(set(days)):
        first = runs.pop().first if runs and runs[-1].last + DAY == day else day
        runs.append(Period(first, day))
    return ", ".join(map(str, runs[:3])) + " and later days" * (len(runs) > 3)
