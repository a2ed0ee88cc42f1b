"""Our own bill CSV: date, provider, model, token_type, tokens, amount_usd."""

import re

import polars as pl

from ccost.bills.bill import DAY, Draft, rows_of
from ccost.config import Config
from ccost.errors import CcostError
from ccost.rates.book import PriceBook
from ccost.rates.names import UNKNOWN
from ccost.rates.terms import TOKEN_TYPES
from ccost.tables import Table, dates
from ccost.tables.table import TOTAL, each_distinct, normalise


def read(table: Table, config: Config) -> Draft | None:
    foreign = [column for column in table.columns if re.fullmatch("amount_[a-z]{3}", column)]
    amount = table.find("amount_usd", *foreign, "amount")
    is_bill = table.has("date", "provider") and (amount or table.has("tokens"))
    if not is_bill or table.find("input_tokens", "output_tokens"):
        return None
    if amount == "amount" and not table.has("currency"):
        raise CcostError(f"{table.name}: rename `amount` to amount_usd, or add a currency column.")
    # A subtotal would count its rows a second time.
    labels = pl.concat_list(table.text(name) for name in ("provider", "model", "workspace"))
    is_total = labels.list.eval(pl.element().str.contains(TOTAL)).list.any()
    table.keep(pl.select(~is_total).to_series())

    # The day is as written, whatever time and offset follow it.
    day = table.text("date")
    table.frame = table.frame.with_columns(day.str.replace(r"[T ]\d\d?:\d\d\S*( \D\S*)?$", ""))
    start = table.instants("date", months=True).dt.truncate("1d")
    is_month = each_distinct(day, lambda text: dates.month(text) is not None, pl.Boolean)

    currency: pl.Series | str = (amount or "usd")[-3:]
    if table.has("currency") and (amount == "amount" or not table.has("amount")):
        currency = table.text("currency").fill_null(currency if amount != "amount" else "?")
    is_usd = (
        pl.Series([currency]) if isinstance(currency, str) else currency
    ).str.to_lowercase() == "usd"
    rows = rows_of(
        table,
        start=start,
        end=pl.when(is_month).then(start.dt.offset_by("1mo")).otherwise(start + DAY),
        provider=_providers(table, config),
        raw_model=table.text("model"),
        token_type=_one_of(table, "token_type", TOKEN_TYPES),
        charge_type=_one_of(table, "charge_type", ("usage", "tax", "credit", "fee")),
        account=table.text("account"),
        workspace=table.text("workspace"),
        service_tier=table.text("service_tier"),
        tokens=table.counts("tokens"),
        amount=table.amounts(amount or "", any_currency=not is_usd.all()),
        currency=currency,
    )
    table.reject(rows["tokens"].is_null() & rows["amount"].is_null(), "no tokens and no amount")
    return Draft("bill CSV", rows)


def _providers(table: Table, config: Config) -> pl.Series:
    book = PriceBook(config)
    pairs = table.text("provider").fill_null("") + "\0" + table.text("model").fill_null("")
    providers = each_distinct(pairs, lambda pair: book.identify(*pair.split("\0", 1)).provider)
    table.reject(providers == UNKNOWN, "no provider")
    return providers


def _one_of(table: Table, column: str, choices: tuple[str, ...]) -> pl.Series:
    cells = table.text(column)
    values = each_distinct(cells, normalise)
    table.reject(~values.is_in(choices), f"is not one of {', '.join(choices)}", cells)
    return values
