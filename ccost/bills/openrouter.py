"""OpenRouter's activity CSV: a row per request, or per day and model."""

from decimal import Decimal

import polars as pl

from ccost.bills.bill import DAY, Draft, by_count, rows_of
from ccost.config import Config
from ccost.tables import Table


def read(table: Table, config: Config) -> Draft | None:
    has_requests = table.has("generation_id", "created_at", "cost_total")
    if not (has_requests or table.has("date", "slug", "usage", "prompt_tokens")):
        return None
    ids, listed = table.text("generation_id"), table.frame.height
    if has_requests:
        table.reject(ids.is_null(), "no generation_id")
        table.keep(ids.is_last_distinct() | ids.is_null())
    start, amount = table.instants("created_at", "date"), table.amounts("cost_total", "usage")
    model, variant = table.text("model_permaslug", "slug"), table.text("variant")
    rows = rows_of(
        table,
        start=start,
        end=start if has_requests else start + DAY,
        provider="openrouter",
        request_id=table.text("generation_id"),
        raw_model=pl.when(variant == "free").then(model + ":free").otherwise(model),
        api_key=table.text("api_key_name"),
        amount=amount,
        rounding=Decimal("0.000001") if has_requests else None,  # cut off, not rounded
    )
    prompt = table.counts("tokens_prompt", "prompt_tokens")
    cached = table.counts("tokens_cached").fill_null(0)
    output = table.counts("tokens_completion", "completion_tokens")
    table.reject(cached > prompt, "more cached tokens than prompt tokens")
    rows = by_count(rows, {"input": prompt - cached, "cache_read": cached, "output": output})
    unsplit = "cache_write,cache_write_1h" + ("" if table.has("tokens_cached") else ",cache_read")
    rows = rows.with_columns(includes=pl.when(token_type="input").then(pl.lit(unsplit)))
    name = "OpenRouter activity" if has_requests else "OpenRouter daily activity"
    return Draft(name, rows, repeated=listed - table.frame.height)
