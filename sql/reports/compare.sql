-- Adds one row per report row: its spend in the earlier period, and the change in four parts.
-- The earlier dollars of each kind of token are taken to the later ones a step at a time. A `family`
-- is the rows that differ only in model, so that a switch of model is mix and not volume.
create or replace temp table row_sums as
with sides as (
    select
        key, family, provider, model, service_tier, region, account, prompt_above,
        in_baseline(day) as is_before,
        in_period(day) as is_after,
        min(scope) as first_scope,
        max(scope) as last_scope,
        sum(columns('^(unpriced_|unknown_usage_)?calls$|^(input|output|cache).*_tokens$|^usd_'))
    from keyed('spent')
    where is_before or is_after
    group by all
),

typed as (
    select
        *,
        unnest([
            {type: 1, tokens: input_tokens, usd: usd_input},
            {type: 2, tokens: cache_read_tokens, usd: usd_cache_read},
            {type: 3, tokens: cache_write_tokens, usd: usd_cache_write},
            {type: 4, tokens: cache_write_1h_tokens, usd: usd_cache_write_1h},
            {type: 5, tokens: output_tokens, usd: usd_output},
            {type: 6, tokens: 0, usd: usd_fees}
        ], max_depth := 2)
    from sides
),

cells as (
    select
        key, family, provider, model, service_tier, region, account, prompt_above, type,
        sum(if(is_before, calls, 0)) as calls_before,
        sum(if(is_after, calls, 0)) as calls_after,
        sum(if(is_before, tokens, 0)) as tokens_before,
        coalesce(sum(if(is_after, tokens, 0)), 0) as tokens_after,
        sum(if(is_before, usd, 0)) as before,
        sum(if(is_after, usd, 0)) as after
    from typed
    group by all
),

families as (
    select family, type, sum(columns('^(calls|tokens)_')) from cells group by all
),

steps as (
    select
        key, before, after,
        coalesce(portion(before, whole.calls_after, whole.calls_before), after) as at_new_volume,
        coalesce(portion(before, cells.tokens_after, cells.tokens_before), after) as at_new_mix,
        coalesce(
            portion(before, coalesce(whole.tokens_after, 0), whole.tokens_before), at_new_mix
        ) as at_new_tokens
    from cells
    join families as whole using (family, type)
)

from row_sums
union all by name
select
    key,
    min(first_scope) as first_scope,
    max(last_scope) as last_scope,
    sum(calls)::bigint as previous_calls,
    sum(unpriced_calls)::bigint as previous_unpriced_calls,
    sum(unknown_usage_calls)::bigint as previous_unknown_usage_calls
from sides
where is_before
group by key
union all by name
select
    key,
    sum(before) as previous_usd,
    sum(after - before) as change_usd,
    quotient(sum(at_new_volume - before), 1)::decimal(38, 18) as volume_usd,
    quotient(sum(at_new_mix - at_new_tokens), 1)::decimal(38, 18) as model_mix_usd,
    quotient(sum(after - at_new_mix), 1)::decimal(38, 18) as price_usd,
    -- The same as at_new_tokens - at_new_volume, with what rounding the others left over.
    change_usd - volume_usd - model_mix_usd - price_usd as tokens_per_call_usd
from steps
group by key
