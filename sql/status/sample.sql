-- The first few calls of the files at $paths.
with first_calls as (
    from calls
    where source_id in (select source_id from sources where list_contains($paths, path))
    order by ts, id
    limit 3
),

their_parts as (from attributed('first_calls'))

select
    ts, provider, model, conversation_id, journey, step, job, tenant, input_tokens,
    cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, output_tokens,
    if(unpriced_calls + unknown_usage_calls = 0, total_usd, null) as total_usd
from priced('their_parts')
order by ts, id
