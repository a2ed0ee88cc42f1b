"""Google Cloud: the billing export to BigQuery, and the console's Reports and Cost table CSVs."""

import re
from datetime import datetime, time

import polars as pl

from ccost.bills import cloud
from ccost.bills.bill import DAY, HOUR, Draft, range_in_name
from ccost.config import Config
from ccost.errors import CcostError
from ccost.periods import Period
from ccost.tables import Table
from ccost.tables.numbers import DECIMAL

# What is read of an export in JSON.
EXPORT_FIELDS = pl.Schema(
    {
        **dict.fromkeys(["billing_account_id", "usage_start_time", "cost_type"], pl.String()),
        **dict.fromkeys(["cost", "currency", "currency_conversion_rate"], pl.String()),
        **dict.fromkeys(["service", "sku"], pl.Struct({"description": pl.String})),
        "project": pl.Struct({"id": pl.String}),
        "invoice": pl.Struct({"month": pl.String}),
        "usage": pl.Struct({"amount": pl.String, "unit": pl.String}),
        "credits": pl.List(pl.Struct({"amount": pl.String})),
    }
)
_EXPORT_COLUMNS = (
    *EXPORT_FIELDS,
    *("service_description", "sku_description", "project_id", "invoice_month"),
    *("usage_amount", "usage_unit"),
)
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "R$": "BRL", "₩": "KRW", "¥": "JPY", "US$": "USD"}


def read(table: Table, config: Config) -> Draft | None:
    if not table.has("service_description", "sku_description"):
        return None
    is_export = table.has("usage_start_time")
    if is_export:
        table.narrow(_EXPORT_COLUMNS)
    elif not table.find("cost", "subtotal", "unrounded_subtotal", "unrounded_cost", *_costs(table)):
        return None
    table.keep(table.text("sku_description").is_not_null())  # a report ends with its sums
    sku = table.text("sku_description")
    start, end = _times(table)
    rows, others = cloud.llm_rows(
        table,
        (table.text("service_description").fill_null("") + " " + sku).str.contains(
            cloud.LLM_ROWS["google"]
        ),
        start=start,
        end=end,
        provider="google",
        organization=cloud.last_segment(table.text("billing_account_id")),
        portion=cloud.invoice_month(table, "invoice_month"),
        line_item=sku,
    )
    amount, credit, currency = _exported(table) if is_export else _reported(table, config)
    rows = rows.with_columns(
        workspace=table.text("project_id"),
        charge=cloud.charge(
            table.text("credit_type")
            .str.replace("(?s).+", "credit")
            .fill_null(table.text("cost_type"))
        ),
        amount=amount,
        currency=currency,
        per_usd=table.amounts("currency_conversion_rate"),
        quantity=table.amounts("usage_amount"),
        quantity_unit=table.text("usage_unit"),
    )
    credits = rows.with_columns(amount=credit, charge=pl.lit("credit")).filter(credit != 0)
    name = "Google Cloud " + ("billing export" if is_export else "report")
    return cloud.cloud_draft(name, table, pl.concat([rows, credits]), others)


def _times(table: Table) -> tuple[object, object]:
    if table.has("usage_start_time"):
        start = table.instants("usage_start_time")
        return start, start + HOUR
    if table.has("date"):
        start = table.instants("date")
        return start, start + DAY
    if table.find("month", "usage_start_date"):
        start = table.instants("month", "usage_start_date", months=True).dt.truncate("1mo")
        return start, start.dt.offset_by("1mo")
    period = range_in_name(table.name)
    if not period or period not in (
        Period.month_of(period.first),
        Period(period.last, period.last),
    ):
        raise CcostError(
            f"{table.name} is a Google Cloud report with no dates, and its name is not of one day "
            "or month. Group the report by Date > SKU and download it again."
        )
    return datetime.combine(period.first, time()), datetime.combine(period.last + DAY, time())


def _exported(table: Table) -> tuple[pl.Series, pl.Series, pl.Expr]:
    listed = table.text("credits").str.extract_all(r'"amount":\s*"?[-\d.eE]+|^[-\d.eE]+$')
    credit = listed.list.eval(pl.element().str.extract(r"([-\d.eE]+)$").cast(DECIMAL, strict=False))
    return table.amounts("cost"), credit.list.sum(), pl.lit(table.text("currency"))


def _costs(table: Table) -> dict[str, str]:
    """The columns of money, which end in a currency's sign, by their names without it."""
    found = (
        (re.fullmatch(r"(.*?)\s*\(.+\)", header), name) for name, header in table.headers.items()
    )
    return {name: match[1].lower() for match, name in found if match}


def _reported(table: Table, config: Config) -> tuple[pl.Series, pl.Series, pl.Expr]:
    """Usage is after negotiated savings and before credits, as in the export."""
    columns = {label: name for name, label in _costs(table).items()}

    def amounts(*labels: str) -> pl.Series:
        return table.amounts(
            *(columns.get(n, n.replace(" ", "_")) for n in labels), any_currency=True
        )

    net = amounts("unrounded subtotal", "unrounded cost", "subtotal", "cost")
    others = ("savings programs", "other savings", "discounts", "promotions and others")
    credit = sum((amounts(label).fill_null(0) for label in others), net * 0)
    named = [row[row.index("Currency") + 1] for row in table.title if "Currency" in row[:-1]]
    signs = re.findall(r"\((.+?)\)", " ".join(table.headers[name] for name in columns.values()))
    currency = [*named, *signs, "$"][0]
    currency = config.bills.dollar_sign if currency == "$" else _SIGNS.get(currency, currency)
    if not currency and table.frame.height and not table.has("currency"):
        raise CcostError(
            f"{table.name} has amounts in $, which Google also writes for Australian, Canadian "
            'and other dollars. Say which in ccost.toml:\n[bills]\ndollar_sign = "USD"'
        )
    return (
        net - credit,
        credit,
        pl.lit(table.text("currency")).fill_null(pl.lit(currency, pl.String)),
    )
