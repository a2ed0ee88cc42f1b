"""AWS Cost and Usage Reports, 2.0 and legacy, for Bedrock."""

import polars as pl

from ccost.bills import cloud
from ccost.bills.bill import Draft
from ccost.config import Config
from ccost.tables import Table

_ITEM = (
    *("usage_start_date", "usage_end_date", "usage_account_id", "usage_type", "usage_amount"),
    *("unblended_cost", "currency_code", "line_item_type", "product_code"),
)
_OTHERS = (
    *("product", "product_product_name", "product_name", "pricing_unit"),
    *("bill_payer_account_id", "bill_billing_period_start_date"),
)


def read(table: Table, config: Config) -> Draft | None:
    if not table.has("line_item_usage_start_date", "line_item_unblended_cost"):
        return None
    table.narrow([*_OTHERS, *(f"line_item_{name}" for name in _ITEM)])
    # CUR 2.0 has the name inside a map: as JSON, as key and value pairs, or as Athena prints it.
    mapped = table.text("product").str.extract(r'product_name\W+(?:value\W+)?([^",}]+)')
    product = table.text("product_product_name", "product_name").fill_null(mapped)
    usage_type, code = table.text("line_item_usage_type"), table.text("line_item_product_code")
    said = pl.select(pl.concat_str(product, code, usage_type, separator=" ", ignore_nulls=True))
    rows, others = cloud.llm_rows(
        table,
        said.to_series().str.contains(cloud.LLM_ROWS["aws"]),
        start=table.instants("line_item_usage_start_date"),
        end=table.instants("line_item_usage_end_date"),
        provider="aws",
        organization=account_id(table.text("bill_payer_account_id")),
        portion=cloud.invoice_month(table, "bill_billing_period_start_date"),
        line_item=line_item(product.fill_null(code), usage_type),
    )
    rows = rows.with_columns(
        workspace=account_id(table.text("line_item_usage_account_id")),
        charge=cloud.charge(table.text("line_item_line_item_type")),
        amount=table.amounts("line_item_unblended_cost"),
        currency=table.text("line_item_currency_code"),
        quantity=table.amounts("line_item_usage_amount"),
        quantity_unit=token_unit(table.text("pricing_unit")),
    )
    return cloud.cloud_draft("AWS CUR", table, rows, others)


def account_id(ids: pl.Series) -> pl.Series:
    """A spreadsheet drops leading zeros."""
    return ids.str.zfill(12)


def line_item(product: pl.Series, usage_type: pl.Series) -> pl.Expr:
    """A Marketplace row names its model only in the product."""
    is_named = usage_type.is_null() | ~product.str.contains("^Amazon ?Bedrock( ?Service)?$")
    return pl.concat_str(
        pl.when(is_named).then(product), usage_type, separator=": ", ignore_nulls=True
    )


def token_unit(units: pl.Series) -> pl.Expr:
    """Marketplace rows count millions and Amazon's own thousands, unless the unit says more."""
    is_marketplace = pl.col("line_item").str.contains("MP:|Bedrock Edition")
    usual = pl.when(is_marketplace).then(pl.lit("1M")).otherwise(pl.lit("1K"))
    return pl.when(units.str.to_lowercase() != "units").then(units).otherwise(usual)
