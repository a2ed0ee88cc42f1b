-- One row per report row, with what adds up. Comparisons and the like append rows and columns.
create or replace temp table row_sums as
select
    key,
    min(scope) as first_scope,
    max(scope) as last_scope,
    sum(calls)::bigint as calls,
    sum(input_tokens)::bigint as input_tokens,
    sum(cache_read_tokens)::bigint as cache_read_tokens,
    sum(cache_write_tokens)::bigint as cache_write_tokens,
    sum(cache_write_1h_tokens)::bigint as cache_write_1h_tokens,
    sum(output_tokens)::bigint as output_tokens,
    sum(total_usd) as total_usd,
    sum(effective_usd) as effective_usd,
    sum(retry_waste_usd) as retry_waste_usd,
    sum(cache_write_usd) as cache_write_usd,
    sum(cache_savings_usd) as cache_savings_usd,
    sum(unpriced_calls)::bigint as unpriced_calls,
    sum(unknown_usage_calls)::bigint as unknown_usage_calls
from keyed('spent')
where in_period(day)
group by key
