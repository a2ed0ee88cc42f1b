"""ccost status"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ccost import words
from ccost.cli.options import ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import Block, Column, Grid, Line, Row, show

if TYPE_CHECKING:
    from ccost.status import Status

LISTED_FILES = 10
_FILE_COLUMNS = (
    Column("number", "No.", str),
    Column("path", "File"),
    Column("format", "Format"),
    Column("records", "Records", words.count),
    Column("rejected", "Rejected", words.count),
    Column("loaded_at", "Loaded", lambda at: f"{at:%Y-%m-%d}"),
)


def status(
    files: Annotated[bool, typer.Option("--files", help="List every file.")] = False,
    rejected: Annotated[
        bool, typer.Option("--rejected", help="List the lines that did not load.")
    ] = False,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Show what is loaded, and which days the logs and bills cover.

    \b
    Examples:
      ccost status
      ccost status --rejected --format csv
    """
    from ccost import status as library
    from ccost.ledger import open_ledger

    with open_ledger(db, config) as ledger:
        if rejected:
            lines = library.rejected_lines(ledger)
            listing = "\n".join(words.text("{file}:{line}: {reason}".format(**r)) for r in lines)
            page = [Line(listing or "No line was rejected.", verbatim=True)]
            return show(output, {"rejected": lines}, lines, lambda: page)
        held = library.status(ledger)
    rows = held.files if files else held.providers
    return show(output, vars(held), rows, lambda: _page(held, files))


def _page(held: "Status", every_file: bool) -> Iterator[Block]:
    if not held.files:
        yield Line("The ledger is empty. Load logs and bills with `ccost ingest PATH`.")
        return
    yield Grid(
        [
            Column("provider", "Provider"),
            Column("side", "Has"),
            Column("from", "From", lambda day: words.text(day)),
            Column("through", "Through", lambda day: words.text(day)),
            Column("calls", "Calls", words.count),
            Column("usd", "Dollars", words.usd),
        ],
        [side for provider in held.providers for side in _sides(provider)],
    )
    listed = held.files if every_file else held.files[-LISTED_FILES:]
    yield Grid(_FILE_COLUMNS, [file | {"path": _near(file["path"])} for file in listed])
    notes = [note for provider in held.providers for note in _notes(provider)]
    if len(listed) < len(held.files):
        notes.append(
            f"These are the last of {len(held.files):,} files. See `ccost status --files`."
        )
    if held.rejected:
        notes.append(
            f"{words.plural(held.rejected, 'line')} did not load. See `ccost status --rejected`."
        )
    if notes:
        yield Line("\n".join(notes), "yellow")


def _near(path: str) -> str:
    from pathlib import Path

    return (
        str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path
    )


def _sides(row: Row) -> Iterator[Row]:
    for side, usd in (("logs", "logged_usd"), ("bills", "billed_usd")):
        if row[f"{side}_from"] or row[usd] is not None:
            yield {
                "provider": row["provider"],
                "side": side,
                "from": row[f"{side}_from"],
                "through": row[f"{side}_through"],
                "usd": row[usd],
            } | ({"calls": row["calls"]} if side == "logs" else {})


def _notes(row: Row) -> Iterator[str]:
    name = words.text(row["provider"])
    if not row["bills_from"]:
        yield f"{name} has no bill to compare with. Load one with `ccost ingest`."
    if row["days_without_bill"]:
        yield f"{name}: no bill covers {words.plural(row['days_without_bill'], 'day')} in between."
    if row["unpriced_calls"]:
        yield f"{name}: {words.plural(row['unpriced_calls'], 'call')} unpriced. See `ccost prices`."
    if row["unknown_usage_calls"]:
        yield f"{name}: {words.plural(row['unknown_usage_calls'], 'call')} of unknown usage."
    for line in row["unmapped_lines"] or []:
        yield f"{name}: the bill line {line!r} names no known model. Map it under [[bills.lines]]."
