-- Adds one row per report row: what it would cost with the swapped calls at their new rates.
create or replace temp table row_sums as
with moved as not materialized (
    select
        key, hash(meter, swap) as meter, ts, prompt_tokens, extras, is_waste, calls,
        unknown_usage_calls, input_tokens, cache_read_tokens, cache_write_tokens,
        cache_write_1h_tokens, output_tokens, total_usd as actual
    from swapped
),

repriced as (
    select
        key, calls, total_usd - actual as change, unpriced_tokens + unpriced_uses as unpriced,
        rate_input,
        -- A model with no rate for cache reads or writes charges those tokens as input.
        if(rate_input is null, 0, (
            if(rate_cache_read is null, plain_tokens('cache_read', cache_read_tokens, extras), 0)
            + if(rate_cache_write is null, plain_tokens('cache_write', cache_write_tokens, extras), 0)
            + if(rate_cache_write_1h is null, coalesce(cache_write_1h_tokens, 0), 0)
        )) as as_input
    from priced('moved')
)

select *, total_usd as what_if_usd from row_sums
union all by name
select
    key,
    sum(calls)::bigint as what_if_calls,
    sum(change + as_input * coalesce(rate_input, 0)) as what_if_change_usd,
    what_if_change_usd as what_if_usd,
    sum(if(unpriced > as_input, greatest(calls, 1), 0))::bigint as what_if_unpriced_calls
from repriced
group by key
