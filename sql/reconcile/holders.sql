-- One row per API key, and per workspace, with its usage of $model in each day or month.
with daily as (
    select holder.kind, holder.name, first_day, sum(tokens) as tokens, sum(usd) as usd
    from billed, unnest([{kind: 'api_key', name: api_key}, {kind: 'workspace', name: workspace}]) t(holder)
    where provider = $provider and ($account is null or account = $account)
        and ($model is null or model = $model)
        and charge_type = 'usage' and first_day between $first and $last
    group by all
)

select kind, name, list({day: first_day, tokens: tokens, usd: usd}) as days
from daily
group by kind, name
qualify count(*) over (partition by kind) > 1  -- the only one holds everything
order by kind, name
