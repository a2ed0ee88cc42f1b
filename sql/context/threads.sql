-- One row per row of the audit and for the total (a null key): how calls differ from the one
-- before in their thread. A thread is one step and model of a conversation, because a small
-- classifier between two answers is neither a compaction nor a change of system prompt.
with paired as (
    select
        row_of($by, journey, step, conversation_id, scope) as own_key,
        hash(conversation_id, step, model) as thread,
        conversation_id, prompt, soft_tokens, bill, billed, rate_cache_read,
        lag(prompt) over earlier as prompt_before,
        coalesce(abs(turn - lag(turn) over earlier), 1) as turns,
        lag(prompt > soft_tokens) over earlier as was_over_soft,
        prompt > hard_tokens and retrieval_tokens > lag(retrieval_tokens) over earlier
            as has_late_retrieval,
        case
            when system_stable and system_tokens <> lag(system_tokens) over earlier then 'system'
            when tools_stable and tools_tokens <> lag(tools_tokens) over earlier then 'tools'
            when working_memory_stable
                and working_memory_tokens <> lag(working_memory_tokens) over earlier
                then 'working_memory'
            when retrieval_stable and retrieval_tokens <> lag(retrieval_tokens) over earlier
                then 'retrieval'
        end as first_changed,
        -- A cache could have held the stable layers, or all that it held for the call before.
        least(billed, greatest(
            lag(bill.write_end) over earlier,
            (scale * case
                when retrieval_stable then retrieval_end
                when working_memory_stable then working_memory_end
                when tools_stable then tools_end
                else system_tokens
            end)::bigint
        )) as cacheable
    from sized($first, $last)
    where conversation_id is not null and prompt is not null and not is_waste
    window earlier as (partition by hash(conversation_id, step, model) order by ts, turn, id)
),

follow_ups as materialized (
    select
        if($all_rows or own_key in (from shown), own_key, null) as key,
        thread, conversation_id, prompt, turns, was_over_soft, has_late_retrieval, first_changed,
        prompt - prompt_before as growth,
        was_over_soft and (prompt <= soft_tokens or prompt * 10 <= prompt_before * 9) as is_compacted,
        if(first_changed is null, null, cost_upto(cacheable, bill) - cacheable * rate_cache_read)
            as lost_usd
    from paired
    where prompt_before is not null
),

judged as (
    select *, was_over_soft and thread not in (select thread from follow_ups where is_compacted)
        as is_stuck
    from follow_ups
)

select
    if(grouping(key) = 0, 'row', 'total') as level,
    key,
    (sum(growth) / nullif(sum(turns), 0))::bigint as growth_per_turn,
    count(distinct conversation_id) filter (is_stuck) as never_compacted,
    arg_max(conversation_id, (prompt, conversation_id)) filter (is_stuck) as largest_uncompacted,
    count(*) filter (has_late_retrieval) as retrieval_past_hard,
    count(*) filter (first_changed = 'system') as system_changes,
    count(*) filter (first_changed = 'tools') as tools_changes,
    count(*) filter (first_changed = 'working_memory') as working_memory_changes,
    count(*) filter (first_changed = 'retrieval') as retrieval_changes,
    sum(lost_usd) filter (first_changed = 'system') as system_lost_usd,
    sum(lost_usd) filter (first_changed = 'tools') as tools_lost_usd,
    sum(lost_usd) filter (first_changed = 'working_memory') as working_memory_lost_usd,
    sum(lost_usd) filter (first_changed = 'retrieval') as retrieval_lost_usd
from judged
group by grouping sets ((key), ())
