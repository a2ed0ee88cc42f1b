-- One row per provider, account, model, scope, step and day.
select
    provider, account, model, scope, step,
    cut_day as day,
    sum(calls) as calls,
    sum(total_usd) as usd,
    sum(if(scope = 'unattributed', total_usd, 0)) as unattributed_usd,
    sum(unknown_usage_calls) as unknown_usage_calls,
    sum(unpriced_calls) as unpriced_calls,
    sum(unpriced_tokens) as unpriced_tokens
from reconcile_usage
group by provider, account, model, scope, step, cut_day
order by all
