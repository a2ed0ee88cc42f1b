-- One row per billing day, place and figure, as the ledger stands now. Logs give calls to
-- retry_waste_usd, bills the two billed figures, and cases the rest. Zeros are left out.
create or replace temp table live_figures as
with logs as (
    select
        day, provider, model, scope, job, journey, step,
        sum(calls) as calls,
        sum(input_tokens) as input_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(cache_write_tokens) as cache_write_tokens,
        sum(cache_write_1h_tokens) as cache_write_1h_tokens,
        sum(output_tokens) as output_tokens,
        sum(unpriced_calls) as unpriced_calls,
        sum(total_usd) as logged_usd,
        sum(effective_usd) as effective_usd,
        sum(retry_waste_usd) as retry_waste_usd
    from priced_usage
    where day between $first and $last
    group by all
),

bills as (
    select first_day as day, provider, model, sum(tokens) as billed_tokens, sum(usd) as billed_usd
    from billed
    where first_day between $first and $last
    group by all
),

ended as (
    select
        day, journey,
        count(*) as cases,
        count_if(list_contains($resolved, outcome)) as resolved,
        count_if(outcome = 'pending') as pending,
        sum(effective_usd) as case_effective_usd,
        sum(total_usd) as case_total_usd
    from cases
    where day between $first and $last
    group by all
),

wide as (
    select day, provider, model, scope, job, journey, step,
        columns(* exclude (day, provider, model, scope, job, journey, step))::decimal(38, 18)
    from (from logs union all by name from bills union all by name from ended)
)

from (
    unpivot wide on columns(* exclude (day, provider, model, scope, job, journey, step))
    into name figure value value
)
where value <> 0
