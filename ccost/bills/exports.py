"""Which files are one export, and which cells an export speaks for."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ccost.bills.bill import OWNER, Bill, Draft, range_in_name
from ccost.errors import CcostError
from ccost.periods import DAY, Period

_NAMED_PART = r"(?i)(?<![a-z])(part|page|shard)[-_ ]?\d[\d_]*"
_NUMBERED_PART = r"[-_]00\d\d+(?=\.)"  # as the clouds write it
_DIMENSIONS = (
    *("workspace", "raw_model", "line_item", "token_type", "unit", "service_tier", "region"),
    *("prompt_above", "detail", "account", "organization", "portion"),
)
_OPENAI_PORTIONS = ("completions", "embeddings")
AMOUNT = pl.coalesce("usd", "tokens", "uses").alias("amount")


class Cell(NamedTuple):
    """The unit in which one export takes the place of another."""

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


def family(path: str, draft: Draft) -> str | None:
    """What the paths of an export's parts have in common. Pages are known by their content."""
    pattern = f"{_NAMED_PART}|{_NUMBERED_PART}" if draft.has_parts else _NAMED_PART
    name, is_part = re.subn(pattern, "*", Path(path).name)
    return str(Path(path).with_name(name)) if is_part and not draft.is_paged else None


def group(new: list[Bill], known: list[Bill]) -> list[list[Bill]]:
    """`new` as exports, oldest first. A `known` file goes with new parts that need it."""
    exports: list[list[Bill]] = []
    for bill in new + known:
        export = next((export for export in exports if _belongs(bill, export, bill in known)), None)
        if export:
            export.append(bill)
        elif bill in new:
            exports.append([bill])
    return sorted(exports, key=lambda parts: max(_last_day(part) for part in parts))


def _last_day(bill: Bill) -> date:
    return max(bill.extent["last_day"], default=date.min)


def _belongs(bill: Bill, export: list[Bill], is_known: bool) -> bool:
    if bill.draft.format != export[0].draft.format or bill.rows["request_id"].count():
        return False
    days = set(bill.rows["first_day"])
    near = [part for part in export if days & set(part.rows["first_day"].unique())]
    name = family(bill.file.path, bill.draft)
    if name and name == family(export[0].file.path, bill.draft):
        return True
    if not near:
        return bill.draft.is_paged and not is_known and _grouping(bill) == _grouping(export[0])
    return not any(_shared_lines(bill, part).height for part in near)


def _grouping(bill: Bill) -> set[object]:
    return set(bill.rows["detail"].str.extract(r"(.*)\|").drop_nulls()) or {
        bill.rows["raw_model"].count() > 0
    }


def _shared_lines(one: Bill, other: Bill) -> pl.DataFrame:
    """Lines that both files state for the same time, as far as their dimensions can tell."""
    a, b = (
        # One model may be written with and without its snapshot's date.
        bill.rows.with_columns(AMOUNT, pl.col("raw_model").str.replace(r"-20[\d-]{6,8}$", ""))
        for bill in (one, other)
    )
    stated = [n for n in _DIMENSIONS if a[n].count() and b[n].count()]
    if one.draft.is_paged and _grouping(one) != _grouping(other):
        stated = []
    keys = ["provider", "measure", pl.col("first_day").dt.month_start(), *stated]
    if all(rows["first_day"].equals(rows["last_day"]) for rows in (a, b)):
        keys[2] = "first_day"
        a = a.join(b, keys, nulls_equal=True, coalesce=False).filter(
            pl.col("first_at") <= pl.col("last_at_right"),
            pl.col("first_at_right") <= pl.col("last_at"),
        )
    else:
        a = a.join(b, keys, nulls_equal=True, coalesce=False)
    # Keys are names, and a key that was renamed has the same figures.
    is_same_key = (pl.col("api_key") == pl.col("api_key_right")).fill_null(True)
    is_renamed = (pl.col("amount") == pl.col("amount_right")) & (not one.draft.is_paged)
    return a.filter(is_same_key | is_renamed)


