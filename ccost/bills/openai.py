"""OpenAI: the dashboard's usage and cost CSVs, and pages of the organization API."""

from decimal import Decimal
from pathlib import PurePath

import polars as pl

from ccost.bills.bill import Draft, by_count, rows_of
from ccost.bills.line_items import described, openai_line
from ccost.config import Config
from ccost.errors import CcostError
from ccost.tables import Table

# Columns that count a part of a token type, which has a rate of its own.
_SUBSETS = {
    "input/input_audio": "input_audio_tokens",
    "input/input_image": "input_image_tokens",
    "cache_read/cache_read_audio": "input_cached_audio_tokens",
    "cache_write/cache_write_12h": "input_cache_write_12h_tokens",
    "output/output_audio": "output_audio_tokens",
    "output/output_image": "output_image_tokens",
}


def read(table: Table, config: Config) -> Draft | None:
    if not table.has("start_time", "end_time") or not table.find("start_time_iso", "object"):
        return None
    portion = _portion(table)
    is_cost = portion == "cost"
    rows = rows_of(
        table,
        start=table.instants("start_time"),
        end=table.instants("end_time"),
        provider="openai",
        organization=table.text("organization_id")
        .fill_null(strategy="forward")
        .fill_null(strategy="backward"),
        workspace=table.text("project_id"),
        api_key=table.text("api_key_id"),
    )
    rows = (
        _costs(table, rows)
        if is_cost
        else _usage(table, rows).with_columns(portion=pl.lit(portion))
    )
    is_api = table.has("object")
    name = f"OpenAI {'API' if is_api else 'dashboard'} {portion}"
    return Draft(name, rows, "usd" if is_cost else "tokens", is_paged=is_api)


def _portion(table: Table) -> str:
    if table.has("amount_value"):
        return "cost"
    # Only a page's `object`, or a CSV's name, tells embeddings from moderations.
    label = (
        " ".join(table.text("object").drop_nulls().unique()) or PurePath(table.name).name.lower()
    )
    if table.has("output_tokens"):
        return "completions"
    if "embedding" in label or table.text("model").str.contains("embed").any():
        return "embeddings"
    if len(table.columns) == 4 and label.startswith(("cost", "completions")):  # an idle range
        return "cost" if label.startswith("cost") else "completions"
    raise CcostError(
        f"{table.name} is an OpenAI export, but not of costs, completions or embeddings. "
        "Load the cost export: it has the dollars of every product."
    )


def _usage(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    def count(column: str) -> pl.Series:
        return table.counts(column).fill_null(0)

    read, written = count("input_cached_tokens"), count("input_cache_write_tokens")
    counts = {
        "input": count("input_tokens") - read - written,
        "cache_read": read,
        "cache_write": written,
        "output": count("output_tokens"),
    }
    table.reject(counts["input"] < 0, "more cached tokens than input tokens")
    for key, column in _SUBSETS.items():
        whole = key.partition("/")[0]
        counts[key] = count(column)
        # Older exports count audio beside the text, not within it.
        counts[whole] -= counts[key] * (counts[key] <= counts[whole])
    is_batch = table.text("batch").str.to_lowercase().is_in(["true", "1"])
    tier = pl.when(is_batch).then(pl.lit("batch")).otherwise(table.text("service_tier"))
    return by_count(rows.with_columns(raw_model=table.text("model"), service_tier=tier), counts)


def _costs(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(
        line_item=table.text("line_item"),
        amount=table.amounts("amount_value"),
        rounding=pl.lit(Decimal(0)),
        currency=table.text("amount_currency"),
        quantity=table.amounts("quantity"),
        quantity_unit=table.text("quantity_unit"),
    )
    return described(rows, openai_line)
