-- The one place where tokens become dollars. It reads `rate_spans`.

create or replace temp macro usd_of(entries, rates) as
coalesce(list_sum([e.value * rates[e.key] for e in entries]), 0);

create or replace temp macro plain_tokens(type, tokens, extras) as
if(extras is null, coalesce(tokens, 0), tokens - count_of(in_subsets(type, extras)));

create or replace temp macro type_usd(type, tokens, rate, extras, rates) as
if(
    extras is null,
    if(tokens > 0 and rate is not null, tokens * rate, 0),
    plain_tokens(type, tokens, extras) * coalesce(rate, 0) + usd_of(in_subsets(type, extras), rates)
);

create or replace temp macro unpriced_of(type, tokens, rate, extras, rates) as
if(rate is null, plain_tokens(type, tokens, extras), 0) + if(
    extras is null, 0, count_of([e for e in in_subsets(type, extras) if rates[e.key] is null])
);

create or replace temp macro fees_in(extras) as
[e for e in extra_counts(extras) if not regexp_matches(e.key, '^(input|output|cache)_')];

-- The rows of `source`, which has the columns of attributed(), with their billing day and dollars.
create or replace temp macro priced(source) as table
with rated as (
    select
        used.*,
        span.* exclude (meter, utc_day, starts_at, ends_at, prompt_upto),
        type_usd('input', input_tokens, rate_input, extras, extra_rates) as usd_input,
        type_usd('cache_read', cache_read_tokens, rate_cache_read, extras, extra_rates)
            as usd_cache_read,
        type_usd('cache_write', cache_write_tokens, rate_cache_write, extras, extra_rates)
            as usd_cache_write,
        type_usd('cache_write_1h', cache_write_1h_tokens, rate_cache_write_1h, extras, extra_rates)
            as usd_cache_write_1h,
        type_usd('output', output_tokens, rate_output, extras, extra_rates) as usd_output,
        if(rate_request > 0, (calls - unknown_usage_calls) * rate_request, 0)
            + if(extras is null, 0, usd_of(fees_in(extras), extra_rates)) as usd_fees,
        if(
            has_every_type and extras is null,
            0,
            unpriced_of('input', input_tokens, rate_input, extras, extra_rates)
            + unpriced_of('cache_read', cache_read_tokens, rate_cache_read, extras, extra_rates)
            + unpriced_of('cache_write', cache_write_tokens, rate_cache_write, extras, extra_rates)
            + unpriced_of(
                'cache_write_1h', cache_write_1h_tokens, rate_cache_write_1h, extras, extra_rates
            )
            + unpriced_of('output', output_tokens, rate_output, extras, extra_rates)
        ) as unpriced_tokens,
        if(extras is null, 0, count_of([e for e in fees_in(extras) if extra_rates[e.key] is null]))
            as unpriced_uses
    from query_table(source) as used
    join rate_spans as span
        on span.meter = used.meter
        and span.utc_day = used.ts::date
        and used.ts >= span.starts_at and used.ts < span.ends_at
        and used.prompt_tokens > span.prompt_above and used.prompt_tokens <= span.prompt_upto
),

summed as (
    select
        * exclude (has_every_type),
        usd_cache_write + usd_cache_write_1h as usd_writes,
        usd_input + usd_cache_read + usd_output + usd_fees as usd_rest
    from rated
)

select
    * exclude (usd_writes, usd_rest),
    usd_writes + usd_rest as total_usd,
    if(is_waste, 0, usd_rest) as effective_usd,
    if(is_waste, usd_writes + usd_rest, 0) as retry_waste_usd,
    if(is_waste, 0, usd_writes) as cache_write_usd,
    coalesce(
        plain_tokens('cache_read', cache_read_tokens, extras) * (rate_input - rate_cache_read), 0
    ) + coalesce(
        (extras ->> 'cache_read_audio')::bigint
            * (extra_rates['input_audio'] - extra_rates['cache_read_audio']),
        0
    ) as cache_savings_usd,
    if(unpriced_tokens + unpriced_uses > 0, greatest(calls, 1), 0) as unpriced_calls
from summed;

-- One row per case: one journey in one conversation, over its whole life.
create or replace temp macro cases_among(source, outcome_source) as table
with case_calls as not materialized (
    from attributed(source) where scope = 'conversation'
),

spend as (
    select
        conversation_id,
        journey,
        max(ts) as last_ts,
        -- The billing day of the last call rides on its instant, so that one max() finds it.
        (last_ts::date + (max(epoch_us(ts) * 4 + (day - ts::date + 1)) % 4 - 1)::integer) as day,
        sum(total_usd) as total_usd,
        sum(effective_usd) as effective_usd,
        sum(unpriced_calls)::integer as unpriced_calls,
        sum(unknown_usage_calls)::integer as unknown_usage_calls
    from priced('case_calls')
    group by conversation_id, journey
),

stated as (
    select conversation_id, journey, outcome, ts, source_id, position
    from query_table(outcome_source)
    union all by name
    select conversation_id, journey, outcome, ts
    from query_table(source)
    where outcome is not null and conversation_id is not null and job is null
),

latest as (
    select
        conversation_id,
        journey,
        lower(trim(arg_max(
            outcome,
            (coalesce(ts, '-infinity'), if(ts is null, (source_id, position), null), outcome)
        ))) as outcome
    from stated
    group by conversation_id, journey
)

select
    spend.*,
    -- `pending` says that there is no outcome yet, so it hides none.
    coalesce(nullif(own.outcome, 'pending'), whole.outcome, 'pending') as outcome
from spend
left join latest as own using (conversation_id, journey)
left join (from latest where journey is null) as whole using (conversation_id);
