-- One row per billing day, model and step, up to the day that is judged.
create or replace temp table daily as
select
    day,
    provider,
    model,
    step,
    if(step is null, job, null) as job,  -- stands in for a step that the log does not name
    sum(calls)::bigint as calls,
    sum(total_usd) as usd,
    sum(if(is_waste, calls, 0))::bigint as wasted_calls,
    sum(retry_waste_usd) as waste_usd,
    sum(calls - unknown_usage_calls)::bigint as measured_calls,
    coalesce(sum(cache_read_tokens), 0)::bigint as read_tokens,
    coalesce(sum(input_tokens + cache_write_tokens + cache_write_1h_tokens), 0)::bigint
        as missed_tokens,
    -- What the prompt tokens that missed the cache cost beyond the price of reading them from it.
    sum(
        usd_input + usd_cache_write + usd_cache_write_1h
        - (input_tokens + cache_write_tokens + cache_write_1h_tokens) * rate_cache_read
    ) as miss_usd
from priced_usage
where day <= $as_of
group by all
