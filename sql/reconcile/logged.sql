-- One row per provider, account, model, tier, day and token type. Per-use fees are a sixth type.
with typed as (
    select
        *,
        unnest(['input', 'cache_read', 'cache_write', 'cache_write_1h', 'output', 'fees']) as token_type,
        unnest([
            input_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, output_tokens, 0
        ]) as type_tokens,
        unnest([
            usd_input, usd_cache_read, usd_cache_write, usd_cache_write_1h, usd_output, usd_fees
        ]) as type_usd,
        unnest([
            rate_input, rate_cache_read, rate_cache_write, rate_cache_write_1h, rate_output, null
        ]) as rate
    from reconcile_usage
)

select
    provider, account, model, service_tier, token_type,
    cut_day as day,
    sum(type_tokens) as tokens,
    sum(type_usd) as usd,
    sum(if(is_early, type_tokens, 0)) as early_tokens,
    sum(if(is_early, type_usd, 0)) as early_usd,
    sum(if(is_late, type_tokens, 0)) as late_tokens,
    sum(if(is_late, type_usd, 0)) as late_usd,
    coalesce(list(distinct rate) filter (rate is not null), []) as rates,
    bool_or(if(token_type = 'fees', unpriced_uses > 0, rate is null or has_unpriced_subset))
        as is_unpriced
from typed
where type_tokens > 0 or type_usd > 0 or (token_type = 'fees' and unpriced_uses > 0)
group by provider, account, model, service_tier, token_type, cut_day
order by all
