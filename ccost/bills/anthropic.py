"""Anthropic: the Console's two CSVs, and pages of the Admin and Analytics APIs."""

import re
from decimal import Decimal

import polars as pl

from ccost.bills.bill import Draft, by_count, rows_of
from ccost.config import Config
from ccost.tables import Table
from ccost.tables.table import each_distinct

# Each count's name in the Console's usage CSV, in its cost CSV, and in the APIs.
_COUNTS = {
    "input": ("usage_input_tokens_no_cache", "input_no_cache", "uncached_input_tokens"),
    "cache_read": ("usage_input_tokens_cache_read", "input_cache_read", "cache_read_input_tokens"),
    "cache_write": (
        "usage_input_tokens_cache_write_5m",
        "input_cache_write_5m",
        "cache_creation.ephemeral_5m_input_tokens",
    ),
    "cache_write_1h": (
        "usage_input_tokens_cache_write_1h",
        "input_cache_write_1h",
        "cache_creation.ephemeral_1h_input_tokens",
    ),
    "output": ("usage_output_tokens", "output", "output_tokens"),
    "/web_search": ("web_search_count", "server_tool_use.web_search_requests"),
}
_TOKEN_TYPES = {name: key for key, names in _COUNTS.items() for name in names if "/" not in key}


def read(table: Table, config: Config) -> Draft | None:
    is_console, is_api = table.has("usage_date_utc"), table.has("starting_at", "ending_at")
    if not (is_console or is_api):
        return None
    if table.find("cost_usd", "amount"):
        measure, rows = "usd", _costs(table, is_api)
    elif table.find(*_COUNTS["input"]):
        counts = {key: table.counts(*names) for key, names in _COUNTS.items()}
        for name in ("input", "output"):
            table.reject(counts[name].is_null() & ~_is_idle(table), f"no count of {name} tokens")
        measure, rows = "tokens", by_count(_dimensions(table), counts)
    else:
        return None
    kind = "cost" if measure == "usd" else "usage"
    if is_console:
        return Draft(f"Anthropic Console {kind}", rows, measure, range_in_name=True)
    api = "Analytics" if table.has("grouping") else "Admin"
    return Draft(f"Anthropic {api} API {kind}", rows, measure, is_paged=True)


def _is_idle(table: Table) -> pl.Series:
    return table.text("is_idle").is_not_null()


def _dimensions(table: Table) -> pl.DataFrame:
    said = table.text("service_tier", "usage_type").str.to_lowercase()
    tier = said.str.extract("(batch|priority|flex|fast)").fill_null(
        said.replace("message", "standard")
    )
    is_fast = table.text("speed").str.to_lowercase() == "fast"
    return rows_of(
        table,
        start=table.instants("usage_date_utc", "starting_at"),
        end=table.instants("ending_at"),
        provider="anthropic",
        organization=table.text("organization_id"),
        workspace=table.text("workspace", "workspace_id"),
        api_key=table.text("api_key", "api_key_id"),
        raw_model=table.text("model_version", "model"),
        service_tier=pl.when(is_fast).then(pl.lit("fast")).otherwise(tier),
        region=table.text("inference_geo").replace("not_available", None),
        prompt_above=each_distinct(table.text("context_window"), _prompt_above, pl.Int64),
        detail=table.text("detail"),
    )


def _costs(table: Table, is_api: bool) -> pl.DataFrame:
    amount = table.amounts("cost_usd", "amount")
    table.reject(amount.is_null() & ~_is_idle(table), "no amount")
    kind = table.text("cost_type").str.to_lowercase().replace(["token", "tokens"], None)
    rows = _dimensions(table)
    return rows.with_columns(
        # The APIs count cents.
        amount=amount * Decimal("0.01") if is_api else amount,
        rounding=pl.lit(Decimal(0 if is_api else "0.005")),
        currency=table.text("currency"),
        token_type=table.text("token_type")
        .str.to_lowercase()
        .replace_strict(_TOKEN_TYPES, default=None),
        line_item=kind,
        unit=pl.when(kind == "web_search").then(kind),
        charge_type=pl.when(kind != "web_search").then(
            kind.str.extract("(tax|credit|fee)").fill_null("service")
        ),
    )


def _prompt_above(window: str) -> int | None:
    """`200k - 1M` is the long band; `≤ 200k` and `0-200k` are not."""
    match = re.match(r"(?i)>\s*(\d{1,4})k|(\d{1,4})k\s*[-–+]", window)
    return 1000 * int(match[1] or match[2]) if match else None
