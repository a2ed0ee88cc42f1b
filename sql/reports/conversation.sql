-- One row per call or pass of a conversation, with the rates that priced it, per million tokens.
select
    ts, id, journey, turn, step, attempt, status, is_waste, provider, model, service_tier, region,
    calls, input_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens,
    output_tokens,
    columns('^rate_(input|cache_read|cache_write|cache_write_1h|output)$') * 1000000
        as '\1_per_mtok',
    rate_source, usd_fees as fees_usd, total_usd, effective_usd, retry_waste_usd, cache_write_usd,
    cache_savings_usd, unpriced_calls, unknown_usage_calls
from priced_calls
where conversation_id = $conversation
order by ts, attempt, id, calls desc, model
