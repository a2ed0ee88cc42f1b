-- The attribution rules, as macros over any relation of calls. The cache stores their results.

create or replace temp macro slot_of(ts) as make_timestamp(epoch_us(ts) // 900000000 * 900000000);

create or replace temp macro extra_counts(extras) as
map_entries(from_json(extras, '"map(varchar, bigint)"'));

-- Subsets such as input_audio lie inside their type's count and pay a rate of their own.
create or replace temp macro in_subsets(type, extras) as
[e for e in extra_counts(extras) if starts_with(e.key, type || '_') and type <> 'cache_write_1h'];

create or replace temp macro count_of(entries) as
coalesce(list_sum([e.value for e in entries]), 0)::bigint;

create or replace temp macro scope_of(job, conversation_id) as
case
    when job is not null then 'job'
    when conversation_id is not null then 'conversation'
    else 'unattributed'
end;

create or replace temp macro chain_of(operation_id, job, conversation_id, turn, step) as
case
    when operation_id is not null then hash(operation_id)
    when job is not null then hash(1, job, turn, step)
    when conversation_id is not null then hash(2, conversation_id, turn, step)
end;

-- One row per call whose next call in its chain has a higher attempt.
create or replace temp macro retried_among(source) as table
with chained as not materialized (
    select *, chain_of(operation_id, job, conversation_id, turn, step) as chain
    from query_table(source)
)
select chain, id_hash, twin, ts, conversation_id
from chained
where chain in (select chain from chained where attempt <> 1)  -- the window is the slow part
qualify lead(coalesce(attempt, 1)) over (
        partition by chain order by ts, coalesce(attempt, 1), id, input_tokens, model, twin
    ) > coalesce(attempt, 1)
    and (operation_id is not null or status is distinct from 'ok');

-- One row per call that takes its journey from the next call that has one, else the previous.
create or replace temp macro inherited_among(source) as table
with talk as not materialized (
    from query_table(source) where job is null and conversation_id is not null
),

gaps as (
    select conversation_id, min(journey) as journey, min(journey) <> max(journey) as has_several
    from talk
    where conversation_id in (select conversation_id from talk where journey is null)
    group by conversation_id
    having count(journey) > 0
)

select talk.conversation_id, id_hash, twin, ts, gaps.journey
from talk
join gaps using (conversation_id)
where talk.journey is null and not has_several
union all
select
    conversation_id, id_hash, twin, ts,
    coalesce(
        lead(talk.journey ignore nulls) over conversation,
        lag(talk.journey ignore nulls) over conversation
    )
from talk
where conversation_id in (select conversation_id from gaps where has_several)
window conversation as (
    partition by conversation_id order by ts, coalesce(attempt, 1), id, input_tokens, model, twin
)
qualify talk.journey is null;

-- One row per call, and one more (with calls = 0) for each pass that another model served.
create or replace temp macro attributed(source) as table
with passes as (
    select * exclude (largest_pass_tokens, other_models),
        1 as calls,
        coalesce(
            largest_pass_tokens,
            input_tokens + cache_read_tokens + cache_write_tokens + cache_write_1h_tokens,
            0
        ) as prompt_tokens
    from query_table(source)
    union all by name
    select
        * exclude (
            model, input_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens,
            output_tokens, largest_pass_tokens, other_models, extras, context
        ),
        0 as calls,
        unnest(from_json(other_models, '[{
            "model": "varchar", "input_tokens": "bigint", "cache_read_tokens": "bigint",
            "cache_write_tokens": "bigint", "cache_write_1h_tokens": "bigint",
            "output_tokens": "bigint", "prompt_tokens": "bigint"
        }]'), max_depth := 2)
    from query_table(source)
    where other_models is not null
)

select
    passes.* exclude (source_id, kind, conversation_id, journey)
        rename (provider as logged_provider, model as logged_model),
    hash(provider, model, service_tier, region, account) as meter,
    scope_of(job, passes.conversation_id) as scope,
    -- A job is indirect cost: it belongs to no conversation or journey.
    if(job is null, passes.conversation_id, null) as conversation_id,
    if(job is null, coalesce(passes.journey, inherited.journey), null) as journey,
    status is not distinct from 'error' or retried.id_hash is not null as is_waste,
    if(input_tokens is null, 1, 0) as unknown_usage_calls
from passes
left join inherited using (id_hash, twin, ts)
left join retried using (id_hash, twin, ts);

-- One row per quarter hour and set of calls that every rate table prices alike.
create or replace temp macro usage_among(source) as table
with kept as (
    select
        slot_of(ts) as slot, meter, scope, job, journey, step, is_waste,
        any_value(logged_provider) as logged_provider,
        any_value(logged_model) as logged_model,
        any_value(service_tier) as service_tier,
        any_value(region) as region,
        any_value(account) as account,
        any_value(extras) as extras,
        min(ts) as first_ts,
        max(ts) as last_ts,
        max(prompt_tokens) as prompt_tokens,
        sum(calls)::bigint as calls,
        sum(unknown_usage_calls)::bigint as unknown_usage_calls,
        sum(input_tokens)::bigint as input_tokens,
        sum(cache_read_tokens)::bigint as cache_read_tokens,
        sum(cache_write_tokens)::bigint as cache_write_tokens,
        sum(cache_write_1h_tokens)::bigint as cache_write_1h_tokens,
        sum(output_tokens)::bigint as output_tokens
    from attributed(source)
    group by
        slot, meter, scope, job, journey, step, is_waste,
        if(
            prompt_tokens > getvariable('prompt_thresholds')[1],
            len([t for t in getvariable('prompt_thresholds') if t < prompt_tokens]),
            0
        ),
        -- Calls stay apart by the units that they use, so that unpriced ones can be counted.
        sign(input_tokens) + 2 * sign(cache_read_tokens) + 4 * sign(cache_write_tokens)
            + 8 * sign(cache_write_1h_tokens) + 16 * sign(output_tokens) + 32 * calls,
        if(extras is null and calls = 1, null, hash(id_hash, twin)),
        -- A price that changes inside a quarter hour splits it.
        if(list_contains(getvariable('split_slots'), slot_of(ts)), ts, null)
)

select * rename (last_ts as ts) from kept;
