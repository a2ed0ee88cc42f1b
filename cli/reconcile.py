"""ccost reconcile"""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, replace
from enum import StrEnum
from itertools import groupby
from typing import Annotated

import typer
from rich.text import Text

from ccost import words
from ccost.cli.export import deliver, format_of
from ccost.cli.options import (
    EXIT_CODES,
    ConfigOption,
    DbOption,
    FileFormatOption,
    OutputOption,
    PeriodOption,
)
from ccost.cli.output import Block, Column, Grid, Line, say
from ccost.close import closed_notes
from ccost.ledger import Row, open_ledger
from ccost.periods import Period
from ccost.reconcile import Reconciliation
from ccost.reconcile import reconcile as compare

_COLOURS = {"ok": "green", "drift": "red", "incomplete": "yellow"}
_BARS = "▁▂▃▄▅▆▇█"
_TREND_DAYS = 35


def _tokens(count: int | None) -> str:
    if count is None or count < 10**6:
        return words.count(count)
    return f"{count / 10**6:.2f}M" if count < 10**9 else f"{count / 10**9:,.2f}B"


_FIGURES = (
    Column("logged_tokens", "Log tokens", _tokens),
    Column("billed_tokens", "Bill tokens", _tokens),
    Column("logged_usd", "Logged", words.usd),
    Column("billed_usd", "Billed", words.usd),
    Column("gap_usd", "Gap", words.gap),
    Column("status", "Status", lambda status: Text(status, _COLOURS[status]), left=True),
)


class By(StrEnum):
    model = "model"
    day = "day"


def reconcile(
    period: PeriodOption = None,
    by: Annotated[By, typer.Option(help="A row per model, or per model and day.")] = By.model,
    provider: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this provider.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Only this model.")] = None,
    format: FileFormatOption = None,
    output: OutputOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Compare logs with bills, and explain the gap.

    Without --period, it takes the latest month that has both. The gap is billed less logged.

    \b
    Examples:
      ccost reconcile --period last-month
      ccost reconcile --period 7d --by day --model claude-haiku-4-5
      ccost reconcile --period 2026-11 --output november.html

    Exit codes: 0 they agree, 1 a finding, 2 could not run, 3 data is missing.
    """
    with open_ledger(db, config) as ledger:
        result = compare(ledger, period, provider=provider, model=model)
        notes = result.notes + closed_notes(ledger, result.period)
    rows = result.days if by == By.day else result.rows
    document = {
        "status": result.status,
        "period": str(result.period),
        "rows": rows,
        "total": result.total,
        "findings": [asdict(finding) for finding in result.findings],
        "notes": notes,
        "compared_through": result.compared_through,
    }

    def html() -> str:
        from ccost.cli.html import reconciliation_page

        only = " ".join(filter(None, [provider, model]))
        return reconciliation_page(replace(result, notes=notes), _table(result, by), only)

    deliver(format, output, document, rows, lambda: _page(result, notes, by), html)
    if notes and (format or format_of(output)) in ("csv", "xlsx", "parquet"):
        say("\n".join(notes), "yellow")  # rows alone have no place for them
    raise typer.Exit(EXIT_CODES[result.status])


def _page(result: Reconciliation, notes: list[str], by: By) -> Iterator[Block]:
    yield Line(f"{result.period}: {_verdict(result)}", f"bold {_COLOURS[result.status]}")
    if result.rows:
        yield _table(result, by)
    if lines := [*_totals(result.total), *_trends(result)]:
        yield Line("\n".join(lines))
    for finding in result.findings:
        yield Line(f"{finding.kind.capitalize()}: {finding.message}")
        if finding.fix:
            yield Line(finding.fix, "cyan", verbatim=True)
    if notes:
        yield Line("\n".join(notes), "dim" if result.status == "ok" else "")
    if by == By.model and (model := next((f.model for f in result.findings if f.model), None)):
        drill = f"--period {result.period} --by day --model {shlex.quote(words.text(model))}"
        yield Line(f"Next: ccost reconcile {drill}", verbatim=True)


def _verdict(result: Reconciliation) -> str:
    if result.status == "ok":
        return "the logs match the bills."
    if result.status == "incomplete":
        return "cannot tell, because data is missing." + " The rest agrees." * bool(
            result.compared_through
        )
    verdict = f"drift, {words.plural(len(result.findings), 'finding')}."
    gap = result.total["gap_usd"]
    if gap and abs(gap) >= words.HALF_CENT:
        verdict += f" Billed {words.usd(abs(gap))} {'more' if gap > 0 else 'less'} than logged."
    return verdict


def _table(result: Reconciliation, by: By) -> Grid:
    """Each provider heads its models, or each model its days."""
    rows: list[Row] = []
    source, key = (result.days, _name) if by == By.day else (result.rows, _owner)
    for head, group in groupby(source, key):
        rows.append({"name": head})
        for row in group:
            name = Period(row["day"], row["last_day"]) if by == By.day else _model(row)
            rows.append(row | {"name": f"  {name}"})
    columns = [Column("name", by.capitalize()), *_FIGURES]
    return Grid(columns, rows, result.total | {"name": "Total"})


def _owner(row: Row) -> str:
    return " ".join(filter(None, [row["provider"], row["account"]]))


def _model(row: Row) -> str:
    return str(row["model"] or ("all models" if row["logged_tokens"] else "no model"))


def _name(row: Row) -> str:
    model = row["model"] or f"{row['provider']}, {_model(row)}"
    return f"{model} ({row['account']})" if row["account"] else str(model)


def _totals(total: Row) -> Iterator[str]:
    if causes := total["causes"]:
        yield "Causes: " + ", ".join(f"{name} {words.gap(usd)}" for name, usd in causes.items())
    logged, billed, gap = (total[f"{side}_usd"] for side in ("logged", "billed", "gap"))
    if gap is not None and abs(rest := billed - logged - gap) >= words.HALF_CENT:
        yield f"Not in the gap: {words.gap(rest)} in rows that have dollars on one side only"
    if total["unattributed_usd"]:
        yield f"Unattributed: {words.usd(total['unattributed_usd'])} of what was logged"
    if total["unpriced_calls"]:
        calls = words.plural(total["unpriced_calls"], "call")
        yield f"Unpriced: {calls}, not in the logged dollars"


def _trends(result: Reconciliation) -> Iterator[str]:
    """The gap of each drifting model, as a share of each day's bill. A blank day has none."""
    last = max((row["day"] for row in result.days), default=result.period.first)
    days = Period(result.period.first, last).days()[-_TREND_DAYS:]
    label = "Daily gap:"
    for name, group in groupby(result.days, _name):
        rows = [row for row in group if row["day"] in days and row["status"] != "incomplete"]
        shares = {row["day"]: row["gap_share"] or 0 for row in rows}
        peak = max(shares.values(), key=abs, default=0)
        if abs(peak) >= 0.005 and len(rows) > 2 and any(row["status"] == "drift" for row in rows):
            bars = (_BARS[round(abs(shares[d] / peak) * 7)] if d in shares else " " for d in days)
            yield f"{label:10} {''.join(bars)} {words.text(name)}, up to {words.percent(peak, 0)}"
            label = ""
