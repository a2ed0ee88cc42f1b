-- One row per meter in the logs, with the units that it used and that have no rate.
with logged as (
    select meter, any_value(logged_provider) as provider, any_value(logged_model) as model
    from usage
    group by meter
),

used as (
    select
        meter,
        service_tier,
        region,
        account,
        sum(calls)::bigint as calls,
        sum(unpriced_calls)::bigint as unpriced_calls,
        sum(unpriced_tokens)::bigint as unpriced_tokens,
        min(day) filter (unpriced_calls > 0) as unpriced_since,
        arg_min(rate_source, ts) filter (unpriced_calls > 0) as unpriced_source,
        list_distinct(flatten(list([
            if(input_tokens > 0 and rate_input is null, 'input', null),
            if(cache_read_tokens > 0 and rate_cache_read is null, 'cache_read', null),
            if(cache_write_tokens > 0 and rate_cache_write is null, 'cache_write', null),
            if(cache_write_1h_tokens > 0 and rate_cache_write_1h is null, 'cache_write_1h', null),
            if(output_tokens > 0 and rate_output is null, 'output', null)
        ] || coalesce(
            [e.key for e in extra_counts(extras) if e.value > 0 and extra_rates[e.key] is null], []
        )) filter (unpriced_calls > 0))) as unpriced_units
    from priced_usage
    group by meter, service_tier, region, account
)

select * exclude (meter)
from logged
join used using (meter)
order by provider, model, service_tier, region, account
