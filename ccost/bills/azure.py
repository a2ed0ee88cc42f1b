"""Azure cost details, for Azure OpenAI and Foundry models."""

from dataclasses import replace

import polars as pl

from ccost.bills import cloud
from ccost.bills.bill import DAY, Draft
from ccost.config import Config
from ccost.tables import Table

_DAY = ("date", "usage_date", "usage_date_time")
_COST = ("cost_in_billing_currency", "cost", "pre_tax_cost")
_CURRENCY = ("billing_currency", "billing_currency_code", "currency")
_METER = ("meter_category", "meter_sub_category", "product", "product_name", "meter_name")
_OTHERS = (
    *("billing_account_id", "subscription_id", "charge_type"),
    *("cost_in_usd", "quantity", "usage_quantity", "unit_of_measure"),
)


def read(table: Table, config: Config) -> Draft | None:
    if not (table.has("meter_category", "meter_name") and table.find(*_DAY) and table.find(*_COST)):
        return None
    table.narrow([*_DAY, *_COST, *_CURRENCY, *_METER, *_OTHERS])
    # Azure puts the month first in every country.
    table.options = replace(table.options, date_order=table.options.date_order or "mdy")
    said = pl.select(pl.concat_str(map(table.text, _METER), separator=" ", ignore_nulls=True))
    start = table.instants(*_DAY)
    rows, others = cloud.llm_rows(
        table,
        said.to_series().str.contains(cloud.LLM_ROWS["azure"]),
        start=start,
        end=start + DAY,
        provider="azure",
        organization=cloud.last_segment(table.text("billing_account_id")),
        portion=pl.lit(None, pl.String),
    )
    in_usd = table.amounts("cost_in_usd")
    rows = rows.with_columns(
        line_item=table.text("meter_name"),
        workspace=cloud.last_segment(table.text("subscription_id")),
        charge=cloud.charge(table.text("charge_type")),
        amount=in_usd.fill_null(table.amounts(*_COST, any_currency=True)),
        currency=pl.when(in_usd.is_null()).then(table.text(*_CURRENCY)),
        quantity=table.amounts("quantity", "usage_quantity"),
        quantity_unit=table.text("unit_of_measure"),
    )
    return cloud.cloud_draft("Azure cost details", table, rows, others)
