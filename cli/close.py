"""ccost close"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ccost import words
from ccost.cli.options import ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import Block, Column, Grid, Line, Row, say, show
from ccost.errors import CcostError

if TYPE_CHECKING:
    from ccost.close import Closed

LISTED_DETAILS = 10


def close(
    month: Annotated[
        str | None, typer.Argument(metavar="[MONTH]", help="2026-11 or last-month.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Close it though incomplete, unpriced or too recent.")
    ] = False,
    reopen: Annotated[
        bool, typer.Option("--reopen", help="Open it again. The close stays in the history.")
    ] = False,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A note to keep in the history.")
    ] = None,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Freeze a month's figures, with the rates and bills used.

    On a closed month, it shows those figures and any adjustments since. With no month, it lists
    every close.

    \b
    Examples:
      ccost close 2026-11
      ccost close 2026-11 --reopen --reason "credit note from Anthropic"
      ccost close
    """
    from ccost import close as library
    from ccost.ledger import open_ledger

    if not month and (force or reopen or reason):
        raise CcostError("Name the month, as in `ccost close 2026-11`.")
    with open_ledger(db, config, "write" if month else "read") as ledger:
        if month and reopen:
            library.reopen(ledger, month, reason)
            say(f"Reopened. `ccost close {month}` will close it at today's figures.")
        elif month:
            closed = library.close(ledger, month, force=force, reason=reason)
            document = vars(closed) | closed.close | closed.record
            del document["close"], document["record"]
            return show(output, document, _csv_rows(closed), lambda: _page(closed))
        closes = library.history(ledger)
    nothing = Line("No month is closed. Close one with `ccost close last-month`.")
    return show(
        output, {"closes": closes}, closes, lambda: [_history(closes) if closes else nothing]
    )


def _csv_rows(closed: "Closed") -> list[Row]:
    """The frozen rows, with money as numbers again: CSV would guard text that starts with `-`."""
    return [_with_money(row) for row in closed.record["reconciliation"]["rows"]]


def _with_money(row: Row) -> dict[str, Any]:
    return {k: Decimal(v) if k.endswith("_usd") and v is not None else v for k, v in row.items()}


def _page(closed: "Closed") -> Iterator[Block]:
    close, record = closed.close, closed.record
    compared, spent = record["reconciliation"], record["report"]
    yield Line(
        f"{close['month']} was closed on {close['closed_at']:%Y-%m-%d at %H:%M} UTC, with "
        f"{words.plural(len(record['bills']), 'bill file')} and catalogue "
        f"{record['versions']['catalogue']}.",
        "bold",
    )
    yield Grid(
        [
            Column("provider", "Provider"),
            Column("model", "Model"),
            Column("logged_usd", "Logged", words.usd),
            Column("billed_usd", "Billed", words.usd),
            Column("gap_usd", "Gap", lambda usd: words.signed_usd(usd and round(usd, 2))),
        ],
        _csv_rows(closed),
        _with_money(compared["total"]) | {"provider": "Total"},
    )
    yield Grid(
        [
            Column("journey", "Journey"),
            Column("cases", "Cases", words.count),
            Column("resolved", "Resolved", words.count),
            Column("total_usd", "Total", words.usd),
            Column("cost_per_resolution_usd", "Per resolution", words.unit_usd),
        ],
        [_with_money(r) | {"journey": r["journey"] or f"({r['scope']})"} for r in spent["rows"]],
        _with_money(spent["total"]) | {"journey": "Total"},
    )
    warnings = [f"Forced past: {objection}" for objection in close["forced_past"]]
    warnings += [f"Open at the close: {finding['message']}" for finding in compared["findings"]]
    yield from (Line(words.text(warning), "yellow") for warning in warnings + spent["notes"])
    if closed.adjustments:
        yield from _adjustments(closed)
    else:
        yield Line("No adjustments: the ledger still gives these figures.", "green")
    if len(closed.history) > 1 or close["reason"]:
        yield _history(closed.history)


def _adjustments(closed: "Closed") -> Iterator[Block]:
    from ccost.close.books import FIGURES, signed

    def amount(value: Decimal | int) -> str:
        return words.usd(value) if isinstance(value, Decimal) else words.count(value)

    def named(row: Row) -> Row:
        return {**row, "figure": FIGURES[row["figure"]], "causes": ", ".join(row["causes"])}

    figure, change = Column("figure", "Figure"), Column("change", "Change", signed)
    yield Line("Adjustments since the close", "bold yellow")
    amounts = [Column("closed", "Closed", amount), Column("now", "Now", amount)]
    yield Grid(
        [figure, *amounts, change, Column("causes", "Changed")], [*map(named, closed.adjustments)]
    )
    leading = {"logged_usd", "billed_usd", closed.adjustments[0]["figure"]}
    details = [row for row in closed.adjustment_details if row["figure"] in leading]
    details.sort(key=lambda row: -abs(row["change"]))
    places = [Column(key, key.capitalize()) for key in ("model", "journey", "step")]
    yield Grid([figure, *places, change], [*map(named, details[:LISTED_DETAILS])])
    month = closed.close["month"]
    yield Line(
        f"--format json lists every adjustment. To take them in, run `ccost close {month} "
        "--reopen` and close it again."
    )


def _history(closes: Sequence[Row]) -> Grid:
    def day(instant: object) -> str:
        return f"{instant:%Y-%m-%d}" if instant else ""

    def remarks(row: Row) -> str:
        forced = "forced" if row["forced_past"] else None
        return "; ".join(filter(None, [forced, row["reason"], row["reopen_reason"]]))

    return Grid(
        [
            Column("month", "Month", str, left=True),
            Column("closed_at", "Closed", day, left=True),
            Column("logged_usd", "Logged", words.usd),
            Column("billed_usd", "Billed", words.usd),
            Column("reopened_at", "Reopened", day, left=True),
            Column("remarks", "Reason"),
        ],
        [{**row, "remarks": remarks(row)} for row in closes],
    )
