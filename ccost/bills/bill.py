"""What an adapter hands over, and how that becomes rows of dollars or tokens per billing day."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any

import polars as pl
import xxhash

from ccost.config import Config
from ccost.errors import CcostError
from ccost.inputs import Input
from ccost.periods import Period, parse_period
from ccost.tables import LINE, Table
from ccost.tables.numbers import DECIMAL

# Whose usage a row is, and what it is for. sql/ledger/1_bills.sql explains each.
OWNER = ["provider", "account", "organization"]
_TEXT = [
    *OWNER,
    *("portion", "workspace", "request_id", "raw_model", "line_item", "api_key", "detail"),
    *("charge_type", "token_type", "includes", "unit", "service_tier", "region"),
]
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys([*_TEXT, "currency"], pl.String),
    **dict.fromkeys(["prompt_above", "tokens", "uses"], pl.Int64),
    **dict.fromkeys(["amount", "rounding", "per_usd"], DECIMAL),
    **dict.fromkeys(["start", "end"], pl.Datetime("us")),
    LINE: pl.Int64,
}
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
AMOUNT = pl.coalesce("usd", "tokens", "uses").alias("amount")
IS_MONTHLY = (pl.col("first_day") < pl.col("last_day")).alias("is_monthly")


@dataclass
class Draft:
    """A file in our column names. A row with no figure only says that its day is covered."""

    format: str
    rows: pl.DataFrame
    measure: str | None = None  # tokens or usd: what it covers even if it has no rows
    range_in_name: bool = False  # the file's name may say which days it covers
    has_parts: bool = False  # one line may be spread over several files
    is_paged: bool = False  # a row's time and dimensions identify it
    skipped: int = 0  # rows that are not for LLMs
    repeated: int = 0  # requests that the file lists twice


@dataclass(eq=False)
class Bill:
    file: Input
    digest: str
    size: int
    draft: Draft
    rows: pl.DataFrame  # summed per day; each is of one measure
    extent: pl.DataFrame  # the first and last day of each owner and portion
    records: int
    faults: dict[int, str]
    notes: list[str] = field(default_factory=list)
    is_pulled: bool = False

    @property
    def has_requests(self) -> bool:
        return self.rows["request_id"].count() > 0


def rows_of(table: Table, **columns: Any) -> pl.DataFrame:
    """Each value is a column of the table's length, or a constant."""
    named = {n: v if isinstance(v, pl.Series | pl.Expr) else pl.lit(v) for n, v in columns.items()}
    return table.frame.select(LINE).with_columns(**named)


def by_count(rows: pl.DataFrame, counts: Mapping[str, pl.Series]) -> pl.DataFrame:
    """A row for each count above zero. Keys are token types, `type/subset`, or `/fee`."""
    parts = [rows]
    for key, count in counts.items():
        token_type, _, unit = key.partition("/")
        part = rows.drop("amount", strict=False).with_columns(
            count.alias("tokens" if token_type else "uses"),
            token_type=pl.lit(token_type or None, pl.String),
            unit=pl.lit(unit or None, pl.String),
        )
        parts.append(part.filter(count > 0))
    return pl.concat(parts, how="diagonal")


def range_in_name(name: str) -> Period | None:
    days = re.findall(r"20\d\d[-_]\d\d[-_]\d\d", PurePath(name).name)
    with suppress(CcostError):
        return parse_period("..".join(days[:2]).replace("_", "-")) if len(days) > 1 else None
    return None


