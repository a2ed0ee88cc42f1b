"""FOCUS, the FinOps Foundation's format, from AWS, Google Cloud or Azure."""

import polars as pl

from ccost.bills import aws, cloud
from ccost.bills.bill import Draft
from ccost.config import Config
from ccost.rates.names import provider_name
from ccost.tables import Table
from ccost.tables.table import each_distinct

_PROVIDER = ("host_provider_name", "provider_name", "provider", "service_provider_name")
# The clouds' own names for a line say more than the description does.
_LINE = ("x_usage_type", "x_sku_meter_name", "sku_meter", "charge_description")
_OTHERS = (
    *("charge_period_start", "charge_period_end", "billing_period_start", "charge_category"),
    *("billing_account_id", "sub_account_id", "service_name", "billing_currency", "billed_cost"),
    *("x_billed_cost_in_usd", "pricing_quantity", "pricing_unit"),
    *("consumed_quantity", "consumed_unit"),
)


def read(table: Table, config: Config) -> Draft | None:
    if not table.has("billed_cost", "charge_period_start"):
        return None
    table.narrow([*_PROVIDER, *_LINE, *_OTHERS])
    provider = each_distinct(table.text(*_PROVIDER), provider_name)
    service = table.text("service_name")
    line = pl.select(pl.coalesce(map(table.text, _LINE))).to_series()
    said = service.fill_null("") + " " + line.fill_null("")
    is_llm = pl.any_horizontal(
        provider.is_in(["openai", "anthropic"]),
        *((provider == name) & said.str.contains(sign) for name, sign in cloud.LLM_ROWS.items()),
    )
    rows, others = cloud.llm_rows(
        table,
        pl.select(is_llm).to_series(),
        start=table.instants("charge_period_start"),
        end=table.instants("charge_period_end"),
        provider=provider,
        organization=cloud.last_segment(table.text("billing_account_id")),
        portion=pl.when(provider != "azure").then(
            cloud.invoice_month(table, "billing_period_start")
        ),
        line_item=pl.when(provider == "aws").then(aws.line_item(service, line)).otherwise(line),
    )
    in_usd = table.amounts("x_billed_cost_in_usd")
    # Quantity and unit come as a pair.
    prefix = "pricing" if table.has("pricing_quantity", "pricing_unit") else "consumed"
    unit = table.text(f"{prefix}_unit")
    rows = rows.with_columns(
        workspace=cloud.last_segment(table.text("sub_account_id")),
        charge=cloud.charge(table.text("charge_category")),
        amount=in_usd.fill_null(table.amounts("billed_cost", any_currency=True)),
        currency=pl.when(in_usd.is_null()).then(table.text("billing_currency")),
        quantity=table.amounts(f"{prefix}_quantity"),
        quantity_unit=pl.when(provider="aws").then(aws.token_unit(unit)).otherwise(unit),
    )
    return cloud.cloud_draft("FOCUS", table, rows, others)
