"""ccost check"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ccost import words
from ccost.cli.options import EXIT_CODES, ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import Block, Column, Grid, Line, show

if TYPE_CHECKING:
    from ccost.check import Checked

_BUDGET_COLUMNS = (
    Column("name", "Budget"),
    Column("month", "Month", str, left=True),
    Column("monthly_usd", "Limit", words.usd),
    Column("spent_usd", "Spent", words.usd),
    Column("forecast_usd", "Forecast", words.usd),
)


def check(
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The last billing day to judge. Default: yesterday."),
    ] = None,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Print nothing when all is well.")
    ] = False,
    webhook: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="CCOST_WEBHOOK",
            show_envvar=False,
            help="Post findings to this Slack-compatible webhook. Default: CCOST_WEBHOOK.",
        ),
    ] = None,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Look for drift, spikes, overspent budgets and stale data. Made for cron.

    It judges the last 35 days. Exit codes: 0 fine, 1 a finding, 2 could not run or post, 3 nothing
    to compare.

    \b
    Examples:
      ccost check
      ccost check --quiet --webhook "$SLACK_URL"
      ccost check --as-of 2026-11-20 --format json
    """
    from ccost import check as library
    from ccost.check.webhook import checked_url, post
    from ccost.ledger import open_ledger

    url = None if webhook is None else checked_url(webhook)
    with open_ledger(db, config) as ledger:
        result = library.check(ledger, as_of)
    if not quiet or result.status != "ok":
        rows = [vars(finding) for finding in result.findings]
        acknowledged = [vars(finding) for finding in result.acknowledged]
        document = vars(result) | {"findings": rows, "acknowledged": acknowledged}
        show(output, document, rows, lambda: _page(result))
    posted = None
    repeat = ledger.config.check.repeat_posts
    try:
        if url and any(repeat or not finding.was_posted for finding in result.findings):
            posted = False
            post(url, result.findings, result.period.last)
            posted = True
    finally:
        # Opened apart, so that a slow webhook holds no lock and a quiet night writes nothing.
        if seen := result.findings + result.acknowledged:
            with open_ledger(db, ledger.config, "write") as ledger:
                library.remember(ledger, seen, result.period, posted)
    raise typer.Exit(EXIT_CODES[result.status])


def _page(result: "Checked") -> Iterator[Block]:
    new = sum(finding.state == "new" for finding in result.findings)
    verdict, style = {
        "ok": ("all is well", "green"),
        "drift": (f"{words.plural(len(result.findings), 'finding')}, {new} new", "red"),
        "incomplete": ("cannot tell", "yellow"),
    }[result.status]
    yield Line(
        f"Checked {result.period.first} to {result.period.last}: {verdict}.", f"bold {style}"
    )
    for finding in result.findings:
        was = f"\nIt was acknowledged: {words.text(finding.reason)}" if finding.reason else ""
        head = f"{finding.state.upper()}  {finding.kind}  {finding.id}"
        yield Line(f"{head}\n{words.text(finding.message)}{was}")
        if finding.fix:
            yield Line(finding.fix.rstrip(), "cyan", verbatim=True)
    if result.budgets:
        yield Grid(_BUDGET_COLUMNS, result.budgets)
    through = ", ".join(f"{name} through {day}" for name, day in result.compared_through.items())
    notes = [
        f"Compared logs with bills: {through}."
        if through
        else "No day in that span has both logs and a bill. See `ccost status`.",
        *result.notes,
        *(f"Acknowledged: {f.kind} {f.id} ({f.reason})" for f in result.acknowledged),
    ]
    yield Line("\n".join(map(words.text, notes)), "dim")
    if result.findings:
        command = f'ccost ack {result.findings[0].id} --reason "TEXT"'
        yield Line(f"To silence one until it grows: {command}", verbatim=True)