def finish(draft: Draft, table: Table, file: Input, config: Config) -> Bill:
    rows = draft.rows.select(
        (pl.col(name) if name in draft.rows.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in _COLUMNS.items()
    )
    for line in rows.filter(pl.col("start").is_null())[LINE].drop_nulls():
        table.faults.setdefault(line, "no date")
    is_bad = pl.col(LINE).is_in(list(table.faults)).fill_null(False)
    rows = rows.filter(~is_bad, pl.col("start").is_not_null()).with_columns(
        pl.col("account").fill_null(pl.lit(table.options.account, pl.String)),
        pl.col("charge_type").fill_null("usage"),
    )
    rows = _in_dollars(_in_billing_days(rows, file, config), file, config)
    is_hour = pl.col("first_at") == pl.col("last_at")
    if draft.is_paged and rows.select(is_hour.n_unique().over("first_day").max()).item() == 2:
        raise CcostError(f"{file.name} has pages by hour and by day. Save each in its own file.")
    extent = rows.group_by(*OWNER, "portion", IS_MONTHLY)
    with file.content.open("rb") as content:
        digest = hashlib.file_digest(content, xxhash.xxh3_128)
    return Bill(
        file,
        digest.hexdigest(),
        file.content.stat().st_size,
        draft,
        _summed(rows),
        extent.agg(pl.col("first_day").min(), pl.col("last_day").max()),
        table.frame.height + draft.skipped,
        table.faults,
        table.notes,
    )


def _in_billing_days(rows: pl.DataFrame, file: Input, config: Config) -> pl.DataFrame:
    """A day or month is taken as the bill cut it. Hours and requests are cut in the timezone."""
    start = pl.col("start")
    is_timed = (start != start.dt.truncate("1d")).any()
    end = pl.col("end").fill_null(start + pl.when(is_timed).then(timedelta()).otherwise(DAY))
    rows = rows.with_columns(end=end)
    length = pl.col("end") - start
    is_month = length > DAY + HOUR
    # Rounded to the nearest midnight, for a provider that writes its own midnight in UTC.
    first, after = ((pl.col(name) + DAY / 2).dt.date() for name in ("start", "end"))
    odd = rows.filter(is_month, (first.dt.day() != 1) | (after != first.dt.offset_by("1mo")))
    if odd.height:
        raise CcostError(
            f"{file.name} has one figure for {odd['start'][0]} to {odd['end'][0]}, which is "
            "neither a day nor a month. Export it again by day."
        )
    local = start
    for provider in rows["provider"].unique():
        zoned = start.dt.replace_time_zone("UTC").dt.convert_time_zone(
            config.timezone(provider).key
        )
        is_theirs = pl.col("provider") == provider
        local = pl.when(is_theirs).then(zoned.dt.replace_time_zone(None)).otherwise(local)
    is_instant = length <= HOUR
    day = pl.when(is_month).then(first).otherwise((start + length / 2).dt.date())
    rows = rows.with_columns(first_at=pl.when(is_instant).then(local).otherwise(day))
    day = pl.col("first_at").dt.date()
    return rows.with_columns(
        first_day=day,
        last_day=pl.when(is_month).then(day.dt.month_end()).otherwise(day),
        last_at=pl.col("first_at")
        + pl.when(is_instant).then(timedelta()).otherwise(DAY - timedelta(seconds=1)),
    )


def _in_dollars(rows: pl.DataFrame, file: Input, config: Config) -> pl.DataFrame:
    currency, amount = pl.col("currency").str.to_uppercase().fill_null("USD"), pl.col("amount")
    rate = pl.lit(None, DECIMAL)
    for given in sorted(config.bills.exchange_rates, key=lambda given: given.start):
        applies = (currency == given.currency.upper()) & (pl.col("first_day") >= given.start)
        rate = pl.when(applies).then(pl.lit(given.usd).cast(DECIMAL)).otherwise(rate)
    per_usd = pl.when(pl.col("per_usd") > 0).then("per_usd")

    def converted(value: pl.Expr) -> pl.Expr:
        foreign = pl.coalesce(value / per_usd, value * rate)
        return pl.when(currency == "USD").then(value).otherwise(foreign).cast(DECIMAL)

    rounding = pl.col("rounding").fill_null(_half_of_last_place(rows["amount"]))
    rows = rows.with_columns(usd=converted(amount), rounding_usd=converted(rounding))
    lacking = rows.filter(amount.is_not_null(), pl.col("usd").is_null()).sort("first_day")
    if lacking.height:
        name, day = lacking.select(currency, "first_day").row(0)
        raise CcostError(
            f"{file.name} is in {name}, with no exchange rate for {day}. Add to ccost.toml:\n"
            f'[[bills.exchange_rates]]\ncurrency = "{name}"\nfrom = {day:%Y-%m}-01\n'
            f"usd = ...  # dollars for one {name}"
        )
    return rows


def _half_of_last_place(amounts: pl.Series) -> pl.Expr:
    """The finest amount shows the bill's precision, which is taken to be at least the cent."""
    places = next((n for n in range(2, 17) if (amounts == amounts.round(n)).all()), 17)
    return pl.lit(Decimal("0.5").scaleb(-places)).cast(DECIMAL)


def _summed(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of dollars and a row of counts for each line and day. `lines` is on one of the two."""
    counts, dollars = ["tokens", "uses"], ["usd", "rounding_usd"]
    usd = pl.col("usd")
    sums = (
        rows.lazy()
        .filter(AMOUNT.is_not_null())
        .with_columns(pl.when(usd.is_not_null()).then("rounding_usd"))
        .with_columns(lines=pl.col(LINE).is_first_distinct())
        .group_by(*_TEXT, "prompt_above", "first_day", "last_day")
        .agg(
            *(pl.when(pl.col(n).count() > 0).then(pl.col(n).sum()) for n in counts + dollars),
            pl.sum("lines"),
            pl.min("first_at"),
            pl.max("last_at"),
        )
        .collect(engine="streaming")
    )
    of_dollars = sums.drop(counts).drop_nulls("usd").with_columns(measure=pl.lit("usd"))
    of_counts = sums.filter(pl.coalesce(counts).is_not_null()).with_columns(
        pl.col("lines") * usd.is_null(), measure=pl.lit("tokens")
    )
    return pl.concat([of_dollars, of_counts.drop(dollars)], how="diagonal")
