"""`ccost report`"""

from typing import Annotated

import typer

from ccost import words
from ccost.cli.export import deliver
from ccost.cli.options import ConfigOption, DbOption, FileFormatOption, OutputOption, PeriodOption
from ccost.cli.output import Column, Grid, Line


def report(
    by: Annotated[str, typer.Option("--by", metavar="DIM[,DIM]")] = "journey",
    period: PeriodOption = None,
    where: Annotated[list[str] | None, typer.Option("--where", metavar="DIM=VALUE")] = None,
    top: Annotated[int | None, typer.Option("--top", metavar="N", min=1)] = None,
    format: FileFormatOption = None,
    output: OutputOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Show where the money went."""
    from ccost import reports
    from ccost.ledger import open_ledger

    with open_ledger(db, config) as ledger:
        result = reports.report(ledger, by, period, where=where, top=top)

        def html() -> str:
            from ccost.html import report_page

            return report_page(ledger, result)

        columns = [Column(name, name.capitalize()) for name in result.by]
        columns += [Column("calls", "Calls", words.count), Column("total_usd", "Total", words.usd)]
        grid = Grid(columns, [row | result.names(row) for row in result.rows], result.total)
        document = {"rows": result.rows, "total": result.total, "notes": result.notes}
        deliver(
            format, output, document, result.rows, lambda: [grid, *map(Line, result.notes)], html
        )
