-- One row per kind of export, owner and day or month, over all its workspaces.
with totals as (
    select
        statement,
        list(distinct api_key order by api_key) as api_keys,
        sum(coalesce(usd, tokens, 0)) as total,
        coalesce(sum(rounding_usd), 0) as rounding
    from live_rows
    group by statement
),

-- The last day on which each export has a row.
ends as (
    select files.export_id, max(lines.last_at)::date as through
    from bill_rows as lines
    inner join bill_files as files using (source_id)
    group by files.export_id
)

select
    statement as number,
    provider, account, organization, format, grain, portion, measure, charge, first_day, last_day,
    coalesce(list(distinct workspace) filter (workspace is not null), []) as workspaces,
    coalesce(api_keys, []) as api_keys,
    list(distinct source_id) as source_ids,
    arg_max(is_forced, source_id) as is_forced,
    coalesce(max(through), date '2000-01-01') as through,
    total is not null as has_rows,
    coalesce(total, 0) as total,
    coalesce(rounding, 0) as rounding
from live_claims
inner join bill_files using (source_id)
left join ends using (export_id)
left join totals using (statement)
group by
    statement, provider, account, organization, format, grain, portion, measure, charge,
    first_day, last_day, api_keys, total, rounding
order by statement
