-- One row per call or pass from `first` to `last`: its size, its layers and its limits.
-- It reads `budget_limits`, which has a row per journey and step.

-- What the first `n` billed tokens of a prompt cost. A cache holds a prefix, so a prompt is
-- its cache reads, then its cache writes, then fresh input.
create or replace temp macro cost_upto(n, bill) as
case
    when n <= bill.read_end then n * bill.rate_read
    when n <= bill.hour_end then bill.read_usd + (n - bill.read_end) * bill.rate_hour
    when n <= bill.write_end then bill.hour_usd + (n - bill.hour_end) * bill.rate_write
    else bill.write_usd + (n - bill.write_end) * bill.rate_fresh
end;

-- The same for `n` tokens as the app counted them.
create or replace temp macro cost_at(n, scale, bill) as cost_upto((n * scale)::bigint, bill);

create or replace temp macro excess(tokens, cap) as if(tokens > cap, tokens - cap, 0);

create or replace temp macro sized(first, last) as table
with logged as (
    select
        *,
        from_json(context, '{
            "system": "bigint", "tools": "bigint", "retrieval": "bigint",
            "working_memory": "bigint", "workingMemory": "bigint"
        }') as layers,
        input_tokens + cache_read_tokens + cache_write_tokens + cache_write_1h_tokens as billed,
        -- An embedding's input is a batch of texts, not a window.
        regexp_matches(model, '(?i)embed|voyage|rerank') as is_embedding,
        if(calls = 1 and billed is not null and not is_embedding, prompt_tokens, null) as prompt
    from priced_calls
    where day between first and last
        and ts >= first::date - 1 and ts < last::date + 2  -- lets the scan skip other days
),

layered as (
    select
        *,
        coalesce(layers.working_memory, layers.workingMemory) as logged_memory,
        prompt is not null
            and coalesce(layers.system, layers.tools, logged_memory, layers.retrieval)
            is not null as has_layers,
        if(has_layers, coalesce(layers.system, 0), null) as system_tokens,
        if(has_layers, coalesce(layers.tools, 0), null) as tools_tokens,
        if(has_layers, coalesce(logged_memory, 0), null) as working_memory_tokens,
        if(has_layers, coalesce(layers.retrieval, 0), null) as retrieval_tokens
    from logged
)

select
    id, ts, day, scope, conversation_id, turn, model, is_waste, prompt, billed, has_layers,
    calls, unknown_usage_calls, unpriced_calls, total_usd, rate_cache_read,
    system_tokens, tools_tokens, working_memory_tokens, retrieval_tokens,
    budget_limits.*,
    system_tokens + tools_tokens as tools_end,
    tools_end + working_memory_tokens as working_memory_end,
    working_memory_end + retrieval_tokens as retrieval_end,
    -- The app's counter is not the provider's: layers never cost more than their prompt.
    billed / greatest(prompt, retrieval_end, 1) as scale,
    usd_input + usd_cache_read + usd_cache_write + usd_cache_write_1h as input_usd,
    {
        read_end: cache_read_tokens,
        hour_end: cache_read_tokens + cache_write_1h_tokens,
        write_end: billed - input_tokens,
        read_usd: usd_cache_read,
        hour_usd: usd_cache_read + usd_cache_write_1h,
        write_usd: usd_cache_read + usd_cache_write_1h + usd_cache_write,
        rate_read: coalesce(rate_cache_read, 0),
        rate_hour: coalesce(rate_cache_write_1h, 0),
        rate_write: coalesce(rate_cache_write, 0),
        rate_fresh: coalesce(rate_input, 0)
    } as bill
from layered
join budget_limits
    on budget_limits.journey is not distinct from layered.journey
    and budget_limits.step is not distinct from layered.step;

create or replace temp macro above_cap_usd(layer_end, excess, scale, bill) as
if(excess > 0, cost_at(layer_end, scale, bill) - cost_at(layer_end - excess, scale, bill), 0);

-- The rows of sized(), with what each layer cost and what holding the budget would have saved.
create or replace temp macro costed(first, last) as table
with measured as (
    select
        *,
        excess(system_tokens, system_cap) as system_excess,
        excess(tools_tokens, tools_cap) as tools_excess,
        excess(working_memory_tokens, working_memory_cap) as working_memory_excess,
        excess(retrieval_tokens, retrieval_cap) as retrieval_excess,
        system_excess + tools_excess + working_memory_excess + retrieval_excess as above_caps,
        excess(greatest(prompt, 0) - above_caps, hard_tokens) as above_hard,
        cost_at(system_tokens, scale, bill) as upto_system,
        cost_at(tools_end, scale, bill) as upto_tools,
        cost_at(working_memory_end, scale, bill) as upto_working_memory,
        cost_at(retrieval_end, scale, bill) as upto_retrieval
    from sized(first, last)
)

select
    *,
    upto_system as system_usd,
    upto_tools - upto_system as tools_usd,
    upto_working_memory - upto_tools as working_memory_usd,
    upto_retrieval - upto_working_memory as retrieval_usd,
    above_cap_usd(system_tokens, system_excess, scale, bill) as system_above_cap_usd,
    above_cap_usd(tools_end, tools_excess, scale, bill) as tools_above_cap_usd,
    above_cap_usd(working_memory_end, working_memory_excess, scale, bill)
        as working_memory_above_cap_usd,
    above_cap_usd(retrieval_end, retrieval_excess, scale, bill) as retrieval_above_cap_usd,
    -- Each layer is cut to its cap, then the end of the prompt to the hard threshold.
    least(
        input_usd,
        system_above_cap_usd + tools_above_cap_usd + working_memory_above_cap_usd
            + retrieval_above_cap_usd
            + above_cap_usd(greatest(prompt, retrieval_end), above_hard, scale, bill)
    ) as estimated_savings_usd,
    above_caps + above_hard > 0 as is_breach
from measured;

-- A call's row in the audit. Where a dimension is null, there is a row for each scope.
create or replace temp macro row_of(dimensions, journey, step, conversation_id, scope) as {
    journey: if('journey' in dimensions, journey, null),
    step: if('step' in dimensions, step, null),
    conversation: if('conversation' in dimensions, conversation_id, null),
    scope: if(
        ('journey' in dimensions and journey is null) or ('step' in dimensions and step is null)
            or ('conversation' in dimensions and conversation_id is null),
        scope,
        null
    )
};
