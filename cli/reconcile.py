"""ccost reconcile"""

from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer
from rich.text import Text

from ccost import words
from ccost.cli.export import deliver
from ccost.cli.options import (
    EXIT_CODES,
    ConfigOption,
    DbOption,
    FileFormatOption,
    OutputOption,
    PeriodOption,
)
from ccost.cli.output import Block, Column, Grid, Line
from ccost.ledger import open_ledger
from ccost.reconcile import Reconciliation
from ccost.reconcile import reconcile as compare

_COLOURS = {"ok": "green", "drift": "red", "incomplete": "yellow"}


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
    """Compare the logs with the bills, and explain every dollar between them.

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
    rows = result.days if by == By.day else result.rows
    document = {
        "status": result.status,
        "period": str(result.period),
        "rows": rows,
        "total": result.total,
        "findings": [asdict(finding) for finding in result.findings],
        "notes": result.notes,
        "compared_through": result.compared_through,
    }

    def html() -> str:
        from ccost.html import reconciliation_page

        return reconciliation_page(result)

    deliver(format, output, document, rows, lambda: _page(result, by), html)
    raise typer.Exit(EXIT_CODES[result.status])


def _page(result: Reconciliation, by: By) -> Iterator[Block]:
    yield Line(f"{result.period}: {result.status}", f"bold {_COLOURS[result.status]}")
    yield Grid(
        [
            Column("model", "Model"),
            Column("logged_usd", "Logged", words.usd),
            Column("billed_usd", "Billed", words.usd),
            Column("gap_usd", "Gap", words.signed_usd),
            Column("status", "Status", Text),
        ],
        result.rows,
        result.total,
    )
    yield Line(", ".join(f"{k} {words.signed_usd(v)}" for k, v in result.total["causes"].items()))
    for finding in result.findings:
        yield Line(f"{finding.kind}: {finding.message}")
        if finding.fix:
            yield Line(finding.fix, verbatim=True)
    yield Line("\n".join(result.notes))
