-- One row per key of `sums` or `parts` (shaped like row_sums and row_cases), with every figure.
create or replace temp macro figures(sums, parts) as table
with added as (
    select
        key,
        if(min(first_scope) = max(last_scope), min(first_scope), null) as scope,
        sum(columns('(calls|tokens)$'))::bigint,
        sum(columns('_usd$'))
    from query_table(sums)
    group by key
),

judged as (
    select
        *,
        counts_as_resolved(outcome) as is_resolved,
        outcome = 'pending' and not is_resolved as is_pending,
        human_cost(journey) as human_usd
    from query_table(parts)
),

counted as (
    select
        key,
        count(*) as cases,
        count(*) filter (is_resolved) as resolved,
        count(*) filter (is_pending) as pending,
        count(*) filter (unpriced_calls > 0) as unpriced_cases,
        sum(total_usd) as case_total,
        sum(effective_usd) as case_effective,
        sum(total_usd) filter (not is_resolved and not is_pending) as handed_off_total,
        quantile_cont(effective_usd, [0.5, 0.95]) as quantiles,
        if(count(human_usd) = cases, sum(human_usd), null) as human_total,
        -- With no outcome at all there is nothing to judge the bot by.
        if(
            human_total is not null and pending < cases,
            coalesce(sum(human_usd) filter (is_resolved), 0) - case_total,
            null
        ) as saving
    from judged
    group by key
)

select
    key,
    if(added.key is null and counted.key is not null, 'conversation', scope) as scope,
    coalesce(columns('(calls|tokens|_usd)$'), 0),
    ratio(coalesce(total_usd, 0), (select sum(total_usd) from row_sums)) as share,
    quotient(total_usd, calls) as total_per_call_usd,
    coalesce(cases, 0) as cases,
    coalesce(resolved, 0) as resolved,
    coalesce(cases - resolved - pending, 0) as handed_off,
    coalesce(pending, 0) as pending,
    ratio(resolved, cases) as resolution_rate,
    quotient(case_effective, cases) as cost_per_case_usd,
    quantiles[1]::decimal(38, 12) as median_case_usd,
    quantiles[2]::decimal(38, 12) as p95_case_usd,
    quotient(case_effective, resolved) as cost_per_resolution_usd,
    quotient(case_total, cases) as total_per_case_usd,
    quotient(case_total, resolved) as total_per_resolution_usd,
    coalesce(handed_off_total, 0) as handed_off_usd,
    coalesce(unpriced_cases, 0) as unpriced_cases,
    coalesce(are_few(cases), false) as few_cases,
    quotient(human_total, cases) as human_per_case_usd,
    quotient(human_total - saving, cases) as blended_per_case_usd,
    saving as saving_usd,
    ratio(case_total, human_total) as break_even_rate
from added
full join counted using (key);
