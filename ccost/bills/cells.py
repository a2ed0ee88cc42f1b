"""The cells that an export speaks for, even where it says that they are empty."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ccost.bills.bill import AMOUNT, IS_MONTHLY, OWNER, Bill, range_in_name
from ccost.ledger import Row
from ccost.periods import Period


class Cell(NamedTuple):
    """The unit in which one export takes the place of another. See `bill_claims`."""

    provider: str
    account: str | None
    organization: str | None
    format: str
    grain: int
    portion: str | None
    measure: str
    charge: str
    workspace: str | None
    first_day: date
    last_day: date


def cell_of(row: Row) -> Cell:
    return Cell._make(row[name] for name in Cell._fields)


def in_cells(export: list[Bill]) -> dict[Bill, pl.DataFrame]:
    """Each part's rows, with the columns of their cells. The grain is that of the whole export."""

    def has(*columns: str) -> pl.Expr:
        return pl.coalesce(columns).is_not_null().any().over(*OWNER, "measure", "charge")

    grain = (
        8 * has("raw_model", "line_item")
        + 4 * has("token_type", "line_item")
        + 2 * has("workspace")
        + has("api_key")
    )
    rows = (
        pl.concat(bill.rows.with_columns(part=number) for number, bill in enumerate(export))
        .with_columns(charge=pl.col("charge_type").replace("service", "usage"))
        .with_columns(
            AMOUNT,
            format=pl.lit(export[0].draft.format),
            grain=pl.when(has("request_id")).then(16).otherwise(grain),
            workspace=pl.when(has("workspace")).then(pl.col("workspace").fill_null("Default")),
        )
    )
    return {bill: rows.filter(part=number) for number, bill in enumerate(export)}


def claims(bill: Bill, rows: pl.DataFrame) -> dict[Cell, bool]:
    """Each cell of a file, and whether the file covers that day or only adds a late charge."""
    found = {cell_of(row): False for row in rows.select(Cell._fields).unique().to_dicts()}
    # What a file has on any day, it speaks for on all of its days.
    kinds = rows.select(*Cell._fields[:-2], IS_MONTHLY).unique()
    idle = {"format": bill.draft.format, "grain": 0, "measure": bill.draft.measure}
    spans = bill.extent.join(kinds, [*OWNER, "portion", "is_monthly"], "left", nulls_equal=True)
    for row in spans.to_dicts():
        cell = cell_of(row if row["measure"] else row | idle | {"charge": "usage"})
        for day in _covered(bill, cell).days() if cell.measure else ():
            span = Period.month_of(day) if row["is_monthly"] else Period(day, day)
            found[cell._replace(first_day=span.first, last_day=span.last)] = True
    return found


def _covered(bill: Bill, extent: Cell) -> Period:
    """A file's stated range, else its first to last row."""
    first, last = extent.first_day, extent.last_day
    stated = bill.draft.range_in_name and range_in_name(bill.file.name)
    if stated and first in stated and last in stated:
        # A name may run to the month's end, but a file knows nothing past the day it was saved.
        saved = datetime.fromtimestamp(Path(bill.file.path).stat().st_mtime, UTC).date()
        return Period(stated.first, max(last, min(stated.last, saved)))
    if extent.portion and bill.draft.has_parts:
        invoice = Period.month_of(date.fromisoformat(f"{extent.portion}-01"))
        return Period(max(first, invoice.first), min(last, invoice.last))
    return Period(first, last)
