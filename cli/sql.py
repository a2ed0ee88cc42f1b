"""`ccost sql`"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from ccost import words
from ccost.cli.export import deliver
from ccost.cli.options import ConfigOption, DbOption, FileFormatOption, OutputOption
from ccost.cli.output import Block, Column, Grid, Line, plain
from ccost.errors import CcostError

if TYPE_CHECKING:
    from ccost.reports import QueryResult

_ROWS_TO_READ = 1000


def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One select, or - for stdin.")],
    format: FileFormatOption = None,
    output: OutputOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Query the ledger in DuckDB's SQL.

    A query cannot change the ledger, open another file or use the network.

    \b
    The views have one row per:
      call_costs   call, with its tokens and dollars
      daily_costs  billing day, model, journey and step (quick)
      case_costs   journey in a conversation, with its outcome
      bill_lines   line of the bills in force

    \b
    Examples:
      ccost sql "describe call_costs"
      ccost sql "select step, sum(total_usd) as usd from daily_costs group by 1"
      ccost sql "from case_costs" --output cases.parquet
    """
    from ccost import reports
    from ccost.ledger import open_ledger

    def html() -> NoReturn:
        raise CcostError("A query has no HTML page. Use --format markdown, csv or xlsx.")

    text = sys.stdin.read() if query == "-" else query
    with open_ledger(db, config) as ledger:
        result = reports.query(ledger, text)
    deliver(format, output, vars(result), result.rows, lambda: _page(result), html)


def _page(result: "QueryResult") -> Iterator[Block]:
    rows = [
        {name: plain(value) for name, value in row.items()} for row in result.rows[:_ROWS_TO_READ]
    ]
    texts = {k for row in result.rows[:_ROWS_TO_READ] for k, v in row.items() if isinstance(v, str)}
    yield Grid([Column(n, n, words.text if n in texts else _figure) for n in result.columns], rows)
    if len(rows) < len(result.rows):
        yield Line(
            f"The first {len(rows):,} of {len(result.rows):,} rows. For all, add --format csv.",
            "yellow",
        )


def _figure(value: Any) -> str:
    """As it is, but aligned right and never cut."""
    return words.text(value)
