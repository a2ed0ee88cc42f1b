"""`ccost report`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from ccost.cli.export import deliver, format_of
from ccost.cli.options import (
    ConfigOption,
    DbOption,
    FileFormat,
    FileFormatOption,
    OutputOption,
    PeriodOption,
)
from ccost.cli.output import say
from ccost.cli.report_tables import conversation_page, report_tables, shows_cases
from ccost.errors import CcostError

if TYPE_CHECKING:
    from ccost.ledger import Ledger

_CONVERSATIONS_TO_READ = 20
_FOR_READING = (FileFormat.table, FileFormat.markdown)
_ROWS_ONLY = (FileFormat.csv, FileFormat.xlsx, FileFormat.parquet)


def _option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


def report(
    by: Annotated[
        str | None,
        _option(
            "--by",
            "DIM[,DIM]",
            "journey (the default), step, model, provider, tenant, channel, conversation, outcome, "
            "scope, job, account, service_tier, day, week, month or tag:NAME.",
        ),
    ] = None,
    period: PeriodOption = None,
    where: Annotated[
        list[str] | None, _option("--where", "DIM=VALUE", "Only these calls. Repeatable.")
    ] = None,
    sort: Annotated[
        str | None, _option("--sort", "COLUMN[:asc]", "A column of the JSON, largest first.")
    ] = None,
    top: Annotated[int | None, _option("--top", "N", "N rows, and the rest in one.")] = None,
    compare: Annotated[
        str | None, _option("--compare", "PERIOD", "Explain the change in spend since PERIOD.")
    ] = None,
    what_if: Annotated[
        list[str] | None,
        _option("--what-if", "DIM=VALUE:model=NAME", "Estimate these calls on another model."),
    ] = None,
    amortize_cache: Annotated[
        bool, typer.Option("--amortize-cache", help="Spread cache writes over their reads.")
    ] = False,
    chargeback: Annotated[
        bool, typer.Option("--chargeback", help="Share out the period's actual bill.")
    ] = False,
    conversation: Annotated[
        str | None, _option("--conversation", "ID", "Show one conversation, call by call.")
    ] = None,
    format: FileFormatOption = None,
    output: OutputOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Show where the money went, and what a resolved case costs.

    It covers all data unless --period is given. JSON and CSV have every column.

    \b
    Examples:
      ccost report --by journey
      ccost report --by step,model --where journey=refund --top 5
      ccost report --by step --period this-month --compare last-month
      ccost report --by step --what-if step=classify:model=claude-haiku-4-5
      ccost report --by tenant --period last-month --chargeback -o charges.xlsx
      ccost report --conversation c00055
    """
    from ccost import reports
    from ccost.close import closed_notes
    from ccost.ledger import open_ledger
    from ccost.reports.dimensions import read_dimensions

    format = format or format_of(output)
    with open_ledger(db, config) as ledger:
        if conversation is not None:
            if any([by, period, where, sort, top, compare, what_if, amortize_cache, chargeback]):
                raise CcostError(
                    "--conversation shows all of its calls, and takes no other choice. For a "
                    "breakdown of it, use --where conversation=ID."
                )
            return _show_conversation(ledger, conversation, format, output)
        names = read_dimensions("journey" if by is None else by)
        if top is None and "conversation" in names and format in (*_FOR_READING, FileFormat.html):
            top = _CONVERSATIONS_TO_READ
        has_lens = bool(compare or what_if or chargeback)
        result = reports.report(
            ledger,
            names,
            period,
            where=where,
            sort=sort,
            top=top,
            compare=compare,
            what_if=what_if or (),
            amortize_cache=amortize_cache,
            chargeback=chargeback,
            per_case=format not in _FOR_READING or (shows_cases(names) and not has_lens),
        )
        result = replace(result, notes=[*result.notes, *closed_notes(ledger, result.period)])

        def html() -> str:
            from ccost.cli.html import report_page

            return report_page(ledger, result, amortize_cache)

        deliver(format, output, vars(result), result.rows, lambda: report_tables(result), html)
    return _say_notes(result.notes, format)


def _show_conversation(ledger: "Ledger", id: str, format: FileFormat, output: Path | None) -> None:
    from ccost.reports import conversation

    def html() -> NoReturn:
        raise CcostError("A conversation has no HTML page. Use --format markdown, csv or xlsx.")

    result = conversation(ledger, id)
    deliver(format, output, vars(result), result.rows, lambda: conversation_page(result), html)
    _say_notes(result.notes, format)


def _say_notes(notes: list[str], format: FileFormat) -> None:
    if notes and format in _ROWS_ONLY:
        say("\n".join(notes), "yellow")
