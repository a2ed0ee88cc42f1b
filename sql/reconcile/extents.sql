-- One row per provider, account and model in the logs, over all time.
select
    provider, account, model,
    min(first_ts) as first_ts,
    max(ts) as last_ts,
    bool_or(scope <> 'unattributed') as has_scope
from priced_usage
group by provider, account, model
