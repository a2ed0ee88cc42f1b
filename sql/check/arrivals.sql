-- One row per provider's logs, and per account's bills: the last day that they reach.
with log_days as (
    select provider, day, sum(calls)::bigint as calls from daily group by provider, day
),

logs as (
    select provider, 'logs' as side, max(day) as last_day,
        max_by({'day': day, 'calls': calls}, day, 56) as recent
    from log_days
    group by provider
),

bills as (
    select provider, 'bills' as side, account, max(day) as last_day,
        arg_max(is_pulled, day) as is_pulled
    from bill_coverage
    where day <= $as_of
    group by provider, account
)

from logs
union all by name
from bills
order by provider, side desc, account
