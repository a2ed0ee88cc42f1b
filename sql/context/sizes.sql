-- One row per row of the audit (`level` row), per journey and for the total: sizes and dollars.
with keyed as (
    select
        *,
        row_of($by, journey, step, conversation_id, scope) as own_key,
        if($all_rows or own_key in (from shown), own_key, null) as key,
        prompt / max_input_tokens as utilisation,
        prompt - least(prompt, coalesce(retrieval_end, 0)) as other_tokens
    from costed($first, $last)
)

select
    case grouping(key, journey) when 1 then 'row' when 2 then 'journey' else 'total' end as level,
    key,
    journey,
    sum(calls)::bigint as calls,
    count(prompt) as sized_calls,
    count(utilisation) as budgeted_calls,
    count(system_tokens) as layered_calls,
    sum(unknown_usage_calls)::bigint as unknown_usage_calls,
    sum(unpriced_calls)::bigint as unpriced_calls,
    quantile_disc(prompt, [0.5, 0.95, 1]) as tokens,
    quantile_disc(utilisation, [0.5, 0.95, 1]) as utilisation,
    count(*) filter (prompt > soft_tokens) as over_soft,
    count(*) filter (prompt > hard_tokens) as over_hard,
    count(*) filter (prompt > max_input_tokens) as over_budget,
    count(*) filter (is_breach) as breaches,
    sum(columns('_usd$')),
    count(nullif(columns('_excess$'), 0)),
    -- The mean call, of those with layers if there are any.
    coalesce(avg(columns('_tokens$')) filter (has_layers), avg(columns('_tokens$')))::bigint
from keyed
group by grouping sets ((key), (journey), ())