def refuse_lookalikes(export: list[Bill], earlier: list[Bill]) -> None:
    """Two states of a cloud bill repeat their first days. Files that don't may be its parts."""
    bill = export[0]
    for other in earlier if bill.draft.has_parts and not family(bill.file.path, bill.draft) else ():
        if other.draft.format == bill.draft.format:
            shared = _shared_lines(bill, other)
            if shared.height and not (shared["amount"] == shared["amount_right"]).any():
                raise CcostError(
                    f"{bill.file.name} has the days of {other.file.name} with other figures. If it "
                    "is a later version, load it on its own. If they are parts of one export, "
                    "give them one name that ends in part1, part2 and load them again."
                )


def in_cells(export: list[Bill]) -> list[pl.DataFrame]:
    """Each part's rows, with the columns of their cells. The grain is that of the whole export."""
    kind = [*OWNER, "measure", "charge"]
    charge = pl.col("charge_type").replace("service", "usage")
    rows = pl.concat(
        part.rows.with_columns(part=number, charge=charge, format=pl.lit(part.draft.format))
        for number, part in enumerate(export)
    )

    def has(*columns: str) -> pl.Expr:
        return pl.coalesce(columns).is_not_null().any().over(kind)

    grain = (
        8 * has("raw_model", "line_item")
        + 4 * has("token_type", "line_item")
        + 2 * has("workspace")
        + has("api_key")
    )
    # OpenAI exports these apart, so any other count of its tokens must be comparable to them.
    is_split = (pl.col("provider") == "openai") & (pl.col("measure") == "tokens") & has("raw_model")
    is_embedding = pl.col("raw_model").str.contains("embed").fill_null(False)
    split = pl.when(is_split).then(is_embedding.replace_strict([False, True], _OPENAI_PORTIONS))
    rows = rows.with_columns(
        grain=16 * (pl.col("first_day") == pl.col("last_day"))
        + pl.when(has("request_id")).then(15).otherwise(grain),
        workspace=pl.when(has("workspace")).then(pl.col("workspace").fill_null("Default")),
        stated_portion="portion",
        portion=pl.coalesce("portion", split),
    )
    return [rows.filter(part=number) for number in range(len(export))]


def claims(bill: Bill, rows: pl.DataFrame) -> dict[Cell, bool]:
    """Every cell that a file speaks for, and whether it covers that day or only adds to it."""
    found = dict.fromkeys(
        (Cell(*cell) for cell in rows.select(Cell._fields).unique().rows()), False
    )
    heads = rows.select(*Cell._fields[:-2], "stated_portion").unique().rows()
    for *owner, portion, is_monthly, first, last in bill.extent.rows():
        ours = [
            Cell(*head, first, last)
            for *head, stated in heads
            if head[:3] == owner and stated == portion and (head[4] < 16) == is_monthly
        ]
        if not ours and bill.draft.measure:
            ours = [
                Cell(
                    *owner,
                    bill.draft.format,
                    16,
                    portion,
                    bill.draft.measure,
                    "usage",
                    None,
                    first,
                    last,
                )
            ]
        ours += [
            c._replace(portion=p) for c in ours if c.portion != portion for p in _OPENAI_PORTIONS
        ]
        for span in _spans(_covered(bill, Period(first, last), portion), is_monthly):
            found |= {c._replace(first_day=span.first, last_day=span.last): True for c in ours}
    return found


def _covered(bill: Bill, period: Period, portion: str | None) -> Period:
    stated = bill.draft.range_in_name and range_in_name(bill.file.name)
    if stated and period.first in stated and period.last in stated:
        # A name may run to the month's end, but a file knows nothing past the day it was saved.
        saved = datetime.fromtimestamp(Path(bill.file.path).stat().st_mtime, UTC).date()
        return Period(stated.first, max(period.last, min(stated.last, saved)))
    if portion and portion not in _OPENAI_PORTIONS:
        invoice = Period.month_of(date.fromisoformat(f"{portion}-01"))
        return Period(max(period.first, invoice.first), min(period.last, invoice.last))
    return period


def _spans(period: Period, is_monthly: bool) -> Iterator[Period]:
    day = period.first
    while day <= period.last:
        span = Period.month_of(day) if is_monthly else Period(day, day)
        yield span
        day = span.last + DAY
